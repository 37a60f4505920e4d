// The figures that score a model, and which of them apply to which labels.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace gnntrain {

enum class Metric { loss, accuracy, f1_macro, f1_micro, auc, average_precision, rmse, mae, r2 };

inline constexpr std::array kAllMetrics = {Metric::loss,     Metric::accuracy, Metric::f1_macro,
                                           Metric::f1_micro, Metric::auc,      Metric::average_precision,
                                           Metric::rmse,     Metric::mae,      Metric::r2};

// As configs and results spell it.
std::string_view name_of(Metric metric);
bool more_is_better(Metric metric);

// What a task's labels turn out to be.
enum class Problem { many_classes, two_classes, multi_label, regression };

// Those that are reported beside the loss, in order. The first is the default of task.metric.
std::span<const Metric> metrics_of(Problem problem);
bool applies(Metric metric, Problem problem);

// Completes the sentence "it does not apply to ...".
std::string_view name_of(Problem problem);

}  // namespace gnntrain
