// The expected values are those of scikit-learn 1.9.1 on the same numbers.
#include "task/metrics/scores.h"

#include <doctest/doctest.h>

namespace gnntrain::testing {
namespace {

using enum Metric::Kind;

void check_scores(const std::vector<Score>& scores, const std::vector<Score>& expected) {
  REQUIRE(scores.size() == expected.size());
  for (std::size_t at = 0; at < scores.size(); ++at) {
    INFO(std::string(name_of(expected[at].metric)));
    CHECK(scores[at].metric == expected[at].metric);
    CHECK(scores[at].value.has_value() == expected[at].value.has_value());
    CHECK(scores[at].value.value_or(0) == doctest::Approx(expected[at].value.value_or(0)).epsilon(1e-12));
  }
}

using Labels = std::vector<std::int32_t>;
using Floats = std::vector<float>;

}  // namespace

TEST_CASE("macro F1 averages over the classes that are labelled or predicted") {
  check_scores(class_scores(Labels{0, 0, 0, 1, 1, 2}, Labels{0, 0, 1, 1, 3, 0}, 9),
               {{accuracy, 0.5}, {f1_macro, 0.29166666666666663}, {f1_micro, 0.5}});
}

TEST_CASE("two classes are ranked by the difference of their logits, with ties") {
  const Labels labels = {1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 0};
  const Floats logits = {-1, -1, 3,  0, 0, 0, -1, -1, 0, 0,  -1, 1, 0, 0,
                         1,  1,  -1, 0, 1, 2, 0,  0,  1, -1, -1, 1, 1, 0};
  check_scores(two_class_scores(labels, logits, 1),
               {{auc, 0.7333333333333334}, {average_precision, 0.6727272727272727}});
  check_scores(two_class_scores(labels, logits, 0),
               {{auc, 0.7333333333333334}, {average_precision, 0.8111111111111111}});
}

TEST_CASE("a constant model has an AUC of one half, wherever the positives are") {
  for (const Labels& labels : {Labels{1, 0, 0, 0}, Labels{0, 0, 0, 1}})
    check_scores(two_class_scores(labels, Floats(8, 3), 1), {{auc, 0.5}, {average_precision, 0.25}});
}

TEST_CASE("a label that no node has counts as 0 in the macro F1, and not in the AUC") {
  const Floats targets = {0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 1, 1, 1, 0};
  const Floats logits = {1, -1, -2, -1, 0, 0,  -1, -1, -4, 2,  1,  -1, 0,  -1,
                         1, -1, -1, 1,  2, -1, -1, 1,  -1, -1, -1, 1,  -1, -1};
  check_scores(multi_label_scores(targets, logits, 4), {{f1_micro, 0.5263157894736842},
                                                        {f1_macro, 0.30952380952380953},
                                                        {auc, 0.5527777777777777},
                                                        {average_precision, 0.6287301587301587}});
}

TEST_CASE("regression errors are on the scale before standardisation") {
  check_scores(regression_scores(Floats{-1.5, 0.25, 0, 2, 1, -0.75}, Floats{-1, 0.5, -0.5, 1, 1.25, 0.5}, 3),
               {{rmse, 2.1866069605669876}, {mae, 1.875}, {r2, 0.5864864864864865}});
}

TEST_CASE("labels that do not vary leave a metric undefined") {
  check_scores(two_class_scores(Labels{1, 1}, Floats{0, 1, 2, 0}, 1), {{auc}, {average_precision}});
  check_scores(multi_label_scores(Floats{0, 0}, Floats{-1, -2}, 1),
               {{f1_micro}, {f1_macro, 0}, {auc}, {average_precision}});
  check_scores(regression_scores(Floats(3, 0.1F), Floats(3, 0.1F), 1), {{rmse, 0}, {mae, 0}, {r2}});
}

TEST_CASE("a lower error or a higher score is better, and a tie is not") {
  for (const Metric metric : {accuracy, f1_macro, f1_micro, auc, average_precision, r2, rmse, mae}) {
    const Scores low = {1, {{metric, 0.5}}};
    const Scores high = {1, {{metric, 0.6}}};
    const bool is_error = metric == rmse || metric == mae;
    CHECK(low.beats(high, metric) == is_error);
    CHECK(high.beats(low, metric) != is_error);
    CHECK_FALSE(low.beats(low, metric));
  }
  const Scores undefined = {1, {{auc}}};
  for (const Metric metric : {loss, auc}) {
    CHECK(Scores{0.9, {{auc}}}.beats(undefined, metric));
    CHECK_FALSE(undefined.beats(undefined, metric));
  }
}

}  // namespace gnntrain::testing
