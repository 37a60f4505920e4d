// The labels that a Dataset holds, which are of its nodes or of its examples with times.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "task/label_scores.h"
#include "task/task.h"

namespace gnntrain {

Answers answers_of(const Task& task, std::span<const NodeId> examples);

// As Task::class_counts.
std::vector<double> count_classes(const Dataset& dataset);

// The training examples that lack this one of several labels.
double count_missing(const Dataset& dataset, std::size_t label);

// Sets the batch's `labels` or `targets`. A class that the model lacks becomes its last.
void add_labels(const Dataset& dataset, std::span<const NodeId> examples, Batch& batch);

// Each set of several labels counts as a class.
double label_of(const Dataset& dataset, NodeId example);

// For Task::write_examples. The label follows the cells, which have these `names`.
void write_labelled(const Dataset& dataset, std::vector<std::string> names,
                    FunctionRef<std::vector<std::string>(NodeId)> cells_of, ExampleFile& file);

}  // namespace gnntrain
