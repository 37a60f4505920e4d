#include "task/task_config.h"

#include <fmt/core.h>

#include "config/section.h"
#include "task/problem.h"

namespace gnntrain {

void TaskConfig::describe(config::Section& section) {
  section.help("What is learned.").origin(origin);
  section
      .choice("type", type,
              {{"node_classification", TaskType::node_classification},
               {"node_regression", TaskType::node_regression}})
      .help(
          "Classification learns one class or several 0/1 labels for each node, by cross-entropy. Regression "
          "learns a number, standardised on the training nodes, by squared error.");
  section.field("target", target)
      .none_is("auto")
      .help("The node type to predict for. auto is the one that has labels.");
  const auto word = [](Metric each) { return std::pair(name_of(each), each); };
  using enum Metric;
  section
      .choice("metric", metric,
              {word(accuracy), word(f1_macro), word(f1_micro), word(auc), word(average_precision), word(rmse),
               word(mae), word(r2), word(loss)})
      .none_is("auto")
      .help(
          "The validation figure that picks the best epoch. The earliest wins a tie. `auto` is `accuracy` "
          "for "
          "classes, `f1_micro` for multi-label and `rmse` for regression.");
  section.choice("label_transform", log_labels, {{"none", false}, {"log", true}})
      .help(
          "For regression. With `log` the natural logarithm is learned and scored; predictions are in the "
          "label's own units.");
  section.field("positive_class", positive_class)
      .default_text("the second in order, such as 1, true or yes")
      .help("Of two classes, the one whose `average_precision` is reported.");
  section.entries("class_weights", class_weights)
      .none_is("balanced")
      .at_least(0)
      .at_most(1e9)
      .help(
          "What each class weighs in the training loss, such as `{fraud: 10}`; the others weigh 1. "
          "`balanced` "
          "makes the classes weigh the same in all. For multi-label, a weight is that of a label's ones "
          "against its zeros.");
}

void settle(TaskConfig& task) {
  // `null` must not be read as `balanced`.
  if (!task.origin.has("class_weights")) task.class_weights.emplace();
  const bool regresses = task.type == TaskType::node_regression;
  if (task.log_labels && !regresses) {
    throw ConfigError(task.origin.of("label_transform"), "task.label_transform applies to regression only",
                      "remove it, or set task.type to node_regression");
  }
  if (regresses && !(task.class_weights && task.class_weights->empty())) {
    throw ConfigError(task.origin.of("class_weights"), "task.class_weights does not apply to regression",
                      "remove it");
  }
  if (task.metric && regresses)
    check_metric(*task.metric, Problem::regression, "task.metric", task.origin.of("metric"));
  if (task.metric && !regresses && !applies(*task.metric, Problem::two_classes)) {
    throw ConfigError(task.origin.of("metric"),
                      fmt::format("task.metric names {}, which is for regression", name_of(*task.metric)),
                      "choose another, or set task.type to node_regression");
  }
}

}  // namespace gnntrain
