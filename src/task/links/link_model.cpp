#include "task/links/link_model.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "task/links/link_head.h"
#include "task/links/overlap.h"

namespace gnntrain {
namespace {

constexpr std::array kVectorShares = {0.0F, 0.05F, 0.15F, 0.4F, 1.0F, 3.0F};

}  // namespace

LinkModel::LinkModel(Predictor& predictor, const Links& links, Split side)
    : predictor_(predictor),
      links_(links),
      decoder_(predictor.backend(), predictor.parameters(), predictor.model().score,
               predictor.model().hidden) {
  if (!predictor.model().overlap.value_or(false)) return;
  Parameters& parameters = predictor.parameters();
  OverlapFeatures weights;
  std::ranges::copy(parameters.read(OverlapWeights(parameters).of_counts), weights.begin());
  const std::vector<Link> seen = links.seen_by(side);
  counter_ =
      std::make_unique<OverlapCounter>(links, seen, counted_ages(links, seen, links.train.times), weights);
}

std::unique_ptr<VectorRanker> LinkModel::vector_ranker(std::vector<float> shares) {
  DeviceArray<float> sources = predictor_.vectors_of(links_.source_type);
  return std::make_unique<VectorRanker>(predictor_.backend(), decoder_, predictor_.model().hidden,
                                        std::move(sources),
                                        links_.is_within_type() ? DeviceArray<float>(predictor_.backend())
                                                                : predictor_.vectors_of(links_.target_type),
                                        Blend{counter_.get(), std::move(shares)});
}

std::unique_ptr<LinkRanker> LinkModel::ranker() {
  if (!counter_) return vector_ranker({1});
  Parameters& parameters = predictor_.parameters();
  const std::vector<float> share = parameters.read(OverlapWeights(parameters).vector_share);
  if (share[0] == 0) return std::make_unique<CountRanker>(*counter_);
  return vector_ranker(share);
}

std::unique_ptr<VectorRanker> LinkModel::ranker_of_all_shares() {
  counter_->keep_walks(links_.sources.count);
  return vector_ranker({kVectorShares.begin(), kVectorShares.end()});
}

float LinkModel::choose_share(std::size_t variant) {
  Parameters& parameters = predictor_.parameters();
  spdlog::info("beside the counts, the vectors' score counts {} times", kVectorShares[variant]);
  parameters.write(OverlapWeights(parameters).vector_share, {&kVectorShares[variant], 1});
  return kVectorShares[variant];
}

void fit_counts(const Links& links, std::uint64_t seed, Parameters& parameters) {
  parameters.write(OverlapWeights(parameters).of_counts, fit_overlap(links, seed));
}

}  // namespace gnntrain
