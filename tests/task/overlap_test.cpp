#include "task/links/overlap.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "support/graphs.h"
#include "support/link_files.h"
#include "support/training_run.h"
#include "task/links/link_ranker.h"

namespace gnntrain::testing {
namespace {

using Keys = LinkFiles::Keys;

struct Counted : LinkFiles {
  Counted() { write_config(false); }

  void write_config(bool has_two_types, const std::string& more = "") const {
    write("links.yaml",
          fmt::format(
              "task: {{type: link_prediction}}\nmodel: {{hidden: 8}}\ntrain: {{epochs: 2}}\n"
              "data: {{cache: false, undirected: true, edge_types: {{met: {{path: edges.csv{}{}}}}}}}\n",
              has_two_types ? ", source_type: user, target_type: item" : "", more));
  }
  Outcome outcome(const Keys& keys = {}) const { return Run(experiment(keys), load(keys)).outcome; }
};

// Each row joins two of a group of 20 nodes, of which the first are the more popular.
std::string grouped_rows(std::uint32_t groups, std::uint32_t count) {
  std::string rows;
  for (std::uint32_t row = 0; row < count; ++row) {
    const RandomWords words = random_words({}, row);
    const std::uint32_t first = 20 * below(words[0], groups);
    rows += fmt::format("n{},n{},{}\n", first + below(words[1], 20),
                        first + std::min(below(words[2], 20), below(words[3], 20)), row);
  }
  return rows;
}

}  // namespace

TEST_CASE("the baseline counts common neighbours within a type, and sums the items' cosines between two") {
  const Counted files;
  files.edges(random_rows(15, 60), ",time");
  for (const bool has_two_types : {false, true}) {
    files.write_config(has_two_types);
    const LinkTask task = files.load();
    const Links& links = task.links();
    const auto common = [&](NodeId one, NodeId other) {
      return static_cast<double>(std::ranges::count_if(first_nodes(links.sources.count), [&](NodeId source) {
        return !links.is_loop({source, one}) && !links.is_loop({source, other}) &&
               links.trained.has({source, one}) && links.trained.has({source, other});
      }));
    };
    std::atomic<bool> is_cut = false;
    const std::unique_ptr<Counter> counter = make_neighbor_counter(links, links.train.pairs, is_cut);
    for (NodeId source = 0; source < links.sources.count; ++source) {
      const std::vector<float> scores =
          counter->score({links.targets.count, {source}, first_nodes(links.targets.count)});
      for (NodeId target = 0; target < scores.size(); ++target) {
        double cosines = 0;
        for (const NodeId own : links.trained.of(source))
          cosines +=
              common(own, target) / std::sqrt(std::max(common(own, own) * common(target, target), 1.0));
        if (has_two_types) CHECK(scores[target] == doctest::Approx(cosines).epsilon(1e-5));
        if (!has_two_types) CHECK(std::floor(scores[target]) == common(source, target));
      }
    }
  }
}

TEST_CASE(
    "a pair's counted score is its features times the weights, and the best are found without scoring all") {
  const Counted files;
  files.edges(grouped_rows(10, 700), ",time");
  OverlapFeatures weights;
  for (std::uint32_t at = 0; at < weights.size(); ++at)
    weights[at] = unit_interval(random_words({}, at)[0]) - 0.55F;
  for (const bool has_two_types : {false, true}) {
    files.write_config(has_two_types, ", time: time");
    const LinkTask task = files.load({"data.split.by=time", "task.repeats=true"});
    const Links& links = task.links();
    OverlapCounter counter(links, links.train.pairs, ages_of(links.train.times), weights);
    counter.keep_walks(links.sources.count);
    OverlapWalk walk(counter);
    CountRanker(counter).recommend(
        first_nodes(30), 25, [](Link link) { return link.target % 3 != 0; },
        [&](std::size_t, NodeId source, std::span<const Recommendation> best) {
          const std::vector<float> scores =
              counter.score({links.targets.count, {source}, first_nodes(links.targets.count)});
          std::vector<NodeId> order = first_nodes(scores.size());
          std::erase_if(order, [](NodeId target) { return target % 3 == 0; });
          std::ranges::stable_sort(order, std::greater(), [&](NodeId target) { return scores[target]; });
          CHECK(std::ranges::equal(best, std::span(order).first(25), {}, &Recommendation::target));
          walk.from(source);
          double odds = 0;
          for (NodeId target = 0; target < scores.size(); ++target)
            odds += links.is_loop({source, target}) ? 0 : std::exp(scores[target]);
          if (has_two_types || walk.reaches(source))
            CHECK(odds == doctest::Approx(scores.size()).epsilon(1e-3));
          for (const auto& [target, score] : best) {
            const OverlapFeatures features = walk.features(target);
            CHECK(score - walk.offset() ==
                  doctest::Approx(std::inner_product(features.begin(), features.end(), weights.begin(), 0.0))
                      .epsilon(1e-4));
          }
        });
  }
}

TEST_CASE("a walk reaches a bounded number of targets, however large the hubs on its way") {
  constexpr NodeId kNodes = 200'000;
  std::vector<Link> pairs;
  for (NodeId node = 1; node < kNodes; ++node)
    pairs.insert(pairs.end(), {{node, 0}, {0, node}, {node, node}});
  pairs.push_back({0, 0});
  const Links links = {.sources = {"user", kNodes}, .targets = {"item", kNodes}, .target_type = 1};
  const OverlapCounter counter(links, pairs, {}, {});
  OverlapWalk walk(counter);
  walk.from(7);
  const std::size_t reached = walk.reached().size();
  CHECK((reached > 200 && reached < 70'000));
}

TEST_CASE("past its budget, a walk within one type reads fewer rows and scales them up, so sums stay right") {
  constexpr NodeId kNodes = 200;
  std::vector<Link> pairs;
  for (NodeId one = 0; one < kNodes; ++one) {
    for (NodeId other = 0; other < one; ++other) pairs.push_back({one, other});
  }
  const LinkGraph graph({.sources = {"node", kNodes}, .targets = {"node", kNodes}, .undirected = true}, pairs,
                        {});
  for (const std::size_t budget : {4000U, 40'000U}) {
    std::vector<double> common(kNodes);
    std::size_t read = 0;
    const bool is_whole = graph.second_step(graph.by_source().of(0), budget,
                                            [&](const Tie&, std::span<const Tie> ties, float scale) {
                                              read += ties.size();
                                              for (const Tie& tie : ties) common[tie.node] += scale;
                                            });
    CHECK(is_whole == (budget > 199 * 199));
    CHECK(read <= budget);
    CHECK(std::ranges::min(common) > 0.85 * 198);
    CHECK(std::ranges::max(common) < 1.05 * 199);
  }
}

TEST_CASE(
    "where there are groups, the default model beats popularity and keeps up with counting, on every split") {
  const Counted files;
  files.edges(grouped_rows(60, 5000), ",time");
  for (const bool has_two_types : {false, true}) {
    for (const std::string split : {"{by: random}", "{by: time}", "{by: time, per: source}"}) {
      INFO(has_two_types, split);
      files.write_config(has_two_types, contains(split, "time") ? ", time: time" : "");
      const Keys keys = {"data.split=" + split};
      const Metric metric = {Metric::recall, 20};
      const double own = files.outcome(keys).test.value()[metric].value();
      const Baselines baselines = files.load(keys).baselines(nullptr, nullptr, {});
      CHECK(own > 3 * baselines.rules[0].test.value()[metric].value());
      // Between two types, counting already finds all of a group that any path leads to.
      CHECK(own > (has_two_types ? 0.98 : 1) * baselines.rules[1].test.value()[metric].value());
    }
  }
}

TEST_CASE("with overlap and with repeats, a random graph gives an AUC of one half") {
  const Counted files;
  // Over 1,500 test links make the standard error at most 0.011. Among 150 nodes, a sixth of them are
  // repeats.
  for (const auto& [nodes, keys] :
       {std::pair{1500U, Keys{"data.split.by=random"}},
        {1500U, Keys{"data.split.by=time"}},
        {150U, Keys{"data.split.by=time", "task.repeats=true"}},
        {150U, Keys{"data.split={by: time, per: source}", "task.repeats=true"}}}) {
    files.edges(random_rows(nodes, 8000), ",time");
    for (const bool has_two_types : {false, true}) {
      INFO(has_two_types, keys[0], keys.size());
      files.write_config(has_two_types, contains(keys[0], "time") ? ", time: time" : "");
      CHECK(std::abs(files.outcome(keys).test.value()[Metric::auc].value() - 0.5) < 0.04);
    }
  }
}

TEST_CASE("the weights of the counts follow from the training links alone, on any threads") {
  const Counted files;
  files.write_config(true, ", time: time");
  const auto fitted = [&](const std::string& later, std::size_t threads) {
    files.edges(grouped_rows(10, 1000) + later, ",time");
    OverlapFeatures weights;
    with_threads(threads, [&] {
      weights =
          fit_overlap(files.load({"data.split={by: time, val_from: 1000, test_from: 1001}"}).links(), 0);
    });
    return weights;
  };
  const OverlapFeatures weights = fitted("n1,n20,1000\n", 1);
  CHECK(weights == fitted("n2,n41,1000\nn1,n60,1001\nn3,n20,1002\n", 3));
  // A model that had counted each link for its own score would have learned that a tie means a link.
  CHECK(std::abs(weights[kTied]) < 1e-6);
}

}  // namespace gnntrain::testing
