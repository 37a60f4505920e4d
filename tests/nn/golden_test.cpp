// Against PyG's numbers; see golden/README.md.
#include <filesystem>
#include <numeric>

#include "experiment/batch_estimate.h"
#include "experiment/experiment.h"
#include "infer/model.h"
#include "nn/optimizer.h"
#include "support/backends.h"
#include "support/graphs.h"
#include "support/model_rig.h"
#include "support/numbers.h"
#include "support/paths.h"
#include "task/graphs/graph_task.h"
#include "task/training_loss.h"

namespace gnntrain::testing {
namespace {

constexpr double kTolerance = 2e-5;
constexpr std::size_t kNodes = 41;

// Batch norm's, which the files do not have.
bool is_statistic(const std::string& name) { return name.find(".running_") != std::string::npos; }

struct Golden {
  explicit Golden(const std::string& name)
      : tensors(read_safetensors(source_folder() / "tests/golden" / (name + ".safetensors"))) {}

  template <class T>
  const std::vector<T>& get(const std::string& name) const {
    return std::get<std::vector<T>>(tensors.at(name).values);
  }

  Graph graph() const {
    const auto& ends = get<std::int64_t>("edge_index");
    const bool is_typed = tensors.contains("edge_type");
    std::vector<EdgeList> lists(is_typed ? 3 : 1);
    for (std::size_t edge = 0; edge < ends.size() / 2; ++edge) {
      EdgeList& list = lists[is_typed ? low_word(get<std::int64_t>("edge_type")[edge]) : 0];
      list.sources.push_back(low_word(ends[edge]));
      list.targets.push_back(low_word(ends[ends.size() / 2 + edge]));
      list.keeps_ids = tensors.contains("edge_attr");
      if (tensors.contains("edge_weight")) list.weights.push_back(get<float>("edge_weight")[edge]);
    }
    return build_graph({{"node", kNodes}}, std::vector<Relation>(lists.size()), lists);
  }

  // With the features as they are, or as sparse columns.
  Dataset dataset(bool sparse = false) const {
    std::vector<std::int32_t> labels(kNodes);
    if (tensors.contains("y")) labels.assign(get<std::int64_t>("y").begin(), get<std::int64_t>("y").end());
    const std::size_t width = tensors.at("x").shape[1];
    std::vector<std::uint64_t> offsets;
    std::vector<std::uint32_t> columns;
    for (std::size_t node = 0; node <= kNodes; ++node) offsets.push_back(node * width);
    for (std::size_t at = 0; at < kNodes * width; ++at) columns.push_back(low_word(at % width));
    const SharedArray<float> values = shared(get<float>("x"));
    Dataset dataset = {
        .graph = graph(),
        .features = {sparse ? NodeFeatures{.sparse = {width, shared(offsets), shared(columns), values}}
                            : NodeFeatures{.dense = {width, values}}},
        .labels = shared(labels),
        .classes = std::vector<std::string>(tensors.at("out").shape[1])};
    if (tensors.contains("edge_attr"))
      dataset.edge_features = {
          {{.dense = {tensors.at("edge_attr").shape[1], shared(get<float>("edge_attr"))}}}};
    return dataset;
  }

  // Where `batch` gives each node's graph. All of them are for training.
  Dataset graphs() const {
    const auto& owners = get<std::int64_t>("batch");
    const std::size_t count = tensors.at("out").shape[0];
    std::vector<NodeId> nodes = first_nodes(kNodes);
    std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return owners[node]; });
    std::vector<NodeId> offsets(count + 1);
    for (const std::int64_t owner : owners) ++offsets[low_word(owner) + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    Dataset graphs = dataset();
    graphs.graphs.members = {{shared(offsets), shared(nodes)}};
    graphs.split.train = first_nodes(count);
    return graphs;
  }

  // A single layer's parameters are named without the `convs.0.` that a model gives them.
  std::string key(const std::string& prefix, const std::string& name) const {
    return prefix + (tensors.contains("y") || tensors.contains("batch")
                         ? name
                         : name.substr(std::string_view("convs.0.").size()));
  }

  void load_weights(Parameters& parameters) const {
    Tensors weights = parameters.name(parameters.values().download());
    for (auto& [name, tensor] : weights) {
      if (!is_statistic(name)) tensor = tensors.at(key("param.", name));
    }
    parameters.values().upload(parameters.flatten(weights));
  }

