#include "task/links/link_ranker.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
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

// A task's part of a row of scores. Rows lie too far apart for the CPU to foresee them, and a GPU's are in no
// cache.
std::span<const float> part_of_row(std::span<const float> scores, std::size_t width, std::size_t row,
                                   std::size_t begin, std::size_t end) {
  constexpr std::size_t kRowsAhead = 16;
  const std::size_t ahead = std::min((row + kRowsAhead) * width, scores.size() - width);
  for (std::size_t at = begin; at < end; at += kCacheLine / sizeof(float))
    __builtin_prefetch(&scores[ahead + at]);
  return scores.subspan(row * width + begin, end - begin);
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

  // The scores of one target, for the sources from `first` on. Few pass a source's bar, so they are first
  // only compared.
  void offer_to_each(NodeId target, std::size_t first, std::span<const float> scores) {
    const float* bars = &bars_[first];
    unsigned passes = 0;
    for (std::size_t at = 0; at < scores.size(); ++at) passes |= scores[at] < bars[at] ? 0U : 1U;
    for (std::size_t at = 0; passes != 0 && at < scores.size(); ++at) offer(first + at, {target, scores[at]});
  }

  // Returns false if it is no better than those that the source has.
  bool offer(std::size_t at, Recommendation offered) {
    std::vector<Recommendation>& heap = heaps_[at];
    if (offered.score < bars_[at]) return false;
    if (!std::isfinite(offered.score)) {
      throw DataError("the model's score for a pair of nodes is not finite",
                      "look for a feature that is far larger than any in training");
    }
    if (heap.size() == count_ && !is_better(offered, heap.front())) return false;
    if (!is_candidate_({sources_[at], offered.target})) return true;
    if (heap.size() == count_) {
      std::ranges::pop_heap(heap, is_better);
      heap.pop_back();
    }
    heap.push_back(offered);
    std::ranges::push_heap(heap, is_better);
    if (heap.size() == count_) bars_[at] = heap.front().score;
    return true;
  }

  std::span<const Recommendation> finish(std::size_t at) {
    std::ranges::sort(heaps_[at], is_better);
    return heaps_[at];
  }

 private:
  std::span<const NodeId> sources_;
  std::size_t count_;
  LinkRanker::IsCandidate is_candidate_;
  std::vector<std::vector<Recommendation>> heaps_;  // The worst is on top.
  std::vector<float> bars_;
};

// How many sources are ranked at once, if each keeps so many recommendations.
std::size_t block_size(std::size_t kept) {
  constexpr std::size_t kMostLeaders = std::size_t{1} << 22;
  return std::clamp<std::size_t>(kMostLeaders / kept, 1, kMostSources);
}

// The bonuses of a block of sources, sorted by the block of targets that they lie in. The size of
// those is a power of two.
class Bonuses {
 public:
  Bonuses(Counter& counter, std::size_t targets_in_block)
      : counter_(counter), block_bits_(std::countr_zero(targets_in_block)), of_sources_(kMostSources) {}

  void count(std::span<const NodeId> sources) {
    counter_.walk_from(sources, [&](std::size_t index, const Walk& walk) {
      const std::span<const NodeId> reached = walk.reached();
      auto& [starts, bonuses] = of_sources_[index];
      starts.assign(block_of(counter_.own_scores().size()) + 3, 0);
      for (const NodeId target : reached) ++starts[block_of(target) + 2];
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      bonuses.reset(reached.size());
      offsets_[index] = walk.offset();
      for (std::size_t at = 0; at < reached.size(); ++at)
        bonuses[starts[block_of(reached[at]) + 1]++] = {reached[at], walk.bonuses()[at]};
    });
  }

  // `scores` has a row for each target from `first` on, of which the sources from `begin` to `end` are
  // offered.
  void offer(std::size_t first, std::span<const float> scores, std::size_t width, std::size_t begin,
             std::size_t end, std::span<const float> shares, std::span<Leaders> leaders) const {
    thread_local std::vector<std::array<float, kSourcesInTask>> tile;
    tile.assign(scores.size() / width, {});
    for (std::size_t at = begin; at < end; ++at) {
      const auto& [starts, bonuses] = of_sources_[at];
      for (std::size_t entry = starts[block_of(first)]; entry < starts[block_of(first) + 1]; ++entry)
        tile[bonuses[entry].target - first][at - begin] = bonuses[entry].score;
    }
    for (std::size_t row = 0; row < tile.size(); ++row) {
      const float own = counter_.own_scores()[first + row];
      const std::span<const float> of_vectors = part_of_row(scores, width, row, begin, end);
      for (std::size_t variant = 0; variant < shares.size(); ++variant) {
        std::array<float, kSourcesInTask> blended;
        for (std::size_t at = 0; at < end - begin; ++at)
          blended[at] = own + tile[row][at] + offsets_[begin + at] + shares[variant] * of_vectors[at];
        leaders[variant].offer_to_each(low_word(first + row), begin, {blended.data(), end - begin});
      }
    }
  }

 private:
  struct OfSource {
    std::vector<std::uint32_t> starts;
    Array<Recommendation> bonuses;
  };

