#pragma once

#include <optional>
#include <string>

namespace gnntrain {

namespace config {
class Section;
}

enum class TaskType { node_classification };
enum class Metric { accuracy, f1_macro, f1_micro, loss };

struct TaskConfig {
  TaskType type = TaskType::node_classification;
  std::optional<std::string> target;
  Metric metric = Metric::accuracy;

  void describe(config::Section& section);
};

}  // namespace gnntrain
