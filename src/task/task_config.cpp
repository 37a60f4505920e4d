#include "task/task_config.h"

#include "config/section.h"

namespace gnntrain {

void TaskConfig::describe(config::Section& section) {
  section.help("What is learned.");
  section.choice("type", type, {{"node_classification", TaskType::node_classification}})
      .help("One class for each node, learned by cross-entropy.");
  section.field("target", target)
      .none_is("auto")
      .help("The node type to predict for. auto is the one that has labels.");
  section
      .choice("metric", metric,
              {{"accuracy", Metric::accuracy},
               {"f1_macro", Metric::f1_macro},
               {"f1_micro", Metric::f1_micro},
               {"loss", Metric::loss}})
      .help("The validation figure that picks the best epoch. The earliest wins a tie.");
}

}  // namespace gnntrain
