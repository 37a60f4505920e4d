#include "graph/in_edges.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kChunkEdges = std::size_t{1} << 13;  // Both ends stay in the second-level cache.
constexpr std::size_t kMostStripes = 128;
constexpr std::size_t kBucketEdges = std::size_t{1} << 15;
constexpr std::size_t kMostBuckets = 2048;  // Unless a row's number within its bucket would pass 16 bits.
constexpr std::size_t kRowsInTask = 2048;
constexpr unsigned kDigitBits = 11;

using Ids = std::span<const NodeId>;

// A stripe is the run of edges that one task reads.
std::size_t stripe_length(const EdgeSource& edges) {
  return std::max(4 * kChunkEdges, divide_up(edges.size(), kMostStripes));
}

// Calls `visit(first, sources, targets)` on the chunks of [begin, end) until it returns false.
template <class Visit>
void read_chunks(const EdgeSource& edges, std::size_t begin, std::size_t end, const Visit& visit) {
  Array<NodeId> sources(kChunkEdges);
  Array<NodeId> targets(kChunkEdges);
  for (std::size_t first = begin; first < end; first += kChunkEdges) {
    const std::size_t count = std::min(kChunkEdges, end - first);
    edges.read(first, {sources.data(), count}, {targets.data(), count});
    if (!visit(first, Ids(sources.data(), count), Ids(targets.data(), count))) return;
  }
}

constexpr std::uint64_t joined(NodeId high, NodeId low) { return std::uint64_t{high} << 32 | low; }

// Adds a hash of each pair, or takes it away if the pair descends, so that the total over a symmetric
// list is zero, and that of any other list is zero once in 2^64. The hash is SplitMix64's finaliser.
std::uint64_t asymmetry(Ids sources, Ids targets) {
  std::uint64_t total = 0;
  for (std::size_t edge = 0; edge < sources.size(); ++edge) {
    const NodeId source = sources[edge];
    const NodeId target = targets[edge];
    const NodeId lower = std::min(source, target);
    std::uint64_t hash = joined(lower, source ^ target ^ lower);
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EB;
    const int sign = static_cast<int>(source < target) - static_cast<int>(target < source);
    total += (hash ^ hash >> 31) * static_cast<std::uint64_t>(sign);
  }
  return total;
}

template <class Visit>
void for_each_row(InEdges& rows, const Visit& visit) {
  parallel_ranges(rows.offsets.size() - 1, kRowsInTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      visit(row, rows.sources.data() + rows.offsets[row], rows.sources.data() + rows.offsets[row + 1]);
    }
  });
}

// Copies a list on the guess that one of its ends ascends, and gives up as soon as it does not.
class OrderedCopy {
 public:
  enum class By { target, source };

  OrderedCopy(const EdgeSource& edges, std::size_t row_count, By by)
      : edges_(edges),
        by_(by),
        must_be_symmetric_(by == By::source || edges.undirected()),
        rows_{Array<EdgeOffset>(row_count + 1), Array<NodeId>(edges.size())} {}

  std::optional<InEdges> run() {
    parallel_ranges(edges_.size(), stripe_length(edges_),
                    [&](std::size_t begin, std::size_t end) { copy_stripe(begin, end); });
    if (unordered_ || asymmetry_ != 0) return std::nullopt;
    if (rough_rows_) {
      for_each_row(rows_, [](std::size_t, NodeId* begin, NodeId* end) { std::sort(begin, end); });
      if (edges_.undirected()) merge_repeats(rows_);
    }
    return std::move(rows_);
  }

 private:
  // The edge before the stripe is read too, which joins the stripes' checks into one.
  void copy_stripe(std::size_t begin, std::size_t end) {
    if (unordered_) return;
    std::pair<NodeId, NodeId> last = {0, 0};  // A row and an entry.
    if (begin > 0) edges_.read(begin - 1, {&last.second, 1}, {&last.first, 1});
    if (by_ == By::source) std::swap(last.first, last.second);
    read_chunks(edges_, begin, end, [&](std::size_t first, Ids sources, Ids targets) {
      if (must_be_symmetric_) asymmetry_ += asymmetry(sources, targets);
      if (by_ == By::source) std::swap(sources, targets);
      copy_chunk(first, targets, sources, last);
      last = {targets.back(), sources.back()};
      return !unordered_;
    });
    if (end == edges_.size() && !unordered_) start_rows(last.first, rows_.offsets.size() - 1, end);
  }

