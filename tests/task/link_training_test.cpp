#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "experiment/batch_estimate.h"
#include "support/backends.h"
#include "support/graphs.h"
#include "support/link_files.h"
#include "support/model_rig.h"
#include "support/training_run.h"
#include "task/links/link_examples.h"
#include "task/links/link_head.h"
#include "task/links/link_model.h"
#include "train/learner.h"

namespace gnntrain::testing {
namespace {

using Keys = LinkFiles::Keys;

// Users and items, with a learned vector each, and a set for the users.
void write_shop(const LinkFiles& files, std::uint32_t nodes, std::uint32_t edges) {
  std::string users = "id,size,tags\n";
  for (std::uint32_t user = 0; user < nodes; ++user)
    users += fmt::format("n{},{},t{}|u{}\n", user, user % 7, user % 3, user % 5);
  files.write("users.csv", users);
  files.edges(random_rows(nodes, edges), ",time");
  files.write("links.yaml", R"(
task: {type: link_prediction, negatives: 2, eval_negatives: 3}
model: {hidden: 6, heads: 2, activation: gelu, dropout: 0.2}
sampler: {fanout: [3, 2]}
train: {batch_size: 16, epochs: 2, lr: 0.01}
data:
  cache: false
  undirected: true
  node_types: {user: {path: users.csv, embedding: 3, features: {size: number, tags: set}}, item: {embedding: 5}}
  edge_types: {bought: {path: edges.csv, source_type: user, target_type: item}}
)");
}

const std::string kTimed = "data.edge_types.bought.time=time";
// One type of node and edge, on the same files.
const Keys kPlain = {"data.node_types.item=null", "data.edge_types.bought.target_type=user"};

struct Rig {
  Rig(const LinkFiles& files, const Keys& keys, Backend& backend)
      : task(files.load(keys)), experiment(resolved(files.experiment(keys), task, backend)) {
    learner.emplace(experiment, task, backend);
  }

  // Of the first batch, which also leaves its gradients.
  double loss_at(const std::vector<float>& weights) {
    learner->parameters().values().write(0, weights);
    learner->loss().clear();
    learner->train_on(learner->make_feed(1)->next(), 1);
    return learner->loss().totals().loss / static_cast<double>(learner->loss().totals().rows);
  }

  LinkTask task;
  Experiment experiment;
  std::optional<Learner> learner;
};

void check_gradients(Rig& rig) {
  constexpr float kMove = 3e-4F;
  Parameters& parameters = rig.learner->parameters();
  const Tensors weights = parameters.name(parameters.values().download());
  const double rounding =
      4 * std::numeric_limits<float>::epsilon() * rig.loss_at(parameters.flatten(weights));
  for (const auto& entry : parameters.name(parameters.gradients().download())) {
    INFO(entry.first);
    const auto& gradient = std::get<std::vector<float>>(entry.second.values);
    const auto moved = [&](float move) {
      Tensors other = weights;
      auto& values = std::get<std::vector<float>>(other[entry.first].values);
      for (std::size_t at = 0; at < values.size(); ++at) values[at] += gradient[at] < 0 ? -move : move;
      return rig.loss_at(parameters.flatten(other));
    };
    double expected = 0;
    for (const float slope : gradient) expected += 2 * kMove * std::abs(slope);
    CHECK(std::abs(moved(kMove) - moved(-kMove) - expected) < 3e-2 * expected + rounding);
  }
}

// Between them, every score, loss and way of sampling.
std::vector<Keys> variants() {
  return {
      {},
      {"model.score=distmult", "task.loss=softmax", "model.type=rgcn", "task.negative_sampling=batch"},
      {"model.score=mlp", "model.residual=true", "sampler.type=in_degree", "task.negative_sampling=degree"},
      {kTimed, "model.type=gat"},
      {kTimed, "data.split.by=time", "sampler.type=topk", "model.score=mlp", "task.loss=softmax"},
      {kPlain[0], kPlain[1], "model.type=gcn", "model.score=distmult", "data.edge_types.bought.weight=time",
       "sampler.type=weighted"},
      {kPlain[0], kPlain[1], kTimed, "model.score=mlp", "data.node_types.user.embedding=0",
       "data.node_types.user.features.tags=null"},
      {"model.type=mlp"},
      {"model.type=lightgcn", "data.node_types.user.embedding=6", "data.node_types.item.embedding=6"},
      {kTimed, "model.type=lightgcn", "data.node_types.user.embedding=6", "data.node_types.item.embedding=6",
       "data.edge_types.bought.weight=time"},
      {kTimed, "data.split={by: time, per: source}", "task.repeats=true"}};
}

}  // namespace

TEST_CASE(
    "the gradients of every score and loss match finite differences, also where a node has several rows") {
  const LinkFiles files;
  write_shop(files, 12, 70);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const Keys& keys : variants()) {
    INFO(fmt::format("{}", fmt::join(keys, " ")));
    Rig rig(files, keys, *backend);
    check_gradients(rig);
  }
}

