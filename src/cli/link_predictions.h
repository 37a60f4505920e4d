#pragma once

#include <string>

#include "cli/prediction_file.h"
#include "graph/builder.h"
#include "task/link_ranker.h"

namespace gnntrain {

// Both write the file, and return what it holds, such as "the scores of 12 pairs". Under the loss `bce` a
// score is a probability.

// For each source, the best targets that it is not linked to: a row for each.
std::string write_recommendations(LinkRanker& ranker, const Dataset& dataset, LinkLoss loss,
                                  const PredictionFileOptions& options);
std::string write_pair_scores(LinkRanker& ranker, const Dataset& dataset, LinkLoss loss,
                              const EdgeList& pairs, const PredictionFileOptions& options);

}  // namespace gnntrain