  void copy_chunk(std::size_t first, Ids rows, Ids entries, std::pair<NodeId, NodeId> last) {
    auto descents = static_cast<unsigned>(rows[0] < last.first);
    auto rough = static_cast<unsigned>(first > 0 && rows[0] == last.first && entries[0] <= last.second);
    for (std::size_t edge = 1; edge < rows.size(); ++edge) {
      descents |= static_cast<unsigned>(rows[edge] < rows[edge - 1]);
      rough |= static_cast<unsigned>(rows[edge] == rows[edge - 1]) &
               static_cast<unsigned>(entries[edge] <= entries[edge - 1]);
    }
    if (rough != 0) rough_rows_ = true;
    if (descents != 0) {
      unordered_ = true;
      return;
    }
    std::copy(entries.begin(), entries.end(), rows_.sources.data() + first);
    NodeId row = last.first;
    for (auto edge = rows.begin(); row != rows.back(); row = *edge) {
      edge = std::find_if(edge, rows.end(), [&](NodeId other) { return other != row; });
      start_rows(row, *edge, first + static_cast<std::size_t>(edge - rows.begin()));
    }
  }

  // Atomic, because the stripes of a list that proves unordered can meet in one row.
  void start_rows(std::size_t after, std::size_t through, EdgeOffset offset) {
    for (std::size_t row = after + 1; row <= through; ++row) {
      std::atomic_ref(rows_.offsets[row]).store(offset, std::memory_order_relaxed);
    }
  }

  const EdgeSource& edges_;
  By by_;
  bool must_be_symmetric_;
  InEdges rows_;
  std::atomic<bool> unordered_ = false;
  std::atomic<bool> rough_rows_ = false;  // Some row is out of order or has a repeat.
  std::atomic<std::uint64_t> asymmetry_ = 0;
};

// A stable counting sort: calls `place(position, key)` for each key, and leaves in `ends` where each
// digit's run ends.
template <class Digit, class Place>
void counting_sort(const Array<std::uint64_t>& keys, std::span<EdgeOffset> ends, const Digit& digit,
                   const Place& place) {
  std::fill(ends.begin(), ends.end(), 0);
  for (const std::uint64_t key : keys) ++ends[digit(key)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), EdgeOffset{0});
  for (const std::uint64_t key : keys) place(ends[digit(key)]++, key);
}

class BucketSort {
 public:
  BucketSort(const EdgeSource& edges, std::size_t source_count, std::size_t row_count)
      : edges_(edges),
        source_bits_(static_cast<unsigned>(std::bit_width(source_count))),
        row_count_(row_count),
        shift_(bucket_shift(edges.size(), row_count)),
        buckets_(divide_up(row_count, std::size_t{1} << shift_)),
        stripe_(stripe_length(edges)),
        stripes_(divide_up(edges.size(), stripe_)) {}

  InEdges run() {
    count();
    rows_ = {Array<EdgeOffset>(row_count_ + 1), Array<NodeId>(bucket_starts_.back())};
    local_rows_ = Array<std::uint16_t>(bucket_starts_.back());
    parallel_ranges(edges_.size(), stripe_, [&](std::size_t begin, std::size_t end) { spread(begin, end); });
    parallel_ranges(buckets_, divide_up(buckets_, kMostStripes), [&](std::size_t begin, std::size_t end) {
      Array<std::uint64_t> keys;
      Array<std::uint64_t> spare;
      for (std::size_t bucket = begin; bucket < end; ++bucket) sort_bucket(bucket, keys, spare);
    });
    local_rows_ = {};
    if (edges_.undirected()) merge_repeats(rows_);
    return std::move(rows_);
  }

 private:
  static unsigned bucket_shift(std::size_t edge_count, std::size_t row_count) {
    const std::size_t buckets = std::clamp<std::size_t>(edge_count / kBucketEdges, 1, kMostBuckets);
    return std::min(16U, static_cast<unsigned>(std::bit_width(row_count / buckets)));
  }

