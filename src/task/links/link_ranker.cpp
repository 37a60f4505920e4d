#include "task/links/link_ranker.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostSources = 256;
constexpr std::size_t kSourcesInTask = 32;

bool is_better(const Recommendation& a, const Recommendation& b) {
  return a.score != b.score ? a.score > b.score : a.target < b.target;
}

// The best candidates so far, for each of a block of sources.
class Leaders {
 public:
  Leaders(std::span<const NodeId> sources, std::size_t count, LinkRanker::IsCandidate is_candidate)
      : sources_(sources),
        count_(count),
        is_candidate_(is_candidate),
        heaps_(sources.size()),
        bars_(sources.size(), -std::numeric_limits<float>::infinity()) {}

  // `scores` has a row for each target from `first` on. Few pass a source's bar, so a piece of a row is first
  // only compared.
  void add(std::size_t first, std::span<const float> scores) {
    const std::size_t width = sources_.size();
    parallel_ranges(width, kSourcesInTask, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = 0; row < scores.size() / width; ++row) {
        const float* own = &scores[row * width];
        unsigned passes = 0;
        for (std::size_t at = begin; at < end; ++at) passes |= own[at] <= bars_[at] ? 0U : 1U;
        for (std::size_t at = begin; passes != 0 && at < end; ++at) {
          if (!(own[at] <= bars_[at])) offer(at, {low_word(first + row), own[at]});
        }
      }
    });
  }

  std::span<const Recommendation> finish(std::size_t at) {
    std::ranges::sort(heaps_[at], is_better);
    return heaps_[at];
  }

 private:
  void offer(std::size_t at, Recommendation offered) {
    if (!std::isfinite(offered.score)) {
      throw DataError("the model's score for a pair of nodes is not finite",
                      "look for a feature that is far larger than any in training");
    }
    if (!is_candidate_({sources_[at], offered.target})) return;
    std::vector<Recommendation>& heap = heaps_[at];
    if (heap.size() == count_) {
      std::ranges::pop_heap(heap, is_better);
      heap.pop_back();
    }
    heap.push_back(offered);
    std::ranges::push_heap(heap, is_better);
    if (heap.size() == count_) bars_[at] = heap.front().score;
  }

  std::span<const NodeId> sources_;
  std::size_t count_;
  LinkRanker::IsCandidate is_candidate_;
  std::vector<std::vector<Recommendation>> heaps_;  // The worst is on top.
  std::vector<float> bars_;
};

class PopularityRanker final : public LinkRanker {
 public:
  explicit PopularityRanker(const Links& links) {
    std::vector<std::uint32_t> counts(links.targets.count);
    for (const Link& link : links.train.pairs) {
      ++counts[link.target];
      if (links.undirected) ++counts[link.source];
    }
    for (NodeId target = 0; target < counts.size(); ++target)
      by_node_.push_back({target, static_cast<float>(counts[target])});
    by_score_ = by_node_;
    std::ranges::stable_sort(by_score_, std::greater(), &Recommendation::score);
  }

  std::span<const float> score(const LinkExamples& examples) override {
    scores_.clear();
    for (const NodeId target : examples.targets) scores_.push_back(by_node_[target].score);
    return scores_;
  }

  void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                 Consume consume) override {
    std::vector<Recommendation> best;
    for (const NodeId source : sources) {
      best.clear();
      for (auto each = by_score_.begin(); each != by_score_.end() && best.size() < count; ++each) {
        if (is_candidate({source, each->target})) best.push_back(*each);
      }
      consume(source, best);
    }
  }

 private:
  std::vector<Recommendation> by_node_;
  std::vector<Recommendation> by_score_;
  std::vector<float> scores_;
};

}  // namespace

VectorRanker::VectorRanker(Backend& backend, LinkDecoder& decoder, std::size_t width,
                           DeviceArray<float> sources, DeviceArray<float> targets)
    : backend_(&backend),
      decoder_(&decoder),
      width_(width),
      target_count_((targets.size() > 0 ? targets : sources).size() / width),
      source_vectors_(std::move(sources)),
      target_vectors_(std::move(targets)),
      sources_(backend),
      offsets_(backend),
      targets_(backend),
      scores_(backend) {
  decoder.prepare_targets(
      {(target_vectors_.size() > 0 ? target_vectors_ : source_vectors_).data(), target_count_, width});
}

void VectorRanker::prepare_sources(std::span<const NodeId> sources) {
  decoder_->prepare_sources({source_vectors_.data(), source_vectors_.size() / width_, width_},
                            sources_.upload(sources), sources.size());
}

std::span<const float> VectorRanker::download() {
  on_host_.reset(scores_.size());
  backend_->download(scores_.data().as<const std::byte>(), std::as_writable_bytes(std::span(on_host_)));
  return on_host_;
}

std::span<const float> VectorRanker::score(const LinkExamples& examples) {
  prepare_sources(examples.sources);
  std::vector<std::uint32_t> offsets(examples.size() + 1);
  for (std::size_t row = 0; row < offsets.size(); ++row) offsets[row] = low_word(row * examples.width);
  const SparseRows pairs = {examples.size(), examples.targets.size(), offsets_.upload(offsets),
                            targets_.upload(examples.targets)};
  decoder_->score(pairs, scores_.reset(pairs.entries));
  return download();
}

void VectorRanker::recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                             Consume consume) {
  constexpr std::size_t kMostLeaders = std::size_t{1} << 22;
  // A CPU's block of scores stays in its cache; a GPU's is worth a copy.
  const std::size_t most_targets = backend_->gpu() ? 16'384 : 1024;
  const std::size_t most_sources =
      std::clamp<std::size_t>(kMostLeaders / std::min(count, target_count_), 1, kMostSources);
  for (std::size_t done = 0; done < sources.size(); done += most_sources) {
    const std::span<const NodeId> block =
        sources.subspan(done, std::min(most_sources, sources.size() - done));
    prepare_sources(block);
    Leaders leaders(block, count, is_candidate);
    for (std::size_t first = 0; first < target_count_; first += most_targets) {
      const std::size_t targets = std::min(most_targets, target_count_ - first);
      decoder_->score_all(first, {scores_.reset(targets * block.size()), targets, block.size()});
      leaders.add(first, download());
    }
    for (std::size_t at = 0; at < block.size(); ++at) consume(block[at], leaders.finish(at));
  }
}

std::unique_ptr<LinkRanker> make_popularity_ranker(const Links& links) {
  return std::make_unique<PopularityRanker>(links);
}

}  // namespace gnntrain