TEST_CASE("links train to the same bits on any threads, and to the same scores on a GPU" * uses_gpu()) {
  const LinkFiles files;
  write_shop(files, 20, 90);
  for (Keys keys : variants()) {
    INFO(fmt::format("{}", fmt::join(keys, " ")));
    keys.insert(keys.end(), {"train.max_steps=3", "train.optimizer=sgd", "train.lr=0.3"});
    const LinkTask task = files.load(keys);
    const Run cpu(files.experiment(keys), task, 1);
    CHECK((Run(files.experiment(keys), task, 3).model() == cpu.model()));
    for_each_gpu([&](Backend& backend) {
      const Run gpu(files.experiment(keys), task, 2, &backend);
      CHECK(gpu.epochs[0].train.loss == doctest::Approx(cpu.epochs[0].train.loss).epsilon(1e-4));
      CHECK(gpu.outcome.test.value().loss == doctest::Approx(cpu.outcome.test.value().loss).epsilon(1e-4));
      CHECK(gpu.outcome.test.value()[{Metric::recall, 10}].value_or(-1) ==
            doctest::Approx(cpu.outcome.test.value()[{Metric::recall, 10}].value_or(-1)).epsilon(0.1));
    });
  }
}

TEST_CASE(
    "a batch scores each of its links, and has every edge of its nodes but those links and their reverses") {
  const LinkFiles files;
  write_shop(files, 8, 50);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (Keys keys : {Keys(), kPlain, Keys{kPlain[0], kPlain[1], "data.undirected=false"}}) {
    keys.insert(keys.end(), {"sampler.fanout=[all, all]", "train.batch_size=7"});
    Rig rig(files, keys, *backend);
    const Graph& graph = rig.task.dataset().graph;
    const Links& links = rig.task.links();
    const std::unique_ptr<BatchFeed> feed = rig.learner->make_feed(UINT64_MAX);
    std::size_t scored = 0;
    for (std::uint64_t step = 0; step < rig.learner->schedule().steps_per_epoch(); ++step) {
      const Batch& batch = feed->next();
      const auto& pairs = std::any_cast<const PairInputs&>(batch.head_inputs);
      const auto node_at = [&](std::size_t type, std::size_t row) {
        return batch.buffer.host(batch.types[type].nodes)[row];
      };
      using End = std::pair<std::size_t, NodeId>;
      std::set<std::set<End>> own;
      for (std::size_t link = 0; link < batch.examples; ++link, ++scored) {
        const Link ends = {node_at(links.source_type, batch.buffer.host(pairs.sources)[link]),
                           node_at(links.target_type, batch.buffer.host(pairs.targets.columns)[3 * link])};
        CHECK(links.trained.has(ends));
        own.insert({{links.source_type, ends.source}, {links.target_type, ends.target}});
      }
      for (const std::vector<Block>& blocks : batch.blocks) {
        for (std::size_t index = 0; index < blocks.size(); ++index) {
          const Relation& relation = graph.relations()[index];
          const std::span<const std::uint32_t> offsets = batch.buffer.host(blocks[index].edges.offsets);
          for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
            const NodeId node = node_at(relation.target_type, row);
            std::multiset<NodeId> expected;
            for (const NodeId source : graph.adjacency(index).neighbors(node)) {
              if (!own.contains({{relation.source_type, source}, {relation.target_type, node}}))
                expected.insert(source);
            }
            std::multiset<NodeId> found;
            for (std::size_t entry = offsets[row]; entry < offsets[row + 1]; ++entry)
              found.insert(
                  node_at(relation.source_type, batch.buffer.host(blocks[index].edges.columns)[entry]));
            CHECK((found == expected));
          }
        }
      }
    }
    CHECK(scored == links.train.size());
  }
}

