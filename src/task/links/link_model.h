#pragma once

#include <memory>
#include <vector>

#include "task/links/link_ranker.h"
#include "task/task.h"

namespace gnntrain {

// A model for links as a ranker: its vectors and, with `overlap`, its counts. The references must outlive it.
class LinkModel {
 public:
  // It counts the links that `side` sees.
  LinkModel(Predictor& predictor, const Links& links, Split side);

  // With the weights as they are now. There is one at a time.
  std::unique_ptr<LinkRanker> ranker();

  // For a model with `overlap`: a ranker with a variant for each share that the vectors may have, the
  // smallest first, and the choice of one of those, which is returned.
  std::unique_ptr<VectorRanker> ranker_of_all_shares();
  float choose_share(std::size_t variant);

 private:
  std::unique_ptr<VectorRanker> vector_ranker(std::vector<float> shares);

  Predictor& predictor_;
  const Links& links_;
  LinkDecoder decoder_;
  std::unique_ptr<Counter> counter_;
};

// Sets the weights of a model's counts.
void fit_counts(const Links& links, std::uint64_t seed, Parameters& parameters);

}  // namespace gnntrain
