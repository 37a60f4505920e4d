// Against PyG's numbers; see golden/README.md.
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "experiment/batch_estimate.h"
#include "infer/scorer.h"
#include "support/backends.h"
#include "support/link_files.h"
#include "support/numbers.h"
#include "support/paths.h"
#include "task/links/link_batches.h"
#include "task/training_loss.h"

namespace gnntrain::testing {
namespace {

constexpr double kTolerance = 2e-5;

struct GoldenLinks : LinkFiles {
  explicit GoldenLinks(const std::string& name)
      : tensors(read_safetensors(source_folder() / "tests/golden" / (name + ".safetensors"))) {
    for (const auto& [type, count] : {std::pair{"user", 12}, {"item", 19}}) {
      std::string ids = "id\n";
      for (int id = 0; id < count; ++id) ids += fmt::format("{}\n", id);
      write(fmt::format("{}.csv", type), ids);
    }
    std::string rows;
    for (std::size_t link = 0; link < 47; ++link)
      rows += fmt::format("{},{}\n", get<std::int64_t>("links")[link], get<std::int64_t>("links")[47 + link]);
    edges(rows);
    write("links.yaml", R"(
task: {type: link_prediction, negatives: 1}
model: {type: lightgcn, layers: 3, hidden: 7}
sampler: {fanout: all}
data:
  cache: false
  undirected: true
  split: {train: 1, val: 0}
  node_types: {user: {path: user.csv}, item: {path: item.csv}}
  edge_types: {bought: {path: edges.csv, source_type: user, target_type: item}}
)");
  }

  template <class T>
  const std::vector<T>& get(const std::string& name) const {
    return std::get<std::vector<T>>(tensors.at(name).values);
  }

  void draw(LinkExamples& examples) const {
    const std::vector<std::int64_t>& nodes = get<std::int64_t>("examples");
    examples = {2};
    for (std::size_t at = 0; at < 9; ++at) {
      examples.sources.push_back(low_word(nodes[at]));
      examples.targets.insert(examples.targets.end(), {low_word(nodes[9 + at]), low_word(nodes[18 + at])});
    }
  }

  Tensors tensors;
};

void check_lightgcn(const GoldenLinks& golden, bool hides, Backend& backend) {
  const LinkTask task = golden.load();
  const Experiment experiment = resolved(golden.experiment(), task, backend);
  Model model(experiment, task, backend);
  Parameters& parameters = model.parameters();
  Network network(
      training_ops(experiment.model, task.shape(), training_options(experiment, task), backend, parameters));
  parameters.initialize(0);
  Tensors weights = parameters.name(parameters.values().download());
  CHECK(weights.size() == 2);
  for (auto& [name, tensor] : weights) tensor = golden.tensors.at("param." + name);
  parameters.values().write(0, parameters.flatten(weights));

  const Sampling sampling = model.sampling(network.plan());
  BatchFeed feed(backend, 1, false, model.pipeline_limits(), [&] {
    return std::make_unique<LinkBatchMaker>(
        task, task.links(), [&](std::uint64_t, LinkExamples& examples) { golden.draw(examples); }, sampling,
        model.gatherer(), !hides);
  });
  const Batch& batch = feed.next();
  const Network::Output output = network.forward(batch, 0, 1);
  CHECK(worst_error(backend.download_all(output.values.data, 18), golden.get<double>("scores")) < kTolerance);
  TrainingLoss loss(backend, task);
  loss.add(output, batch, 1);
  CHECK(loss.totals().loss / 9 == doctest::Approx(golden.get<double>("loss")[0]).epsilon(kTolerance));
  network.backward(batch);
  for (const auto& [name, tensor] : parameters.name(parameters.gradients().download()))
    CHECK(worst_error(std::get<std::vector<float>>(tensor.values), golden.get<double>("grad." + name)) <
          kTolerance);

  if (hides) return;
  Scorer scorer(model);
  CHECK(worst_error(scorer.vectors_of(0).download(), golden.get<double>("out.user")) < kTolerance);
  CHECK(worst_error(scorer.vectors_of(1).download(), golden.get<double>("out.item")) < kTolerance);
}

}  // namespace

TEST_CASE("LightGCN gives PyG's vectors, scores, loss and gradients, with and without hidden links" *
          uses_gpu()) {
  for (const bool hides : {false, true}) {
    const GoldenLinks golden(hides ? "lightgcn_hidden_links" : "lightgcn");
    for_each_backend([&](Backend& backend) { check_lightgcn(golden, hides, backend); });
  }
}

TEST_CASE("LightGCN has a vector of one width for each node, whatever its features, and is for links alone") {
  const GoldenLinks golden("lightgcn");
  const auto refusal = [&](const std::string& key) {
    return error_text<ConfigError>([&] { golden.load({key}); });
  };
  CHECK(contains(refusal("data.node_types.user.embedding=5"), "model.hidden wide"));
  CHECK(contains(refusal("model.residual=true"), "lightgcn has none"));
  CHECK(contains(refusal("task={type: node_classification}"), "lightgcn is for links"));
  golden.write("user.csv", "id,age\n0,3\n1,5\n");
  const LinkTask task = golden.load({"data.edge_types.bought.unknown_nodes=add"});
  CHECK(task.dataset().features[0].width() == 0);
  CHECK(contains(golden.log.text(), "the features of each user have no effect"));
}

}  // namespace gnntrain::testing