  // Finds where each stripe's share of each bucket starts, and whether reverse edges are missing.
  void count() {
    cursors_ = Array<EdgeOffset>(stripes_ * buckets_);
    Array<EdgeOffset> reversed(cursors_.size());
    std::atomic<std::uint64_t> total = 0;
    parallel_ranges(edges_.size(), stripe_, [&](std::size_t begin, std::size_t end) {
      const std::size_t base = begin / stripe_ * buckets_;
      read_chunks(edges_, begin, end, [&](std::size_t, Ids sources, Ids targets) {
        for (const NodeId target : targets) ++cursors_[base + (target >> shift_)];
        if (!edges_.undirected()) return true;
        for (const NodeId source : sources) ++reversed[base + (source >> shift_)];
        total += asymmetry(sources, targets);
        return true;
      });
    });
    add_reverse_ = total != 0;
    bucket_starts_.assign(1, 0);
    for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
      EdgeOffset next = bucket_starts_.back();
      for (std::size_t cell = bucket; cell < cursors_.size(); cell += buckets_) {
        next += std::exchange(cursors_[cell], next) + (add_reverse_ ? reversed[cell] : 0);
      }
      bucket_starts_.push_back(next);
    }
  }

  void spread(std::size_t begin, std::size_t end) {
    EdgeOffset* cursors = cursors_.data() + begin / stripe_ * buckets_;
    const auto add = [&, shift = shift_, size = rows_.sources.size()](Ids sources, Ids targets) {
      for (std::size_t edge = 0; edge < sources.size(); ++edge) {
        const EdgeOffset position = cursors[targets[edge] >> shift]++;
        if (position >= size) throw DataError("the edges changed while they were being read", "run again");
        rows_.sources[position] = sources[edge];
        local_rows_[position] = static_cast<std::uint16_t>(targets[edge] & ((1U << shift) - 1));
      }
    };
    read_chunks(edges_, begin, end, [&](std::size_t, Ids from, Ids to) {
      add(from, to);
      if (add_reverse_) add(to, from);
      return true;
    });
  }

  // A radix sort, least significant digit first: the source's digits, then the row.
  void sort_bucket(std::size_t bucket, Array<std::uint64_t>& keys, Array<std::uint64_t>& spare) {
    const EdgeOffset start = bucket_starts_[bucket];
    const std::span sources(rows_.sources.data() + start, bucket_starts_[bucket + 1] - start);
    keys.reset(sources.size());
    for (std::size_t edge = 0; edge < sources.size(); ++edge) {
      keys[edge] = joined(local_rows_[start + edge], sources[edge]);
    }
    if (!std::is_sorted(sources.begin(), sources.end())) sort_by_source(keys, spare);
    const std::size_t first_row = bucket << shift_;
    const std::span ends(&rows_.offsets[first_row + 1],
                         std::min(std::size_t{1} << shift_, row_count_ - first_row));
    counting_sort(
        keys, ends, [](std::uint64_t key) { return key >> 32; },
        [&](EdgeOffset position, std::uint64_t key) { sources[position] = static_cast<NodeId>(key); });
    for (EdgeOffset& end : ends) end += start;
  }

  void sort_by_source(Array<std::uint64_t>& keys, Array<std::uint64_t>& spare) const {
    std::vector<EdgeOffset> ends(std::size_t{1} << kDigitBits);
    spare.reset(keys.size());
    for (unsigned bit = 0; bit < source_bits_; bit += kDigitBits) {
      counting_sort(
          keys, ends,
          [&](std::uint64_t key) { return static_cast<NodeId>(key) >> bit & ((1U << kDigitBits) - 1); },
          [&](EdgeOffset position, std::uint64_t key) { spare[position] = key; });
      std::swap(keys, spare);
    }
  }

  const EdgeSource& edges_;
  unsigned source_bits_;
  std::size_t row_count_;
  unsigned shift_;  // A bucket holds 2^shift rows.
  std::size_t buckets_;
  std::size_t stripe_;
  std::size_t stripes_;
  bool add_reverse_ = false;
  Array<EdgeOffset> cursors_;  // [stripe, bucket]
  std::vector<EdgeOffset> bucket_starts_;
  InEdges rows_;
  Array<std::uint16_t> local_rows_;  // For each of `rows_.sources`, until its bucket is sorted.
};

}  // namespace

void merge_repeats(InEdges& rows) {
  Array<EdgeOffset> offsets(rows.offsets.size());
  for_each_row(rows, [&](std::size_t row, NodeId* begin, NodeId* end) {
    offsets[row + 1] = static_cast<EdgeOffset>(std::unique(begin, end) - begin);
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (offsets[offsets.size() - 1] == rows.sources.size()) return;
  Array<NodeId> sources(offsets[offsets.size() - 1]);
  for_each_row(rows, [&](std::size_t row, const NodeId* begin, const NodeId*) {
    std::copy_n(begin, offsets[row + 1] - offsets[row], sources.data() + offsets[row]);
  });
  rows = {std::move(offsets), std::move(sources)};
}

InEdges sort_in_edges(const EdgeSource& edges, std::size_t source_count, std::size_t target_count) {
  if (auto rows = OrderedCopy(edges, target_count, OrderedCopy::By::target).run()) return std::move(*rows);
  if (source_count == target_count) {
    if (auto rows = OrderedCopy(edges, target_count, OrderedCopy::By::source).run()) return std::move(*rows);
  }
  return BucketSort(edges, source_count, target_count).run();
}

}  // namespace gnntrain
