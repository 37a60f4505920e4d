// Attention's work on one number for each edge and head. Every sum over a row is a pass of its own, so that
// threads can share a hub. The heads of a node or an edge are taken four at a time.
#include <algorithm>
#include <limits>

#include "compute/cpu/ops.h"
#include "compute/cpu/segments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/edge_softmax.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

using cpu::Segments;
using cpu::Tile;

// Calls `body(tag, index, head)` for each segment and each group of heads, of the tag's size.
template <class Body>
HWY_INLINE void for_each_group(Segments segments, std::size_t heads, const Body& body) {
  constexpr hn::CappedTag<float, 4> kGroup;
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    std::size_t head = 0;
    for (; head + hn::MaxLanes(kGroup) <= heads; head += hn::MaxLanes(kGroup)) body(kGroup, index, head);
    for (; head < heads; ++head) body(hn::CappedTag<float, 1>(), index, head);
  }
}

template <class Tag, class SoftmaxOp>
HWY_INLINE hn::Vec<Tag> node_sum(Tag tag, const SoftmaxOp& op, std::size_t heads, std::size_t row,
                                 std::size_t entry, std::size_t head) {
  const auto sum =
      hn::Add(hn::LoadU(tag, op.nodes.own.address() + row * heads + head),
              hn::LoadU(tag, op.nodes.others.address() + op.sparse.columns.address()[entry] * heads + head));
  return op.nodes.edges ? hn::Add(sum, hn::LoadU(tag, op.nodes.edges.address() + entry * heads + head)) : sum;
}

// values * leaky_slope(z)
template <class Tag>
HWY_INLINE hn::Vec<Tag> leak(Tag tag, hn::Vec<Tag> z, hn::Vec<Tag> values) {
  return hn::IfThenElse(hn::Gt(z, hn::Zero(tag)), values, hn::Mul(values, hn::Set(tag, kLeak)));
}

// Leaves the scores in `shares`, and the largest of each segment in `out`.
void find_scores(const EdgeSoftmax& op, Segments segments, Tile out) {
  using Limits = std::numeric_limits<float>;
  const std::size_t heads = op.shares.cols;
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    auto largest = hn::Set(tag, Limits::lowest());
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      float* at = op.shares.row(entry).address() + head;
      auto score = op.nodes.own ? node_sum(tag, op, heads, segments.rows.first + index, entry, head)
                                : hn::LoadU(tag, at);
      if (op.nodes.own) score = leak(tag, score, score);
      if (op.sparse.weights.address()[entry] == 0) score = hn::Set(tag, -Limits::infinity());
      hn::StoreU(score, tag, at);
      largest = hn::Max(largest, score);
    }
    hn::StoreU(largest, tag, out.row(index) + head);
  });
}

// Turns scores into exp(score - largest), and sums those.
void find_powers(const EdgeSoftmax& op, const float* largest, Segments segments, Tile out) {
  constexpr float kNegligible = -60;  // Below this, products would soon be denormal, and slow.
  const std::size_t heads = op.shares.cols;
  float* const shares = op.shares.data.address();
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    const auto top = hn::LoadU(tag, largest + (segments.rows.first + index) * heads + head);
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      hn::StoreU(hn::Sub(hn::LoadU(tag, shares + entry * heads + head), top), tag,
                 shares + entry * heads + head);
    }
  });
  for (std::size_t at = segments.begin(0) * heads, end = segments.begin(segments.rows.count) * heads;
       at < end; at += kLanes) {
    const Floats x = load(shares + at, end - at);
    const FloatMask negligible = hn::Lt(x, splat(kNegligible));
    const Floats kept = hn::IfThenZeroElse(negligible, x);
    // The product with 0 keeps a NaN, for the loss to notice.
    const Floats power = hn::MulAdd(kept, splat(0), hn::Exp(kFloats, kept));
    store(hn::IfThenZeroElse(negligible, power), shares + at, end - at);
  }
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    auto sum = hn::Zero(tag);
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      sum = hn::Add(sum, hn::LoadU(tag, shares + entry * heads + head));
    }
    hn::StoreU(sum, tag, out.row(index) + head);
  });
}

void find_shares(const EdgeSoftmax& op, const float* sums, Segments segments) {
  const std::size_t heads = op.shares.cols;
  const float scale = op.scale * op.dropout.scale();
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    // A sum is at least 1, unless no entry takes part.
    const auto one = hn::Set(tag, 1);
    const auto inverse =
        hn::Div(one, hn::Max(hn::LoadU(tag, sums + (segments.rows.first + index) * heads + head), one));
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      const auto share = hn::Mul(hn::LoadU(tag, op.shares.row(entry).address() + head), inverse);
      hn::StoreU(share, tag, op.shares.row(entry).address() + head);
      hn::StoreU(hn::Mul(share, hn::Set(tag, scale)), tag, op.weights.address() + entry * heads + head);
    }
  });
}