  void check(const std::string& prefix, const Parameters& parameters, const DeviceArray<float>& flat) const {
    for (const auto& entry : parameters.name(flat.download())) {
      if (is_statistic(entry.first)) continue;
      INFO(prefix, entry.first);
      CHECK(worst_error(std::get<std::vector<float>>(entry.second.values),
                        get<double>(key(prefix, entry.first))) < kTolerance);
    }
  }

  Tensors tensors;
};

struct Way {
  std::string name;
  TrainingOptions options;
  bool sparse = false;
};

std::vector<Way> ways(std::size_t hops) {
  return {{"aggregate first", {.hops = aggregating_first(hops), .feature_gradient = true}},
          {"transform first", {.hops = transforming_first(hops), .feature_gradient = true}},
          {"pushed down", {.hops = aggregating_first(hops), .pushdown = true}},
          {"sparse features", {.hops = transforming_first(hops)}, true}};
}

// The first layer of the model, alone.
void check_layer(const std::string& name, const ModelConfig& config) {
  const Golden golden(name);
  for_each_backend([&](Backend& backend) {
    for (Way& way : ways(config.layers)) {
      if (way.options.pushdown && !can_push_down(config, shape_of(golden.dataset()))) continue;
      if (way.sparse && name == "gine") continue;  // An encoder then comes first.
      way.options.output = ModelOutput::embeddings;
      INFO(name, ", ", way.name);
      ModelRig rig(backend, golden.dataset(way.sparse), config, way.options);
      golden.load_weights(rig.parameters);
      CHECK(worst_error(rig.infer(first_nodes(kNodes), {.rows = 16}), golden.get<double>("out")) <
            kTolerance);
      rig.sample(first_nodes(kNodes));
      const Network::Output output = rig.training.forward(rig.batch, 0, 1);
      CHECK(worst_error(rig.download(output.values), golden.get<double>("out")) < kTolerance);
      backend.upload(std::as_bytes(std::span(golden.get<float>("grad_out"))),
                     output.gradient.data.as<std::byte>());
      rig.training.backward(rig.batch);
      golden.check("grad.", rig.parameters, rig.parameters.gradients());
      if (!way.options.feature_gradient) continue;
      CHECK(worst_error(rig.training.gradient_of(0).download(), golden.get<double>("grad_x")) < kTolerance);
    }
  });
}

void check_training(const Golden& golden, ModelRig& rig, const std::string& name,
                    const OptimizerStep& settings) {
  const auto& targets = golden.get<std::int64_t>("train_idx");
  golden.load_weights(rig.parameters);
  CHECK(worst_error(rig.infer(first_nodes(kNodes)), golden.get<double>("out")) < kTolerance);
  rig.sample(std::vector<NodeId>(targets.begin(), targets.end()));
  Optimizer optimizer(rig.backend, rig.parameters, settings);
  TrainingLoss loss(rig.backend);
  std::vector<double> losses;
  for (std::uint64_t step = 1; step <= 20; ++step) {
    loss.clear();
    loss.add(rig.training.forward(rig.batch, 0, step), rig.batch, step);
    losses.push_back(loss.totals().loss / static_cast<double>(targets.size()));
    rig.training.backward(rig.batch);
    if (step == 1) golden.check("grad.", rig.parameters, rig.parameters.gradients());
    optimizer.step();
  }
  CHECK(worst_error(losses, golden.get<double>(name + ".loss")) < kTolerance);
  golden.check(name + ".final.", rig.parameters, rig.parameters.values());
}

void check_trajectories(const std::string& name, ModelType type) {
  const Golden golden(name);
  for_each_backend([&](Backend& backend) {
    for (const Way& way : ways(2)) {
      INFO(name, ", ", way.name);
      ModelRig rig(backend, golden.dataset(way.sparse), {.type = type, .hidden = 11, .dropout = 0},
                   way.options);
      check_training(golden, rig, "adam", {OptimizerType::adam, 0.01});
      check_training(golden, rig, "adam_l2", {OptimizerType::adam, 0.01, 0.05});
      check_training(golden, rig, "adamw", {OptimizerType::adamw, 0.01, 0.05});
    }
  });
}

void check_graphs(const std::string& name, const ModelConfig& config, Backend& backend) {
  INFO(name);
  const Golden golden(name);
  Experiment experiment = {.model = config, .sampler = {.fanout = {std::nullopt}}};
  const std::unique_ptr<Task> task = make_graph_task(task_request(experiment), golden.graphs());
  experiment = resolved(experiment, *task, backend);
  const Schedule schedule(task->count(Split::train), std::nullopt, 0);
  std::vector<std::uint32_t> order;
  schedule.examples_of(0, order);
  const auto in_order = [&]<class T>(const std::vector<T>& rows) {
    std::vector<T> ordered;
    const std::size_t width = rows.size() / order.size();
    for (const std::size_t row : order) std::copy_n(&rows[row * width], width, std::back_inserter(ordered));
    return ordered;
  };
  Model model(experiment, *task, backend);
  Parameters& parameters = model.parameters();
  Network network(
      training_ops(config, task->shape(), training_options(experiment, *task), backend, parameters));
  parameters.initialize(0);
  golden.load_weights(parameters);
  BatchFeed feed(backend, 1, false, model.pipeline_limits(), [&] {
    return task->training_batches(schedule, 0, 1).new_maker(model.sampling(network.plan()), model.gatherer());
  });
  const Batch& batch = feed.next();
  const Network::Output output = network.forward(batch, 0, 1);
  CHECK(worst_error(backend.download_all(output.values.data, output.values.size()),
                    in_order(golden.get<double>("out"))) < kTolerance);
  const std::vector<float> gradient = in_order(golden.get<float>("grad_out"));
  backend.upload(std::as_bytes(std::span(gradient)), output.gradient.data.as<std::byte>());
  network.backward(batch);
  golden.check("grad.", parameters, parameters.gradients());
}

}  // namespace

