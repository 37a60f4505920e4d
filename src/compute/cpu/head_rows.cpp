// Attention's work on the rows that edges lead to. They lie anywhere in memory, so each entry asks for the
// row of one some way ahead.
#include <hwy/cache_control.h>

#include <algorithm>

#include "compute/cpu/ops.h"
#include "compute/cpu/segments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/head_rows.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

using cpu::kLineFloats;
using cpu::Segments;
using cpu::Tile;

// The rows of a table that a sparse matrix's entries name.
class NamedRows {
 public:
  NamedRows(const SparseRows& sparse, ConstMatrix table)
      : columns_(sparse.columns.address()),
        last_(sparse.entries - 1),
        table_(table.data.address()),
        cols_(table.cols),
        ahead_(std::clamp<std::size_t>(kFloatsAhead / cols_, 2, 16)) {}

  const float* at(std::size_t entry) const { return table_ + columns_[entry] * cols_; }

  HWY_INLINE void fetch_ahead(std::size_t entry, std::size_t first, std::size_t count) const {
    const float* values = at(std::min(entry + ahead_, last_)) + first;
    for (std::size_t col = 0; col < count; col += kLineFloats) __builtin_prefetch(values + col);
  }

 private:
  static constexpr std::size_t kFloatsAhead = 2048;

  const std::uint32_t* columns_;
  std::size_t last_;
  const float* table_;
  std::size_t cols_;
  std::size_t ahead_;
};

// One head's part of an output row, or the one part that some heads share.
struct PartSum {
  NamedRows rows;
  const std::uint32_t* order;
  const float* weights;
  std::size_t heads;
  std::size_t input_step;
  bool streams;  // The output goes past the caches.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t first_head = 0;
  std::size_t end_head = 0;
  float* out = nullptr;
};

// The last of the vectors has `last_count` values.
template <std::size_t Vectors>
HWY_INLINE void sum_stretch(const PartSum& part, std::size_t first, std::size_t last_count = kLanes) {
  Floats sums[Vectors];
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < Vectors; ++v) sums[v] = splat(0);
  for (std::size_t head = part.first_head; head < part.end_head; ++head) {
    const std::size_t col = head * part.input_step + first;
    // Heads that share the input take turns to fetch it.
    const bool fetches = part.input_step > 0 || head == first / (Vectors * kLanes) * 2 % part.heads;
    for (std::size_t entry = part.begin; entry < part.end; ++entry) {
      if (fetches) part.rows.fetch_ahead(entry, col, Vectors * kLanes);
      const std::size_t edge = part.order != nullptr ? part.order[entry] : entry;
      const Floats weight = splat(part.weights[edge * part.heads + head]);
      const float* values = part.rows.at(entry) + col;
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] =
            hn::MulAdd(weight, load(values + v * kLanes, v + 1 < Vectors ? kLanes : last_count), sums[v]);
      }
    }
  }
  HWY_UNROLL(8)
  for (std::size_t v = 0; v < Vectors; ++v) {
    float* to = part.out + first + v * kLanes;
    part.streams ? hn::Stream(sums[v], kFloats, to)
                 : store(sums[v], to, v + 1 < Vectors ? kLanes : last_count);
  }
}

HWY_INLINE void sum_part(const PartSum& part, std::size_t width) {
  std::size_t first = 0;
  for (; first + 8 * kLanes <= width; first += 8 * kLanes) sum_stretch<8>(part, first);
  for (; first + 4 * kLanes <= width; first += 4 * kLanes) sum_stretch<4>(part, first);
  for (; first + 2 * kLanes <= width; first += 2 * kLanes) sum_stretch<2>(part, first);
  for (; first < width; first += kLanes) sum_stretch<1>(part, first, width - first);
}

// An output that no cache could hold need not be read before it is written.
bool should_stream(const HeadAggregate& op) {
  constexpr std::size_t kCachedFloats = std::size_t{1} << 22;
  return op.output.size() > kCachedFloats && op.epilogue.changes_nothing() &&
         op.shape.width % kLineFloats == 0 &&
         reinterpret_cast<std::uintptr_t>(op.output.data.address()) % kCacheLine == 0;
}

void sum_heads(const HeadAggregate& op, Segments segments, Tile out) {
  const auto [heads, width] = op.shape;
  const std::size_t parts = op.output.cols / width;
  PartSum part = {NamedRows(op.edges.sparse, op.input), op.edges.order.address(), op.weights.address(), heads,
                  op.shape.step(op.input.cols),         should_stream(op)};
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    part.begin = segments.begin(index);
    part.end = segments.end(index);
    for (part.first_head = 0; part.first_head < parts; ++part.first_head) {
      part.end_head = parts > 1 ? part.first_head + 1 : heads;
      part.out = out.row(index) + part.first_head * width;
      sum_part(part, width);
    }
  }
  if (part.streams) hwy::FlushStream();
}

