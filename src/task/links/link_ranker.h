#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "task/links/counter.h"
#include "task/links/link_decoder.h"
#include "task/links/link_examples.h"

namespace gnntrain {

struct Recommendation {
  NodeId target = 0;
  float score = 0;
};

// Anything that gives each pair of nodes a score. It may give several variants of the score at once.
class LinkRanker {
 public:
  using IsCandidate = FunctionRef<bool(Link)>;
  using Consume = FunctionRef<void(std::size_t variant, NodeId source, std::span<const Recommendation>)>;

  virtual ~LinkRanker() = default;

  virtual std::size_t variants() const { return 1; }
  // For each variant, one for each of `examples.targets`. They last until the next call.
  virtual std::span<const float> score(const LinkExamples& examples) = 0;
  // For each source in order, its `count` best candidates, or all if it has fewer. The best comes first, and
  // of equal ones the lowest node. `is_candidate` is called from several threads.
  virtual void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                         Consume consume) = 0;
};

// Ranks by counting alone, and so reads only the targets that a walk reaches and the most popular others.
class CountRanker final : public LinkRanker {
 public:
  // The counter must outlive it.
  explicit CountRanker(Counter& counter);

  std::span<const float> score(const LinkExamples& examples) override {
    return scores_ = counter_->score(examples);
  }
  void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                 Consume consume) override;

 private:
  Counter* counter_;
  std::vector<NodeId> by_own_score_;
  std::vector<float> scores_;
};

// Makes a variant of the score for each share: the counted score, plus that share of the vectors'.
struct Blend {
  Counter* counter = nullptr;
  std::vector<float> shares = {1};
};

// Ranks by a model's vectors for all nodes. Recommending goes through blocks of sources and targets, and
// keeps only each source's best so far, so its memory does not grow with their product.
class VectorRanker final : public LinkRanker {
 public:
  // `targets` is empty where they are the sources. The references must outlive it.
  VectorRanker(Backend& backend, LinkDecoder& decoder, std::size_t width, DeviceArray<float> sources,
               DeviceArray<float> targets, Blend blend = {});
  ~VectorRanker() override { decoder_->release(); }

  void set_shares(std::vector<float> shares) { blend_.shares = std::move(shares); }
  std::size_t variants() const override { return blend_.shares.size(); }
  std::span<const float> score(const LinkExamples& examples) override;
  // Throws DataError for a score that is not finite.
  void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                 Consume consume) override;

 private:
  void prepare_sources(std::span<const NodeId> sources);

  Backend* backend_;
  LinkDecoder* decoder_;
  std::size_t width_;
  std::size_t target_count_;
  DeviceArray<float> source_vectors_;
  DeviceArray<float> target_vectors_;
  DeviceArray<std::uint32_t> sources_;
  DeviceArray<std::uint32_t> offsets_;
  DeviceArray<std::uint32_t> targets_;
  DeviceArray<float> scores_;
  Blend blend_;
  std::vector<float> blended_;
};

}  // namespace gnntrain
