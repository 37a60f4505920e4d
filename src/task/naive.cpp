#include "task/naive.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "task/held_labels.h"

namespace gnntrain {
namespace {

// Many classes need no outputs.
NaiveRule always(std::string name, std::vector<float> outputs) {
  return {std::move(name), [outputs = std::move(outputs)](Split, const Answers& answers, Guesses& guesses) {
            const auto best = std::ranges::max_element(outputs) - outputs.begin();
            guesses.predictions.assign(answers.labels.size(), static_cast<std::int32_t>(best));
            for (std::size_t row = 0; row < answers.size() && answers.problem != Problem::many_classes; ++row)
              guesses.outputs.insert(guesses.outputs.end(), outputs.begin(), outputs.end());
          }};
}

Baseline scored_rule(const NaiveRule& rule, const Scores* val, const Scores* test) {
  Baseline baseline = {.name = rule.name, .is_naive = true};
  for (const auto& [side, scores] : {std::pair{Split::val, val}, {Split::test, test}}) {
    if (scores == nullptr) continue;
    Guesses guesses;
    const Answers& answers = scores->scored->answers;
    rule.guess(side, answers, guesses);
    // GCC 12 loses the temporaries of a braced list that is assigned straight to a conditional.
    std::optional<Scores>& own = side == Split::val ? baseline.val : baseline.test;
    own = Scores{std::nan(""), answers.score(guesses.predictions, guesses.outputs, true)};
  }
  return baseline;
}

}  // namespace

std::vector<NaiveRule> constant_rules(const Task& task, std::vector<float> targets) {
  if (task.problem() == Problem::regression) {
    // Without examples of training, the saved scale still knows their mean.
    if (targets.empty()) return {always("the mean of training", {0})};
    const double mean =
        std::accumulate(targets.begin(), targets.end(), 0.0) / static_cast<double>(targets.size());
    const auto middle = targets.begin() + std::ssize(targets) / 2;
    std::ranges::nth_element(targets, middle);
    return {always("the mean of training", {static_cast<float>(mean)}),
            always("the median of training", {*middle})};
  }
  const std::vector<double> counts = task.class_counts();
  // Data for a saved model may have no examples of training, or no count of them.
  if (std::accumulate(counts.begin(), counts.end(), 0.0) == 0 && task.problem() != Problem::multi_label) {
    return {{"the commonest class", [](Split side, const Answers& answers, Guesses& guesses) {
               std::vector<float> own(answers.width);
               for (const std::int32_t label : answers.labels)
                 ++own[std::min<std::size_t>(label, answers.width - 1)];
               always("", own).guess(side, answers, guesses);
             }}};
  }
  const auto all = static_cast<double>(task.count(Split::train));
  const bool are_flags = task.problem() == Problem::multi_label;
  std::vector<float> outputs(task.dataset().classes.size());
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const double others = are_flags ? all - counts[at] - count_missing(task.dataset(), at) : all;
    outputs[at] = static_cast<float>(std::log((counts[at] + 1) / (others + 1)));
  }
  return {always(are_flags ? "each label's commonest value" : "the commonest class", std::move(outputs))};
}

NaiveRule earlier_label_rule(const Task& task, std::string name, std::vector<NodeId> earlier,
                             const NaiveRule& otherwise) {
  return {std::move(name), [&dataset = task.dataset(), earlier = std::move(earlier), otherwise](
                               Split side, const Answers& answers, Guesses& guesses) {
            constexpr float kSure = 100;
            otherwise.guess(side, answers, guesses);
            const std::vector<NodeId>& examples = dataset.split.on(side);
            for (std::size_t row = 0; row < examples.size(); ++row) {
              const NodeId known = earlier[examples[row]];
              if (known == kNoNode) continue;
              if (answers.problem == Problem::regression) {
                dataset.targets.write(known, {&guesses.outputs[row], 1});
              } else if (const auto label = static_cast<std::size_t>(dataset.labels[known]);
                         label < answers.width) {
                guesses.predictions[row] = dataset.labels[known];
                if (!guesses.outputs.empty()) guesses.outputs[row * answers.width + label] = kSure;
              }
            }
          }};
}

Baseline best_rule(std::vector<Baseline> rules, Metric metric) {
  const auto scores_of = [](const Baseline& rule) { return rule.val.value_or(rule.test.value_or(Scores())); };
  Baseline best = *std::ranges::min_element(rules, [&](const Baseline& first, const Baseline& second) {
    return scores_of(first).beats(scores_of(second), metric);
  });
  best.title = "The naive rule, " + best.name;
  return best;
}

std::vector<NaiveRule> Task::naive_rules() const {
  return constant_rules(*this, problem() == Problem::regression
                                   ? answers_of(*this, dataset_.split.train).targets
                                   : std::vector<float>());
}

Baselines Task::baselines(const Scores* val, const Scores* test, Metric metric) const {
  std::vector<Baseline> rules;
  for (const NaiveRule& rule : naive_rules()) rules.push_back(scored_rule(rule, val, test));
  return {{best_rule(std::move(rules), metric)}};
}

}  // namespace gnntrain
