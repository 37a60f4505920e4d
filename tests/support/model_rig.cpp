#include "support/model_rig.h"

#include "experiment/experiment.h"
#include "sample/neighbor_sampler.h"
#include "sample/pack.h"

namespace gnntrain::testing {

std::vector<HopShape> aggregating_first(std::size_t hops) { return {hops, {.edges = 0, .sources = 1e9}}; }
std::vector<HopShape> transforming_first(std::size_t hops) { return {hops, {.edges = 0, .sources = 0}}; }

std::vector<NamedModel> model_variants(ModelConfig base) {
  base.heads = 3;
  std::vector<NamedModel> models;
  const auto add = [&](std::string name, ModelType type) -> ModelConfig& {
    base.type = type;
    return models.emplace_back(NamedModel{std::move(name), base}).config;
  };
  for (const auto& [name, type] : kLayerChoices) {
    if (ModelConfig{.type = type}.has_only_vectors()) continue;  // It is for links.
    add(std::string(name), type);
    ModelConfig& residual = add(std::string(name) + ", residual with layer norm", type);
    residual.residual = true;
    residual.norm = Norm::layer;
  }
  add("sage, max", ModelType::sage).aggregator = Reduction::max;
  add("sage, layer norm", ModelType::sage).norm = Norm::layer;
  add("gin, residual", ModelType::gin).residual = true;
  ModelConfig& pygs_gin = add("PyG's gin, layer norm", ModelType::gin);
  pygs_gin.has_pygs_gin_mlp = true;
  pygs_gin.norm = Norm::layer;
  add("gcn, no loops", ModelType::gcn).self_loops = false;
  add("gat, no loops", ModelType::gat).self_loops = false;
  add("gatv2, no loops", ModelType::gatv2).self_loops = false;
  add("gatv2, averaged heads", ModelType::gatv2).output_heads = 2;
  add("gcn, batch norm", ModelType::gcn).norm = Norm::batch;
  return models;
}

ModelRig::ModelRig(Backend& device, Dataset data, const ModelConfig& config, const TrainingOptions& options)
    : backend(device),
      dataset(std::move(data)),
      weighting(dataset.graph, config.reduction()),
      gatherer(dataset.graph, dataset.features, nullptr, dataset.edge_features),
      parameters(backend),
      training(training_ops(config, shape_of(dataset), options, backend, parameters)),
      inference(inference_ops(config, shape_of(dataset), backend, parameters, options.output, options.bf16)),
      batch(backend) {
  parameters.initialize(1);
}

void ModelRig::sample(std::span<const NodeId> targets, Fanout fanout, std::uint64_t step) {
  NeighborSampler sampler({&dataset.graph, &weighting, {.fanout = {fanout}}, training.plan()});
  const Neighborhood& neighborhood = sampler.sample(dataset.labelled_type, targets, step);
  pack_structure(dataset.graph, training.plan(), neighborhood, batch);
  Array<float> scratch;
  gatherer.gather(training.plan(), neighborhood, batch, scratch);
  std::vector<std::int32_t> labels;
  for (const NodeId target : targets) labels.push_back(dataset.labels[target]);
  batch.examples = labels.size();
  batch.labels = batch.buffer.add_copy(labels.data(), labels.size());
  batch.buffer.send();
}

std::vector<float> ModelRig::download(ConstMatrix matrix) const {
  std::vector<float> values(matrix.size());
  backend.download(matrix.data.as<const std::byte>(), std::as_writable_bytes(std::span(values)));
  return values;
}

std::vector<float> ModelRig::infer(std::span<const NodeId> targets, ChunkLimits limits) {
  std::vector<float> outputs;
  ExactInference(backend, inference, {dataset.graph, weighting, gatherer, dataset.labelled_type}, targets, 0,
                 limits)
      .run([&](std::size_t, ConstMatrix chunk) {
        for (const float value : download(chunk)) outputs.push_back(value);
      });
  return outputs;
}

}  // namespace gnntrain::testing
