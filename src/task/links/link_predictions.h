#pragma once

#include <string>

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "graph/builder.h"
#include "task/links/link_ranker.h"
#include "task/prediction_file.h"
#include "task/queries.h"

namespace gnntrain {

// Both write the file, and return what it holds, such as "the scores of 12 pairs". Under the loss `bce` a
// score is a probability.

// For each source, the best targets that it is not linked to, or with repeats of all: a row for each.
std::string write_recommendations(LinkRanker& ranker, const Dataset& dataset, const Links& links,
                                  LinkLoss loss, std::span<const NodeId> sources,
                                  const PredictionOptions& options);
std::string write_pair_scores(LinkRanker& ranker, const Dataset& dataset, const Links& links, LinkLoss loss,
                              const EdgeList& pairs, const PredictionOptions& options);

// Both of those, by id. Any target may be the best, so all vectors are worked out first. The references must
// outlive it.
Responder link_responder(const Task& task, Predictor& predictor, const Links& links, LinkLoss loss);

// The query's pair, or without a target its first recommendation. Throws DataError or ConfigError.
Link link_to_explain(const Task& task, Predictor& predictor, const Links& links, const Query& query);

// The pairs of `data.pairs`, in the table's order, as nodes of a data set for link prediction. Every fault is
// a DataError.
EdgeList read_pairs(const DataConfig& data, const Dataset& dataset, const Links& links);

}  // namespace gnntrain
