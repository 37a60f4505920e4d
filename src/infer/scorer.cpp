#include "infer/scorer.h"

#include <numeric>
#include <set>

#include "experiment/batch_estimate.h"
#include "gather/edge_shards.h"
#include "infer/exact_inference.h"

namespace gnntrain {
namespace {

// Where a chunk carries no features it can be large enough to fill a GPU.
ChunkLimits chunk_limits(Model& model) {
  constexpr std::size_t kMostValues = std::size_t{1} << 24;
  const ChunkLimits usual;
  if (!model.gatherer().holds_features()) return usual;
  const Dataset& dataset = model.task().dataset();
  std::size_t widest = std::max<std::size_t>(model.experiment().model.hidden, dataset.classes.size());
  for (const NodeFeatures& features : dataset.features)
    widest = std::max(widest, features.dense.width + features.sparse.width);
  return {std::clamp(kMostValues / widest, usual.rows, 8 * usual.rows), 2 * usual.edges};
}

// Over neighbours that are drawn as eval.fanout says, the same ones every time.
class SampledInference final : public Inference {
 public:
  SampledInference(Model& model, Network& network, std::size_t type, std::span<const NodeId> nodes)
      : model_(model),
        network_(network),
        type_(type),
        nodes_(nodes.begin(), nodes.end()),
        batch_size_(std::min<std::size_t>(
            model.experiment().train.batch_size.value_or(TrainConfig().batch_size.value()),
            std::max<std::size_t>(nodes.size(), 1))),
        sampling_{&dataset().graph,
                  &model.weighting(),
                  {.fanout = model.experiment().eval.fanout},
                  network.plan(),
                  model.experiment().seed},
        gatherer_(dataset().graph, dataset().features, dataset().shards.get(), dataset().edge_features) {
    if (EdgeShards* shards = EdgeShards::of(dataset())) shards->redirect(sampling_, std::nullopt);
  }

  void run(FunctionRef<void(std::size_t, ConstMatrix)> consume) override {
    BatchFeed feed(model_.backend(), divide_up(nodes_.size(), batch_size_), false, model_.pipeline_limits(),
                   [&] { return std::make_unique<Maker>(*this); });
    for (std::size_t first = 0; first < nodes_.size(); first += batch_size_)
      consume(first, network_.infer(feed.next(), type_));
    network_.release();
  }

 private:
  class Maker final : public BatchMaker {
   public:
    explicit Maker(const SampledInference& owner)
        : BatchMaker(owner.sampling_, owner.gatherer_), owner_(owner) {}

    const Neighborhood& sample(std::uint64_t step) override {
      const std::span<const NodeId> rest = std::span(owner_.nodes_).subspan(step * owner_.batch_size_);
      return sampler().sample(owner_.type_, rest.first(std::min(owner_.batch_size_, rest.size())),
                              kEvaluationStep);
    }

   private:
    const SampledInference& owner_;
  };

  const Dataset& dataset() const { return model_.task().dataset(); }

  Model& model_;
  Network& network_;
  std::size_t type_;
  std::vector<NodeId> nodes_;
  std::size_t batch_size_;
  Sampling sampling_;
  FeatureGatherer gatherer_;  // The model's may have reduced every node's neighbours already.
};

bool takes_all_neighbors(const Experiment& experiment) {
  return experiment.eval.is_exact() || experiment.model.hops() == 0;
}

}  // namespace

bool scores_exactly(const Experiment& experiment, const Task& task) {
  return takes_all_neighbors(experiment) && !(task.traits().have_own_graphs && experiment.model.hops() > 0);
}

Network& Scorer::network_for(ModelOutput output) {
  if (!networks_.contains(output))
    networks_.try_emplace(output,
                          inference_ops(model(), model_.task().shape(), backend(), parameters(), output,
                                        model_.experiment().train.precision == Precision::bf16));
  return networks_.at(output);
}

std::optional<Scores> Scorer::score(Split split) {
  const Task& task = model_.task();
  if (task.count(split) == 0) return std::nullopt;
  const std::unique_ptr<Task> wider = split == Split::test ? task.as_the_test_sees_it() : nullptr;
  if (!wider) return task.evaluator(*this, split, 0)();
  Model on_wider(model_.experiment(), *wider, backend());
  return Scorer(on_wider, parameters_).score(split);
}

std::size_t Scorer::batch_size() const {
  return schedule_of(model_.experiment(), model_.task()).largest_batch();
}

std::unique_ptr<Inference> Scorer::node_outputs(std::size_t type, std::span<const NodeId> nodes,
                                                ModelOutput output, std::size_t kept_bytes) {
  Network& network = network_for(output);
  if (!takes_all_neighbors(model_.experiment()))
    return std::make_unique<SampledInference>(model_, network, type, nodes);
  const GraphInputs inputs = {model_.task().dataset().graph, model_.weighting(), model_.gatherer(), type};
  return std::make_unique<ExactInference>(backend(), network, inputs, nodes, kept_bytes,
                                          chunk_limits(model_));
}

DeviceArray<float> Scorer::vectors_of(std::size_t type) {
  const Ranks& ranks = model_.task().ranks();
  const std::size_t count = model_.task().dataset().graph.types()[type].count;
  const std::size_t width = model().hidden;
  const Share own = ranks.share(count);
  std::vector<NodeId> nodes(own.count);
  std::iota(nodes.begin(), nodes.end(), own.first);
  DeviceArray<float> vectors(backend());
  vectors.reset_anywhere(count * width);
  node_outputs(type, nodes, ModelOutput::embeddings)->run([&](std::size_t first, ConstMatrix rows) {
    backend().run(Elementwise{rows, {}, {vectors.data() + first * width, rows.rows, width}});
  });
  if (ranks.count() > 1)
    vectors.write(0,
                  ranks.concatenate<float>(backend().download_all<float>(vectors.data(), own.count * width)));
  return vectors;
}

void Scorer::score_batches(ModelOutput output, std::uint64_t steps, const NewBatchMaker& new_maker,
                           FunctionRef<void(std::uint64_t, const Batch&, ConstMatrix)> consume) {
  Network& network = network_for(output);
  const ModelShape shape = model_.task().shape();
  Sampling sampling = {&model_.task().dataset().graph, &model_.weighting(), {}, network.plan()};
  if (output == ModelOutput::head) {
    for (const std::size_t type : std::set(shape.vector_types.begin(), shape.vector_types.end()))
      network.set_vectors(type, vectors_of(type));
  } else {
    sampling = model_.sampling(network.plan());
    const SamplerType type =
        sampling.config.type == SamplerType::latest ? SamplerType::latest : SamplerType::uniform;
    if (!model_.experiment().eval.is_exact()) sampling.config = {type, model_.experiment().eval.fanout};
  }
  BatchFeed feed(backend(), steps, false, model_.pipeline_limits(),
                 [&] { return new_maker(sampling, model_.gatherer()); });
  for (std::uint64_t step = 0; step < steps; ++step) {
    const Batch& batch = feed.next();
    if (batch.examples > 0) consume(step, batch, network.infer(batch, shape.inputs.size()));
  }
  network.release();
}

}  // namespace gnntrain
