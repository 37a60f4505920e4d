// The columns and edges that a saved model reads, and a way to score it without some of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "infer/model.h"

namespace gnntrain {

struct InputColumn {
  enum class Of { nodes, edges, examples };

  std::string name;  // After that of its type, where there are several.
  Of of = Of::nodes;
  std::size_t type = 0;  // Of the nodes or the edges.
  std::size_t first = 0;
  std::size_t width = 0;
};

// A matrix of many features counts as one column.
std::vector<InputColumn> list_columns(const Dataset& dataset, const ModelConfig& model);

// Each call changes the task's data, lets `use` score the model on them, and restores them. The arguments
// must outlive it.
class ChangedInputs {
 public:
  using Use = FunctionRef<void(Predictor&)>;

  // `request` has loaded `task`, which is that of `model`.
  ChangedInputs(Model& model, Task& task, const TaskRequest& request)
      : model_(model), task_(task), request_(request) {}

  const Task& task() const { return task_; }
  const Experiment& experiment() const { return model_.experiment(); }

  void as_they_are(Use use);
  // The change need not say which features are the column's.
  void with_column(const InputColumn& column, ColumnChange change, Use use);
  // `kept` has a mark for each edge of the graph.
  void with_edges(std::span<const std::uint8_t> kept, Use use);

 private:
  Model& model_;
  Task& task_;
  const TaskRequest& request_;
};

}  // namespace gnntrain