TEST_CASE("a layer's outputs and gradients are PyG's, whichever way they are computed" * uses_gpu()) {
  check_layer("sage_mean", {.layers = 1});
  check_layer("sage_sum", {.layers = 1, .aggregator = Reduction::sum});
  check_layer("sage_max", {.layers = 1, .aggregator = Reduction::max});
  check_layer("gin", {.type = ModelType::gin, .layers = 1, .hidden = 11});
  check_layer("gine", {.type = ModelType::gin, .layers = 1, .hidden = 11});
  check_layer("gcn", {.type = ModelType::gcn, .layers = 1});
  check_layer("gcn_weighted", {.type = ModelType::gcn, .layers = 1});
  check_layer("rgcn", {.type = ModelType::rgcn, .layers = 1});
  check_layer("rgcn_bases", {.type = ModelType::rgcn, .layers = 1, .bases = 2});
}

TEST_CASE("attention's outputs and gradients are PyG's, whichever way they are computed" * uses_gpu()) {
  const auto joined = [](ModelType type, bool self_loops) {
    return ModelConfig{.type = type,
                       .hidden = 21,
                       .heads = 3,
                       .self_loops = self_loops,
                       .activation = Activation::none,
                       .dropout = 0};
  };
  check_layer("gat", joined(ModelType::gat, true));
  check_layer("gat_no_self_loops", joined(ModelType::gat, false));
  check_layer("gatv2", joined(ModelType::gatv2, true));
  for (const auto& [name, type] :
       {std::pair{"gat_edges", ModelType::gat}, {"gatv2_edges", ModelType::gatv2}}) {
    check_layer(name, joined(type, true));
    check_layer(std::string(name) + "_no_self_loops", joined(type, false));
  }
  check_layer("gat_mean_heads", {.type = ModelType::gat, .layers = 1, .output_heads = 3});
}

TEST_CASE("the outputs and gradients for whole graphs are PyG's" * uses_gpu()) {
  for_each_backend([](Backend& backend) {
    ModelConfig config = {.type = ModelType::gin, .hidden = 11, .dropout = 0};
    for (const auto& [name, pool] :
         {std::pair{"sum", Reduction::sum}, {"max", Reduction::max}, {"mean", Reduction::mean}}) {
      config.pool = pool;
      check_graphs(std::string("graphs_gin_") + name, config, backend);
    }
    config.norm = Norm::batch;
    config.residual = true;
    check_graphs("graphs_gine_residual", config, backend);
  });
}

TEST_CASE("twenty steps of training follow PyG's" * uses_gpu()) {
  check_trajectories("train_sage", ModelType::sage);
  check_trajectories("train_gcn", ModelType::gcn);
}

}  // namespace gnntrain::testing