TEST_CASE("other test links over the same nodes leave the trained weights as they are") {
  const LinkFiles files;
  write_shop(files, 30, 200);
  for (Keys keys : {Keys{"model.type=gcn", "task.negative_sampling=degree"},
                    Keys{"sampler.type=in_degree", "model.overlap=true"}, Keys{"task.metric=mrr"}}) {
    keys.insert(keys.end(), {kPlain[0], kPlain[1], "train.eval_every=end"});
    files.edges(random_rows(30, 200), ",time");
    const LinkTask first = files.load(keys);
    files.edges(random_rows(30, 600), ",time");
    std::string rows;
    for (const auto& [source, target] : ids_of(files.load(keys), Split::test))
      rows += fmt::format("{},{},0\n", source, target);
    files.edges(random_rows(30, 200) + rows, ",time");
    const LinkTask second = files.load(keys);
    REQUIRE(second.count(Split::test) > first.count(Split::test) + 10);
    CHECK((Run(files.experiment(keys), first).model() == Run(files.experiment(keys), second).model()));
  }
}

TEST_CASE(
    "on a random graph with random features the test AUC is one half, and on one with groups it is not") {
  const LinkFiles files;
  const auto test_auc = [&](const std::string& rows, const std::string& key) {
    write_shop(files, 1500, 0);
    files.edges(rows, ",time");
    const Keys keys = {kPlain[0],
                       kPlain[1],
                       key,
                       "model.hidden=32",
                       "data.node_types.user.embedding=32",
                       "train.batch_size=256",
                       "train.epochs=8",
                       "train.eval_every=end",
                       "sampler.fanout=[10, 10]",
                       "task.cutoffs=[]"};
    return Run(files.experiment(keys), files.load(keys)).outcome.test.value()[Metric::auc].value();
  };
  // About 1,500 test links make the standard error 0.011.
  for (const char* key : {"model.type=gcn", "model.type=sage"})
    CHECK(std::abs(test_auc(random_rows(1500, 7500), key) - 0.5) < 0.04);
  std::string groups;
  for (std::uint32_t row = 0; row < 7500; ++row) {
    const RandomWords words = random_words({}, row);
    const std::uint32_t first = 50 * below(words[0], 30);
    groups += fmt::format("n{},n{},0\n", first + below(words[1], 50), first + below(words[2], 50));
  }
  CHECK(test_auc(groups, "model.type=gcn") > 0.9);
}

TEST_CASE("recommending in blocks gives what scoring every pair does") {
  const LinkFiles files;
  write_shop(files, 1300, 6000);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const char* score : {"model.overlap=false", "model.score=distmult", "model.score=mlp"}) {
    Rig rig(files, {score}, *backend);
    rig.learner->train_on(rig.learner->make_feed(1)->next(), 1);
    rig.task.fit_statistics(rig.learner->parameters());
    LinkModel model(rig.learner->scorer(), rig.task.links(), Split::val);
    const std::unique_ptr<LinkRanker> ranker = model.ranker();
    const std::size_t items = rig.task.links().targets.count;
    REQUIRE(items > 1024);
    std::vector<std::vector<Recommendation>> best;
    ranker->recommend(
        first_nodes(300), 3, [](Link link) { return link.target % 2 == link.source % 2; },
        [&](std::size_t, NodeId, std::span<const Recommendation> own) {
          best.emplace_back(own.begin(), own.end());
        });
    REQUIRE(best.size() == 300);
    for (const NodeId user : {0U, 255U, 299U}) {
      const std::span<const float> scores = ranker->score({items, {user}, first_nodes(items)});
      std::vector<float> sorted;
      for (std::size_t item = user % 2; item < items; item += 2) sorted.push_back(scores[item]);
      std::ranges::sort(sorted, std::greater());
      for (std::size_t rank = 0; rank < 3; ++rank) {
        CHECK(best[user].at(rank).score == doctest::Approx(sorted[rank]).epsilon(1e-5));
        CHECK(scores[best[user][rank].target] == doctest::Approx(sorted[rank]).epsilon(1e-5));
      }
    }
  }
}

}  // namespace gnntrain::testing
