#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <vector>

#include "support/link_files.h"
#include "support/numbers.h"
#include "task/links/link_baselines.h"
#include "task/links/link_scores.h"

namespace gnntrain::testing {
namespace {

NodesById numbered(std::size_t count) {
  Array<std::uint64_t> hashes(count);
  std::iota(hashes.begin(), hashes.end(), 0);
  return NodesById(std::move(hashes));
}

// Users 0 to 2 and items 0 to 5.
Links shop(const std::vector<Link>& train, const std::vector<Link>& test = {}) {
  Links links = {.sources = {"user", 3},
                 .targets = {"item", 6},
                 .target_type = 1,
                 .train = {Array<Link>::copy_of(train)},
                 .test = {Array<Link>::copy_of(test)},
                 .sources_by_id = numbered(3),
                 .targets_by_id = numbered(6)};
  links.trained = links.index(std::array<const LinkList*, 1>{&links.train});
  links.known = links.index(std::array<const LinkList*, 2>{&links.train, &links.test});
  return links;
}

// The negatives of the first training link, in batches of all of them.
std::map<NodeId, int> count_negatives(const Links& links, NegativeSampling sampling) {
  std::vector<std::uint32_t> numbers(links.train.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::map<NodeId, int> counts;
  LinkExamples examples;
  for (std::uint64_t step = 0; step < 4000; ++step) {
    draw_training_examples(links, {.negative_sampling = sampling}, 0, step, numbers, examples);
    ++counts[examples.targets[1]];
  }
  return counts;
}

Scores tally(const LinkExamples& examples, const std::vector<float>& scores) {
  const LinkSettings settings = {.cutoffs = {1, 2, 5}};
  LinkTally sums(settings, kOneRank);
  sums.add(examples, scores);
  return sums.finish();
}

// What the protocol says at this JSON pointer.
std::size_t fact(const Baselines& baseline, const std::string& pointer) {
  return std::get<std::size_t>(std::map(baseline.protocol.begin(), baseline.protocol.end()).at(pointer));
}

}  // namespace

TEST_CASE("a training negative is a target that is no training link's, whatever is held out") {
  const std::vector<Link> train = {{0, 0}, {0, 3}, {1, 1}, {2, 1}, {1, 5}, {2, 3}};
  const Links links = shop(train, {{0, 2}});
  const std::map<NodeId, int> uniform = count_negatives(links, NegativeSampling::uniform);
  CHECK(fits_equal_chances(uniform, 4));
  CHECK((!uniform.contains(0) && !uniform.contains(3) && uniform.rbegin()->first == 5));
  CHECK(fits_chances(count_negatives(links, NegativeSampling::degree), 2, [](NodeId item) {
    return item == 1 ? 2.0 / 3 : item == 5 ? 1.0 / 3 : 0;
  }));
  const std::map<NodeId, int> from_batch = count_negatives(links, NegativeSampling::batch);
  CHECK((from_batch.size() == 2 && from_batch.contains(1) && from_batch.contains(5)));
  for (const auto sampling : {NegativeSampling::uniform, NegativeSampling::degree, NegativeSampling::batch}) {
    CHECK((count_negatives(links, sampling) == count_negatives(shop(train), sampling)));
  }
}

TEST_CASE("within one type a node is not its own negative") {
  Links links = {.sources = {"node", 5}, .targets = {"node", 5}};
  links.train.pairs.push_back({2, 1});
  links.trained = links.index(std::array<const LinkList*, 1>{&links.train});
  const std::map<NodeId, int> counts = count_negatives(links, NegativeSampling::uniform);
  CHECK(fits_equal_chances(counts, 3));
  CHECK((counts.contains(0) && counts.contains(3) && counts.contains(4)));
}

TEST_CASE("a source that is linked to every target gets no negative, and one with a single other finds it") {
  const std::vector<Link> five = {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 5}};
  std::vector<Link> six = five;
  six.push_back({0, 4});
  for (const auto sampling : {NegativeSampling::uniform, NegativeSampling::degree, NegativeSampling::batch}) {
    CHECK((count_negatives(shop(five), sampling) == std::map<NodeId, int>{{4, 4000}}));
    LinkExamples examples;
    draw_training_examples(shop(six), {.negatives = 3, .negative_sampling = sampling}, 0, 0, std::array{0U},
                           examples);
    CHECK_FALSE(examples.has_negatives(0));
  }
  const Baselines baseline = link_baselines(shop(five, {{0, 4}}), {}, 0, kOneRank);
  CHECK(fact(baseline, "/test/without_negatives") == 1);
  CHECK_FALSE(baseline.rules[0].test.value()[Metric::mrr].has_value());
}

TEST_CASE(
    "held-out links keep their source, and meet the same negatives in any batch, none of them a known link") {
  const Links links = shop({{0, 0}, {1, 1}}, {{1, 2}, {0, 4}, {0, 5}});
  LinkExamples all;
  draw_held_out_examples(links, {.eval_negatives = 900}, 7, links.known, links.test, 0, 10, all);
  CHECK(all.sources == std::vector<NodeId>{1, 0, 0});
  std::map<NodeId, int> counts;
  for (const NodeId negative : all.targets_of(1).subspan(1)) ++counts[negative];
  CHECK(fits_equal_chances(counts, 3));
  CHECK((counts.begin()->first == 1 && counts.rbegin()->first == 3));
  LinkExamples alone;
  draw_held_out_examples(links, {.eval_negatives = 900}, 7, links.known, links.test, 1, 1, alone);
  CHECK(std::ranges::equal(alone.targets, all.targets_of(1)));
  CHECK(fact(link_baselines(links, {.eval_negatives = 900}, 7, kOneRank), "/negatives") == 900);
}

TEST_CASE("among many targets too, a held-out link's negatives are the unlinked ones, all equally likely") {
  Links links = {.sources = {"user", 1},
                 .targets = {"item", 200},
                 .target_type = 1,
                 .test = {Array<Link>(20)},
                 .sources_by_id = numbered(1),
                 .targets_by_id = numbered(200)};
  for (NodeId item = 0; item < 20; ++item) links.test.pairs[item] = {0, item};
  links.known = links.index(std::array<const LinkList*, 1>{&links.test});
  LinkExamples examples;
  draw_held_out_examples(links, {.eval_negatives = 20000}, 7, links.known, links.test, 0, 1, examples);
  std::map<NodeId, int> counts;
  for (const NodeId negative : examples.targets_of(0).subspan(1)) ++counts[negative];
  CHECK(counts.begin()->first == 20);
  CHECK(fits_equal_chances(counts, 180));
}

TEST_CASE("tied links get their mean rank and are no hits, so a constant model gets an AUC of one half") {
  const LinkExamples examples = {4, {0, 0}, {0, 1, 2, 3, 0, 1, 2, 3}};
  const Scores constant = tally(examples, std::vector<float>(8, 0));
  CHECK(constant[Metric::auc] == 0.5);
  CHECK(constant[Metric::mrr] == 0.4);
  CHECK(constant[{Metric::hits, 2}] == 0);
  CHECK(constant[{Metric::hits, 5}] == 1);  // There are fewer negatives than that.
  CHECK(constant.loss == doctest::Approx(std::log(2)));
  const Scores mixed = tally(examples, {5, 1, 5, 0, 3, 4, 2, 2});
  CHECK(mixed[Metric::mrr].value() == doctest::Approx((1 / 1.5 + 1 / 2.0) / 2));
  CHECK(mixed[{Metric::hits, 1}] == 0);
  CHECK(mixed[{Metric::hits, 2}] == 1);
  CHECK(mixed[Metric::auc] == 0.75);
}

TEST_CASE("recall passes over the links of other sides, and counts no target that ties at the cut") {
  // The items have 3, 2, 1, 1, 0 and 0 training links.
  const Links links =
      shop({{0, 0}, {1, 0}, {2, 0}, {1, 1}, {2, 1}, {2, 2}, {2, 3}}, {{0, 1}, {0, 2}, {1, 5}});
  const Baselines baseline = link_baselines(links, {.cutoffs = {1, 2, 3, 4}}, 0, kOneRank);
  const Scores& test = baseline.rules[0].test.value();
  CHECK((fact(baseline, "/test/sources") == 2 && fact(baseline, "/test/recall_sources") == 2));
  CHECK(test[{Metric::recall, 1}] == 0.25);
  CHECK(test[{Metric::recall, 2}] == 0.25);
  CHECK(test[{Metric::recall, 3}] == 0.5);
  CHECK(test[{Metric::recall, 4}] == 1);
  // User 0 has a hit, and then one of two that tie. For user 1, the one hit ties for the places 3 and 4.
  const auto gain = [](double place) { return 1 / std::log2(place + 1); };
  CHECK(test[{Metric::ndcg, 1}] == 0.5);
  CHECK(test[{Metric::ndcg, 4}].value() ==
        doctest::Approx(((1 + (gain(2) + gain(3)) / 2) / (1 + gain(2)) + (gain(3) + gain(4)) / 2) / 2));
  CHECK(fact(link_baselines(links, {.recall_sources = 1}, 0, kOneRank), "/test/recall_sources") == 1);
}

TEST_CASE("a metric's cutoff is part of its name, and settings for links are refused elsewhere") {
  CHECK(parse_metric("recall@20") == Metric(Metric::recall, 20));
  for (const char* name : {"hits", "hits@", "hits@0", "hits@01", "hits@2x", "mrr@3", "", "@"})
    CHECK_FALSE(parse_metric(name).has_value());
  const LinkFiles files;
  CHECK(files.experiment({"task.metric=hits@3"}).task.links.cutoffs == std::vector<std::uint64_t>{3, 10, 20});
  const auto refusal = [&](const LinkFiles::Keys& keys) {
    return error_text<ConfigError>([&] { files.experiment(keys); });
  };
  CHECK(contains(refusal({"task.metric=accuracy"}), "mrr, hits@K, recall@K"));
  files.edges("a,b\n");
  CHECK(contains(error_text<ConfigError>([&] { files.load({"data.split.index=0"}); }),
                 "no split of their links"));
  CHECK(contains(refusal({"task.type=node_classification"}), "no node table"));
  files.write("links.yaml", "data: {path: graph}\n");
  for (const char* key :
       {"task.negatives=2", "task.metric=mrr", "model.score=mlp", "model.overlap=true", "task.repeats=true"})
    CHECK(contains(refusal({key}), "link"));
  CHECK(contains(refusal({"data.split.by=time"}), "have no times"));
}

}  // namespace gnntrain::testing
