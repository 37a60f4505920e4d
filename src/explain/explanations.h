// What a model's score rests on. Every figure is measured: the thing is taken away, and the model is run
// again.
#pragma once

#include <string>
#include <vector>

#include "explain/inputs.h"
#include "task/decision.h"
#include "task/metrics/intervals.h"

namespace gnntrain {

struct InputWorth {
  std::string name;
  Gain fall;  // How much worse the metric gets without it.
};

// Both lists start with the largest fall.
struct RunExplanation {
  Metric metric;
  double score = 0;                    // On validation.
  std::vector<InputWorth> columns;     // Each is shuffled.
  std::vector<InputWorth> edge_types;  // Each is removed, with its added reverse.
};

// Throws ConfigError without validation.
RunExplanation explain_run(ChangedInputs& inputs, const Decision& decision);

struct NeighborInfluence {
  std::string id;
  std::string type;          // Empty in a plain graph.
  std::string of;            // The id of the example's own node.
  double score_without = 0;  // The edges between the two.
};

struct ColumnInfluence {
  std::string name;
  bool is_of_neighbors = false;
  double score_without = 0;
};

// Both lists start with the largest change, and leave out what changes nothing.
struct ExampleExplanation {
  std::string id;
  std::optional<std::string> target;  // Of a pair.
  std::string label;                  // The class or label whose chance the score is. Empty for a number.
  double score = 0;
  std::size_t all_neighbors = 0;
  std::vector<NeighborInfluence> neighbors;
  std::vector<ColumnInfluence> columns;
};

// Lists at most `most` of each.
ExampleExplanation explain_example(ChangedInputs& inputs, const Query& query,
                                   const PredictionOptions& options, std::size_t most);

}  // namespace gnntrain