  std::size_t block_of(std::size_t target) const { return target >> block_bits_; }

  Counter& counter_;
  int block_bits_;
  std::vector<OfSource> of_sources_;
  std::array<float, kMostSources> offsets_ = {};
};

}  // namespace

CountRanker::CountRanker(Counter& counter) : counter_(&counter), by_own_score_(counter.own_scores().size()) {
  std::iota(by_own_score_.begin(), by_own_score_.end(), 0);
  std::ranges::stable_sort(by_own_score_, std::greater(),
                           [&](NodeId target) { return counter.own_scores()[target]; });
}

void CountRanker::recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                            Consume consume) {
  const std::span<const float> own = counter_->own_scores();
  const std::size_t most_sources = block_size(std::min(count, own.size()));
  for (std::size_t done = 0; done < sources.size(); done += most_sources) {
    const std::span<const NodeId> block =
        sources.subspan(done, std::min(most_sources, sources.size() - done));
    Leaders leaders(block, count, is_candidate);
    counter_->walk_from(block, [&](std::size_t at, const Walk& walk) {
      const std::span<const NodeId> reached = walk.reached();
      for (std::size_t place = 0; place < reached.size(); ++place)
        leaders.offer(at, {reached[place], own[reached[place]] + walk.bonuses()[place] + walk.offset()});
      for (const NodeId target : by_own_score_) {
        if (!walk.reaches(target) && !leaders.offer(at, {target, own[target] + walk.offset()})) break;
      }
    });
    for (std::size_t at = 0; at < block.size(); ++at) consume(0, block[at], leaders.finish(at));
  }
}

VectorRanker::VectorRanker(Backend& backend, LinkDecoder& decoder, std::size_t width,
                           DeviceArray<float> sources, DeviceArray<float> targets, Blend blend)
    : backend_(&backend),
      decoder_(&decoder),
      width_(width),
      target_count_((targets.size() > 0 ? targets : sources).size() / width),
      source_vectors_(std::move(sources)),
      target_vectors_(std::move(targets)),
      sources_(backend),
      offsets_(backend),
      targets_(backend),
      scores_(backend),
      blend_(std::move(blend)) {
  decoder.prepare_targets(
      {(target_vectors_.size() > 0 ? target_vectors_ : source_vectors_).data(), target_count_, width});
}

void VectorRanker::prepare_sources(std::span<const NodeId> sources) {
  decoder_->prepare_sources({source_vectors_.data(), source_vectors_.size() / width_, width_},
                            sources_.upload(sources), sources.size());
}

std::span<const float> VectorRanker::score(const LinkExamples& examples) {
  prepare_sources(examples.sources);
  std::vector<std::uint32_t> offsets(examples.size() + 1);
  for (std::size_t row = 0; row < offsets.size(); ++row) offsets[row] = low_word(row * examples.width);
  const SparseRows pairs = {examples.size(), examples.targets.size(), offsets_.upload(offsets),
                            targets_.upload(examples.targets)};
  decoder_->score(pairs, scores_.reset(pairs.entries));
  if (blend_.counter == nullptr) return blended_ = scores_.download();
  const std::span<const float> of_vectors = scores_.look();
  const std::vector<float> counted = blend_.counter->score(examples);
  blended_.clear();
  for (const float share : blend_.shares) {
    for (std::size_t at = 0; at < counted.size(); ++at)
      blended_.push_back(counted[at] + share * of_vectors[at]);
  }
  return blended_;
}

void VectorRanker::recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                             Consume consume) {
  // A CPU's block of scores stays in its cache; a GPU's is worth a copy.
  const std::size_t most_targets = backend_->gpu() ? 16'384 : 1024;
  const std::size_t most_sources = block_size(variants() * std::min(count, target_count_));
  std::optional<Bonuses> bonuses;
  if (blend_.counter != nullptr) bonuses.emplace(*blend_.counter, most_targets);
  for (std::size_t done = 0; done < sources.size(); done += most_sources) {
    const std::span<const NodeId> block =
        sources.subspan(done, std::min(most_sources, sources.size() - done));
    prepare_sources(block);
    if (bonuses) bonuses->count(block);
    std::vector<Leaders> leaders(variants(), {block, count, is_candidate});
    for (std::size_t first = 0; first < target_count_; first += most_targets) {
      const std::size_t targets = std::min(most_targets, target_count_ - first);
      decoder_->score_all(first, {scores_.reset(targets * block.size()), targets, block.size()});
      const std::span<const float> scores = scores_.look();
      parallel_ranges(block.size(), kSourcesInTask, [&](std::size_t begin, std::size_t end) {
        if (bonuses) return bonuses->offer(first, scores, block.size(), begin, end, blend_.shares, leaders);
        for (std::size_t row = 0; row < targets; ++row)
          leaders[0].offer_to_each(low_word(first + row), begin,
                                   part_of_row(scores, block.size(), row, begin, end));
      });
    }
    for (std::size_t at = 0; at < block.size(); ++at) {
      for (std::size_t variant = 0; variant < variants(); ++variant)
        consume(variant, block[at], leaders[variant].finish(at));
    }
  }
}

}  // namespace gnntrain