// Sets `op.output` to `find(head, own, other)` for each entry, from the head's parts of the two rows.
template <class EdgeOp, class Find>
HWY_INLINE void find_for_entries(const EdgeOp& op, Segments segments, const Find& find) {
  const NamedRows others(op.sparse, op.others);
  const std::size_t heads = op.shape.heads;
  const std::size_t own_step = op.shape.step(op.own.cols);
  const std::size_t other_step = op.shape.step(op.others.cols);
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    const float* own = op.own.row(segments.rows.first + index).address();
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      others.fetch_ahead(entry, 0, op.others.cols);
      const float* other = others.at(entry);
      for (std::size_t head = 0; head < heads; ++head) {
        op.output.address()[entry * heads + head] =
            find(head, own + head * own_step, other + head * other_step);
      }
    }
  }
}

void find_dots(const EdgeDots& op, Segments segments) {
  const std::size_t width = op.shape.width;
  find_for_entries(op, segments, [&](std::size_t, const float* own, const float* other) HWY_ATTR {
    return sum_columns(width, [&](std::size_t col, std::size_t count, Floats sums) HWY_ATTR {
      return hn::MulAdd(load(own + col, count), load(other + col, count), sums);
    });
  });
}

HWY_INLINE Floats leaky_slopes(Floats z) {
  return hn::IfThenElse(hn::Gt(z, splat(0)), splat(1), splat(kLeak));
}

void find_pair_scores(const PairScores& op, Segments segments) {
  const std::size_t width = op.shape.width;
  find_for_entries(op, segments, [&](std::size_t head, const float* own, const float* other) HWY_ATTR {
    const float* vector = op.vector.address() + head * width;
    return sum_columns(width, [&](std::size_t col, std::size_t count, Floats sums) HWY_ATTR {
      const Floats z = hn::Add(load(own + col, count), load(other + col, count));
      return hn::MulAdd(hn::Max(z, hn::Mul(z, splat(kLeak))), load(vector + col, count), sums);
    });
  });
}

void sum_pair_gradients(const PairScoresBackward& op, Segments segments, Tile out) {
  const NamedRows others(op.edges.sparse, op.others);
  const auto [heads, width] = op.shape;
  const std::uint32_t* order = op.edges.order.address();
  const bool for_vector = op.for_vector;
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    const float* own = op.own.row(segments.rows.first + index).address();
    for (std::size_t head = 0; head < heads; ++head) {
      for (std::size_t col = head * width, last = col + width; col < last; col += kLanes) {
        const std::size_t count = last - col;
        const Floats own_values = load(own + col, count);
        Floats sums = splat(0);
        for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
          others.fetch_ahead(entry, col, 1);
          const std::size_t edge = order != nullptr ? order[entry] : entry;
          const Floats z = hn::Add(own_values, load(others.at(entry) + col, count));
          const Floats factors = for_vector ? hn::Mul(z, leaky_slopes(z)) : leaky_slopes(z);
          sums = hn::MulAdd(splat(op.gradient.address()[edge * heads + head]), factors, sums);
        }
        store(for_vector ? sums : hn::Mul(sums, load(op.vector.address() + col, count)), out.row(index) + col,
              count);
      }
    }
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(sum_heads);
HWY_EXPORT(find_dots);
HWY_EXPORT(find_pair_scores);
HWY_EXPORT(sum_pair_gradients);

}  // namespace

void cpu::run(const HeadAggregate& op, Array<float>& scratch) {
  sum_segments(
      op.edges.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(sum_heads)
        (op, segments, out);
      },
      op.epilogue, op.output, scratch);
}

void cpu::run(const EdgeDots& op) {
  for_each_segment(op.sparse, op.shape.heads * op.shape.width, [&](Segments segments) {
    HWY_DYNAMIC_DISPATCH(find_dots)(op, segments);
  });
}

void cpu::run(const PairScores& op) {
  for_each_segment(op.sparse, op.own.cols, [&](Segments segments) {
    HWY_DYNAMIC_DISPATCH(find_pair_scores)(op, segments);
  });
}

void cpu::run(const PairScoresBackward& op, Array<float>& scratch) {
  sum_segments(
      op.edges.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(sum_pair_gradients)
        (op, segments, out);
      },
      {.addend = op.output.slice(0, op.rows_to_add)}, op.output, scratch);
}

}  // namespace gnntrain
#endif
