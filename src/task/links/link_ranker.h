#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/function_ref.h"
#include "task/links/link_decoder.h"
#include "task/links/link_examples.h"

namespace gnntrain {

struct Recommendation {
  NodeId target = 0;
  float score = 0;
};

// Anything that gives each pair of nodes one score.
class LinkRanker {
 public:
  using IsCandidate = FunctionRef<bool(Link)>;
  using Consume = FunctionRef<void(NodeId source, std::span<const Recommendation>)>;

  virtual ~LinkRanker() = default;

  // One for each of `examples.targets`. They last until the next call.
  virtual std::span<const float> score(const LinkExamples& examples) = 0;
  // For each source in order, its `count` best candidates, or all if it has fewer. The best comes first, and
  // of equal ones the lowest node. `is_candidate` is called from several threads.
  virtual void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                         Consume consume) = 0;
};

// The baseline: a target scores its number of training links, whatever the source.
std::unique_ptr<LinkRanker> make_popularity_ranker(const Links& links);

// Ranks by a model's vectors for all nodes. Recommending goes through blocks of sources and targets, and
// keeps only each source's best so far, so its memory does not grow with their product.
class VectorRanker final : public LinkRanker {
 public:
  // `targets` is empty where they are the sources. The references must outlive it.
  VectorRanker(Backend& backend, LinkDecoder& decoder, std::size_t width, DeviceArray<float> sources,
               DeviceArray<float> targets);
  ~VectorRanker() override { decoder_->release(); }

  std::span<const float> score(const LinkExamples& examples) override;
  // Throws DataError for a score that is not finite.
  void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                 Consume consume) override;

 private:
  void prepare_sources(std::span<const NodeId> sources);
  std::span<const float> download();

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
  Array<float> on_host_;
};

}  // namespace gnntrain
