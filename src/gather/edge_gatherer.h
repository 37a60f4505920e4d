// Brings the features of one relation's drawn edges into a batch: a row for each edge, or for each node the
// reduction of its edges' rows. They always lie on the host.
#pragma once

#include <span>

#include "gather/feature_store.h"

namespace gnntrain {

// Any number of threads may use one at once.
class EdgeGatherer {
 public:
  explicit EdgeGatherer(const EdgeFeatures& features) : features_(features), store_(features.values) {}

  // `times` are those at which the edges' targets are seen, if the edges have ages.
  void gather(const LevelNeeds& needs, const SampledEdges& edges, std::span<const Time> times, Block& block,
              BatchBuffer& buffer) const;

 private:
  class Terms;

  void add_dense(const Terms& terms, std::span<const Time> times, std::span<float> out) const;
  SparseSlices add_bags(const Terms& terms, BatchBuffer& buffer) const;

  EdgeFeatures features_;
  FeatureStore store_;
};

}  // namespace gnntrain