// Multiplies the gradient by the weights, and sums it.
void weigh_gradient(const EdgeSoftmaxBackward& op, Segments segments, Tile out) {
  const std::size_t heads = op.gradient.cols;
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    auto sum = hn::Zero(tag);
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      float* at = op.gradient.row(entry).address() + head;
      const auto term =
          hn::Mul(hn::LoadU(tag, at), hn::LoadU(tag, op.weights.address() + entry * heads + head));
      hn::StoreU(term, tag, at);
      sum = hn::Add(sum, term);
    }
    hn::StoreU(sum, tag, out.row(index) + head);
  });
}

void center_gradient(const EdgeSoftmaxBackward& op, const float* sums, Segments segments) {
  const std::size_t heads = op.gradient.cols;
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    const std::size_t own_at = (segments.rows.first + index) * heads + head;
    const auto sum = hn::LoadU(tag, sums + own_at);
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      float* at = op.gradient.row(entry).address() + head;
      auto value =
          hn::NegMulAdd(hn::LoadU(tag, op.shares.address() + entry * heads + head), sum, hn::LoadU(tag, at));
      if (op.nodes.own) {
        value = leak(tag, node_sum(tag, op, heads, segments.rows.first + index, entry, head), value);
      }
      hn::StoreU(value, tag, at);
    }
  });
}

void sum_entries(const SumEntries& op, Segments segments, Tile out) {
  const std::size_t heads = op.output.cols;
  for_each_group(segments, heads, [&](auto tag, std::size_t index, std::size_t head) HWY_ATTR {
    auto sum = hn::Zero(tag);
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      sum = hn::Add(sum, hn::LoadU(tag, op.values.address() + op.edges.edge_of(entry) * heads + head));
    }
    hn::StoreU(sum, tag, out.row(index) + head);
  });
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(find_scores);
HWY_EXPORT(find_powers);
HWY_EXPORT(find_shares);
HWY_EXPORT(weigh_gradient);
HWY_EXPORT(center_gradient);
HWY_EXPORT(sum_entries);

void drop_weights(const EdgeSoftmax& op, cpu::Segments segments) {
  const std::size_t heads = op.shares.cols;
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    const std::size_t row = segments.rows.first + index;
    const std::size_t start = op.sparse.offsets.address()[row];
    const std::size_t first = (segments.begin(index) - start) * heads;
    float* weights = op.weights.address() + start * heads;
    RandomWords draw = {};
    for (std::size_t number = first; number < (segments.end(index) - start) * heads; ++number) {
      if (number == first || number % kDecisionsInDraw == 0) {
        draw = attention_draw(op.dropout.stream, op.dropout.nodes.address()[row], number);
      }
      weights[number] *=
          static_cast<float>(keeps_attention(draw[number % kDecisionsInDraw / 2], number, op.dropout.keep));
    }
  }
}

}  // namespace

void cpu::run(const EdgeSoftmax& op, Array<float>& scratch, Array<float>& row_scratch) {
  const std::size_t heads = op.shares.cols;
  const std::size_t size = op.sparse.rows * heads;
  row_scratch.reset(2 * size);
  float* const largest = row_scratch.data();
  float* const sums = largest + size;
  reduce_segments(
      op.sparse, heads,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(find_scores)
        (op, segments, out);
      },
      [&](const float* piece, float* total) {
        for (std::size_t head = 0; head < heads; ++head) total[head] = std::max(total[head], piece[head]);
      },
      [&](RowRange rows, Tile results) {
        for (std::size_t index = 0; index < rows.count; ++index) {
          std::copy_n(results.row(index), heads, largest + (rows.first + index) * heads);
        }
      },
      scratch);
  sum_segments(
      op.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(find_powers)
        (op, largest, segments, out);
      },
      {}, {DevicePtr(sums), op.sparse.rows, heads}, scratch);
  for_each_segment(op.sparse, heads, [&](Segments segments) {
    HWY_DYNAMIC_DISPATCH(find_shares)(op, sums, segments);
    if (op.dropout.active()) drop_weights(op, segments);
  });
}

void cpu::run(const EdgeSoftmaxBackward& op, Array<float>& scratch, Array<float>& row_scratch) {
  const std::size_t heads = op.gradient.cols;
  row_scratch.reset(op.sparse.rows * heads);
  sum_segments(
      op.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(weigh_gradient)
        (op, segments, out);
      },
      {}, {DevicePtr(row_scratch.data()), op.sparse.rows, heads}, scratch);
  for_each_segment(op.sparse, heads, [&](Segments segments) {
    HWY_DYNAMIC_DISPATCH(center_gradient)(op, row_scratch.data(), segments);
  });
}

void cpu::run(const SumEntries& op, Array<float>& scratch) {
  sum_segments(
      op.edges.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(sum_entries)
        (op, segments, out);
      },
      {}, op.output, scratch);
}

}  // namespace gnntrain
#endif
