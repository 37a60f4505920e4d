// A class, several labels or a number for each of some nodes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/function_ref.h"
#include "compute/backend.h"
#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "task/held_labels.h"
#include "task/label_scores.h"
#include "task/leaks.h"
#include "task/survey.h"
#include "task/task.h"

namespace gnntrain {

// On data whose labels, classes and split are made. Nodes that were trained on are not held out.
std::unique_ptr<Task> make_node_task(const TaskRequest& request, Dataset dataset);

// With a random split if the data have none of their own; the seed changes only that. Unless it is for
// predicting, at least one node is for training.
std::unique_ptr<Task> load_node_task(const TaskRequest& request);

// Gives each labelled node a side by one draw that is keyed by the seed and the text of its id. Adding or
// reordering rows therefore moves no node, and a graph splits alike in every file format.
// Throws DataError if no node falls to training, though its share is above 0.
SplitIds random_split(std::span<const std::int32_t> labels, const SplitConfig& shares, std::uint64_t seed,
                      FunctionRef<std::string(NodeId)> id_of, const char* noun = "node");

// Gives imported labels a random split if they have none. Standardises numbers on the training examples, or
// as the request's saved encoding says, and notes that in the data set's. Throws DataError for one that has
// no logarithm.
void complete_labels(Dataset& dataset, const TaskRequest& request, const char* noun,
                     FunctionRef<std::string(NodeId)> id_of);

// What `check` says of labelled nodes, and what stops a run on them.
void survey_labels(const Dataset& dataset, const char* noun, Survey& survey);
Leaks find_node_leaks(const Dataset& dataset);

// Throws ConfigError if a relation says no more and no less than the labels of the held-out nodes.
void check_labels_are_no_edges(const Dataset& dataset, const DataConfig& data);

// A linear probe: how much of the labels a ridge regression reads out of the nodes' embeddings.

// Fits on the training nodes, with -1 and 1 as the targets of classes and of flags. The validation nodes
// choose the penalty, by task.metric. `task` is on nodes, and the back end's matrix products are strict.
Probe run_probe(const Task& task, Predictor& predictor, Backend& backend);

}  // namespace gnntrain
