#include "task/metrics/intervals.h"

#include <doctest/doctest.h>

#include <functional>

#include "doctor/numbers.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kSets = 200;

// Of many test sets of `rows` examples, the share whose interval covers the score of a huge one.
void check_coverage(std::size_t rows, const std::function<std::vector<Score>(std::size_t, Numbers&)>& draw) {
  Numbers numbers(rows);
  const Scores truth = {0, draw(400'000, numbers)};
  std::vector<double> covered(truth.metrics.size());
  for (std::size_t set = 0; set < kSets; ++set) {
    const std::vector<ScoreInterval> intervals = intervals_of({0, draw(rows, numbers)}, set);
    for (std::size_t at = 0; at < covered.size(); ++at) {
      const ScoreRange range = intervals.at(at).range.value();
      covered[at] +=
          range.low <= truth.metrics[at].value && truth.metrics[at].value <= range.high ? 1.0 / kSets : 0;
    }
  }
  for (std::size_t at = 0; at < covered.size(); ++at) {
    INFO(name_of(truth.metrics[at].metric), " of ", rows, " rows");
    CHECK(covered[at] >= 0.9);
    CHECK(covered[at] <= 0.99);
  }
}

// Each `together` rows are one node's, and are all right or all wrong.
std::vector<Score> draw_classes(std::size_t rows, std::size_t together, Numbers& numbers) {
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> predictions;
  std::vector<Lot> lots;
  for (std::size_t node = 0; node < rows / together; ++node) {
    const auto label = static_cast<std::int32_t>(numbers.below(3));
    labels.insert(labels.end(), together, label);
    predictions.insert(predictions.end(), together, numbers.below(5) == 0 ? (label + 1) % 3 : label);
    lots.insert(lots.end(), together, lot_of(node));
  }
  return class_scores(labels, predictions, 3, lots);
}

// Logits of two classes, or of two labels, with the positives `apart` from the others.
std::vector<float> draw_logits(std::span<const float> targets, float apart, Numbers& numbers) {
  std::vector<float> logits = numbers.floats(targets.size());
  for (std::size_t at = 0; at < logits.size(); ++at) logits[at] += (targets[at] - 0.5F) * apart;
  return logits;
}

std::vector<float> draw_flags(std::size_t count, Numbers& numbers) {
  std::vector<float> flags(count);
  for (float& flag : flags) flag = numbers.below(3) == 0 ? 1 : 0;
  return flags;
}

}  // namespace

TEST_CASE("an interval covers the true score about 95 times in 100") {
  for (const std::size_t rows : {150U, 3000U}) {
    check_coverage(rows, [](std::size_t count, Numbers& numbers) { return draw_classes(count, 1, numbers); });
    check_coverage(rows, [](std::size_t count, Numbers& numbers) {
      const std::vector<float> flags = draw_flags(2 * count, numbers);
      return multi_label_scores(flags, draw_logits(flags, 0.7F, numbers), 2);
    });
    check_coverage(rows, [](std::size_t count, Numbers& numbers) {
      const std::vector<float> targets = numbers.floats(count);
      return regression_scores(targets, draw_logits(targets, 1, numbers), 3);
    });
  }
}

TEST_CASE("it still does where a node gives twenty examples that are alike") {
  check_coverage(4000, [](std::size_t count, Numbers& numbers) { return draw_classes(count, 20, numbers); });
}

TEST_CASE("a test without a miss has no interval of zero width, and a tiny one has none") {
  const auto accuracy_of = [](std::size_t rows) {
    const std::vector<std::int32_t> labels(rows);
    return intervals_of({0, class_scores(labels, labels, 2)}, 0)[0].range;
  };
  CHECK(accuracy_of(100).value().low == doctest::Approx(0.9638).epsilon(1e-4));
  CHECK_FALSE(accuracy_of(9));
}

TEST_CASE("a comparison is paired, so it sees a gain that each score's own interval hides") {
  Numbers numbers(1);
  const std::vector<float> targets = numbers.floats(500);
  const std::vector<float> outputs = draw_logits(targets, 1, numbers);
  std::vector<float> better = outputs;
  for (std::size_t at = 0; at < better.size(); ++at) better[at] += (targets[at] - better[at]) / 100;
  const Scores first = {0, regression_scores(targets, better, 1)};
  const Scores second = {0, regression_scores(targets, outputs, 1)};
  CHECK(intervals_of(first, 0)[0].range.value().high > second[Metric::rmse].value());
  CHECK(gain_of(first, second, Metric::rmse, 0).value().is_sure());
  CHECK(gain_of(second, first, Metric::rmse, 0).value().range.value().high < 0);
  CHECK_FALSE(gain_of(first, first, Metric::rmse, 0).value().is_sure());
}

}  // namespace gnntrain::testing
