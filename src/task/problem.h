// What a task's settings mean for the labels at hand. Each throws ConfigError for a setting that they rule
// out.
#pragma once

#include <string_view>
#include <vector>

#include "dataset/dataset.h"
#include "task/task_config.h"

namespace gnntrain {

Problem problem_of(const Dataset& dataset);
// Whether map@K is measured.
bool has_groups(const Dataset& dataset);

// Chooses the metric and the positive class where they are open, and checks every setting.
void resolve(TaskConfig& task, const Dataset& dataset);

// `key` is the setting that names the metric.
void check_metric(Metric metric, Problem problem, std::string_view key, const Place& place);

// For two classes.
std::size_t positive_class(const TaskConfig& task, const Dataset& dataset);

// One for each output, or none at all. Those of classes are scaled to a mean of 1 over the training nodes.
std::vector<float> loss_weights(const TaskConfig& task, const Dataset& dataset);

}  // namespace gnntrain
