// What a model's scores are worth: how sure they are, and how they compare with others on the same examples.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "task/decision.h"
#include "task/metrics/intervals.h"
#include "task/task.h"

namespace gnntrain {

struct ScoreComparison {
  std::string key;   // In the JSON: `naive`, `counting`, `recency`, `no_graph` or `against`.
  std::string name;  // Of the other, for people.
  double theirs = 0;
  Gain gain;
  bool is_model = false;  // The other was trained too.
};

// How far another model leads the naive rule, on the data of its own run and on those at hand. Where it has
// lost much of that, the data have changed, and a model that was trained on them wins even if they are
// damaged.
struct Drift {
  std::optional<Gain> then;
  std::optional<Gain> now;

  bool is_known() const { return then && now; }
  // Whether it has lost over half, by more than the noise of both.
  bool is_large() const;
};

struct Assessment {
  // The model's, as the decision has them. All else is of the test, or without one of validation.
  std::optional<Scores> val;
  std::optional<Scores> test;
  Decision decision;
  std::string positive_class;
  Metric metric;  // That comparisons go by.
  std::uint64_t seed = 0;
  std::vector<ScoreInterval> intervals;  // Of the test alone.
  Baselines baselines;
  std::vector<ScoreComparison> comparisons;
  std::optional<Drift> drift;  // Of the model that this one is held against.

  const std::optional<Scores>& judged() const { return test ? test : val; }

  // By any metric. None unless both the model and the naive rule have it.
  std::optional<Gain> lead_over_naive(Metric by) const;
  // Another model, whose scores are of the same examples. `key` is as in ScoreComparison.
  void add_rival(const std::string& key, Baseline rival);
};

// The metric that `picked` the epoch, unless that is the loss, or says nothing of a ranking, or is undefined.
Metric metric_to_compare(Metric picked, Problem problem, const Scores& scores);

// Collective.
Assessment assess(const Task& task, Metric picked, const std::optional<Scores>& val,
                  const std::optional<Scores>& test, const Decision& decision);

// Warns unless the model surely beats the naive rule.
void warn_if_naive_suffices(const Assessment& assessment);

}  // namespace gnntrain
