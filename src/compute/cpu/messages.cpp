// Messages with edge features. A stretch of a message lives in registers from its terms to its use.
#include <algorithm>

#include "base/parallel.h"
#include "compute/cpu/ops.h"
#include "compute/cpu/segments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/messages.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

using cpu::kLineFloats;
using cpu::Segments;
using cpu::Tile;

constexpr std::size_t kWidest = std::min<std::size_t>(kWordBits / kLanes, 8);
constexpr std::size_t kEntriesAhead = 8;

// Some vectors of a row's columns, within one word of its gate. Only a single vector may be cut short.
template <std::size_t Vectors>
struct Stretch {
  Floats at[Vectors];
  std::size_t first = 0;
  std::size_t count = kLanes;

  template <class Visit>
  static HWY_INLINE void each(const Visit& visit) {
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < Vectors; ++v) visit(v);
  }

  HWY_INLINE Floats part_of(const float* row, std::size_t v) const {
    return load(row + first + v * kLanes, Vectors > 1 ? kLanes : count);
  }
  HWY_INLINE void clear() {
    each([&](std::size_t v) HWY_ATTR { at[v] = splat(0); });
  }
  HWY_INLINE void read(const float* row) {
    each([&](std::size_t v) HWY_ATTR { at[v] = part_of(row, v); });
  }
  HWY_INLINE void write(float* row) const {
    each([&](std::size_t v)
             HWY_ATTR { store(at[v], row + first + v * kLanes, Vectors > 1 ? kLanes : count); });
  }
  HWY_INLINE void add(const float* row) {
    each([&](std::size_t v) HWY_ATTR { at[v] = hn::Add(at[v], part_of(row, v)); });
  }
  HWY_INLINE void add(float factor, const float* row) {
    each([&](std::size_t v) HWY_ATTR { at[v] = hn::MulAdd(splat(factor), part_of(row, v), at[v]); });
  }
  HWY_INLINE void fetch(const float* row) const {
    for (std::size_t col = 0; col < Vectors * kLanes; col += kLineFloats)
      __builtin_prefetch(row + first + col);
  }
};

// Calls `visit(stretch)`, with its values not set, for each stretch of `cols` columns in order.
template <class Visit>
HWY_INLINE void for_each_stretch(std::size_t cols, const Visit& visit) {
  std::size_t first = 0;
  const auto take = [&]<std::size_t Vectors>(Stretch<Vectors> stretch) HWY_ATTR {
    for (; Vectors > 1 ? first + Vectors * kLanes <= cols : first < cols; first += Vectors * kLanes) {
      stretch.first = first;
      stretch.count = cols - first;
      visit(stretch);
    }
  };
  take(Stretch<kWidest>());
  take(Stretch<kWidest / 2>());
  take(Stretch<1>());
}

// Gives each column the factor of its head.
class Factors {
 public:
  Factors(HeadShape shape, DevicePtr<const float> factors)
      : heads_(shape.heads), factors_(factors.address()) {
    if (heads_ == 1) return;
    thread_local Array<std::int32_t> storage;
    storage.reset(round_up(shape.columns(), kLanes));
    for (std::size_t col = 0; col < storage.size(); ++col)
      storage[col] = static_cast<std::int32_t>(std::min(col / shape.width, heads_ - 1));
    head_of_ = storage.data();
  }

  const float* of(std::size_t entry) const { return factors_ + entry * heads_; }

  // Calls `visit(v, factors)` for each vector of the stretch.
  template <std::size_t Vectors, class Visit>
  HWY_INLINE void spread(const Stretch<Vectors>& stretch, std::size_t entry, const Visit& visit) const {
    if (heads_ == 1) {
      const Floats factor = splat(factors_[entry]);
      return stretch.each([&](std::size_t v) HWY_ATTR { visit(v, factor); });
    }
    stretch.each([&](std::size_t v) HWY_ATTR {
      const auto heads = hn::LoadU(hn::RebindToSigned<FloatTag>(), head_of_ + stretch.first + v * kLanes);
      visit(v, hn::GatherIndex(kFloats, of(entry), heads));
    });
  }

 private:
  std::size_t heads_;
  const float* factors_;
  const std::int32_t* head_of_ = nullptr;
};

// Sets `z` to a stretch of the entry's message. The stretches of an entry must come in order.
template <std::size_t Vectors>
HWY_INLINE void find_message(const Messages& op, std::size_t row, std::size_t entry, Stretch<Vectors>& z) {
  const std::size_t cols = op.others.cols;
  const std::uint32_t* sources = op.sparse.columns.address();
  const auto& [dense, bags] = op.features;
  const float* weight = op.weight.address();
  z.fetch(op.others.row(sources[std::min(entry + kEntriesAhead, op.sparse.entries - 1)]).address());
  z.read(op.others.row(sources[entry]).address());
  if (op.own) z.add(op.own.address() + row * cols);
  if (op.bias) z.add(op.bias.address());
  const float* numbers = dense.row(entry).address();
  for (std::size_t feature = 0; feature < dense.cols; ++feature, weight += cols)
    z.add(numbers[feature], weight);
  if (bags.rows > 0) {
    for (std::size_t at = bags.offsets.address()[entry], end = bags.offsets.address()[entry + 1]; at < end;
         ++at)
      z.add(bags.weights.address()[at], weight + bags.columns.address()[at] * cols);
  }
  BitWord bits = 0;
  const Floats leak = splat(op.leak);
  z.each([&](std::size_t v) HWY_ATTR {
    bits |= bits_from_mask(kFloats, hn::Gt(z.at[v], splat(0))) << v * kLanes;
    z.at[v] = hn::Max(hn::Mul(z.at[v], leak), z.at[v]);
  });
  if (!op.gate) return;
  BitWord& word = op.gate.address()[entry * bit_words(cols) + z.first / kWordBits];
  word = z.first % kWordBits == 0 ? bits : word | bits << z.first % kWordBits;
}

void sum_messages(const SumMessages& given, Segments segments, Tile out) {
  const SumMessages op = given;  // No store can change a copy, so its members stay in registers.
  const Factors factors(op.shape, op.factors);
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    for_each_stretch(op.output.cols, [&](auto z) HWY_ATTR {
      auto sums = z;
      sums.clear();
      for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
        find_message(op.messages, segments.rows.first + index, entry, z);
        factors.spread(z, entry, [&](std::size_t v, Floats factor) HWY_ATTR {
          sums.at[v] = hn::MulAdd(factor, z.at[v], sums.at[v]);
        });
      }
      sums.write(out.row(index));
    });
  }
}

void score_messages(const ScoreMessages& given, Segments segments, float* message) {
  const ScoreMessages op = given;
  const auto [heads, width] = op.shape;
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
      for_each_stretch(heads * width, [&](auto z) HWY_ATTR {
        find_message(op.messages, segments.rows.first + index, entry, z);
        z.write(message);
      });
      for (std::size_t head = 0; head < heads; ++head) {
        const std::size_t start = head * width;
        op.output.address()[entry * heads + head] =
            sum_columns(op.shape.width, [&](std::size_t col, std::size_t count, Floats sums) HWY_ATTR {
              return hn::MulAdd(load(message + start + col, count),
                                load(op.vector.address() + start + col, count), sums);
            });
      }
    }
  }
}

// Calls `visit(v, values, factors)` for each vector of a stretch; the entry's gradient is their product.
template <std::size_t Vectors, class Visit>
HWY_INLINE void read_gradient(const MessageGradient& gradient, const Factors& factors, std::size_t entry,
                              const Stretch<Vectors>& stretch, const Visit& visit) {
  const BitWord bits =
      gradient.gate.address()[entry * bit_words(gradient.shape.columns()) + stretch.first / kWordBits] >>
      stretch.first % kWordBits;
  const float* values = gradient.values_of(entry);
  const Floats leak = splat(gradient.leak);
  factors.spread(stretch, entry, [&](std::size_t v, Floats factor) HWY_ATTR {
    visit(v, stretch.part_of(values, v),
          hn::IfThenElse(mask_from_bits(bits >> v * kLanes), factor, hn::Mul(factor, leak)));
  });
}

void sum_gradients(const SumMessageGradients& given, Segments segments, Tile out) {
  const SumMessageGradients op = given;
  const MessageGradient& gradient = op.gradient;
  const Factors factors(gradient.shape, gradient.factors);
  const std::uint32_t* columns = op.sparse.columns.address();
  const float* weights = op.sparse.weights.address();
  const auto named = [&](std::size_t at) -> std::size_t {
    at = std::min(at, op.sparse.entries - 1);
    return columns != nullptr ? columns[at] : at;
  };
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    for_each_stretch(op.output.cols, [&](auto sums) HWY_ATTR {
      sums.clear();
      for (std::size_t at = segments.begin(index), end = segments.end(index); at < end; ++at) {
        const std::size_t later = named(at + 2 * kEntriesAhead);
        __builtin_prefetch(gradient.gate.address() + later * bit_words(op.output.cols));
        __builtin_prefetch(factors.of(later));
        if (gradient.rows) __builtin_prefetch(gradient.rows.address() + later);
        sums.fetch(gradient.values_of(named(at + kEntriesAhead)));
        const Floats weight = splat(weights != nullptr ? weights[at] : 1);
        read_gradient(gradient, factors, named(at), sums,
                      [&](std::size_t v, Floats values, Floats factor)
                          HWY_ATTR { sums.at[v] = hn::MulAdd(values, hn::Mul(factor, weight), sums.at[v]); });
      }
      sums.write(out.row(index));
    });
  }
}

// Adds the entries' part of the weight's gradient to `out`, and that of the bias's to the row after those.
void add_weight_gradient(const MessageWeightGradient& given, cpu::RowRange entries, Tile out) {
  constexpr std::size_t kTileEntries = 48;
  constexpr std::size_t kStride = kWidest * kLanes;
  const MessageWeightGradient op = given;
  const Factors factors(op.gradient.shape, op.gradient.factors);
  HWY_ALIGN float tile[kTileEntries * kStride];
  for (std::size_t first = entries.first; first < entries.end(); first += kTileEntries) {
    const std::size_t count = std::min(kTileEntries, entries.end() - first);
    for_each_stretch(op.gradient.shape.columns(), [&](auto sums) HWY_ATTR {
      sums.read(out.row(op.dense.cols));
      for (std::size_t at = 0; at < count; ++at) {
        read_gradient(op.gradient, factors, first + at, sums,
                      [&](std::size_t v, Floats values, Floats factor) HWY_ATTR {
                        const Floats product = hn::Mul(values, factor);
                        store(product, tile + at * kStride + v * kLanes);
                        sums.at[v] = hn::Add(sums.at[v], product);
                      });
      }
      sums.write(out.row(op.dense.cols));
      for (std::size_t feature = 0; feature < op.dense.cols; ++feature) {
        sums.read(out.row(feature));
        for (std::size_t at = 0; at < count; ++at) {
          const Floats number = splat(op.dense.row(first + at).address()[feature]);
          sums.each([&](std::size_t v) HWY_ATTR {
            sums.at[v] = hn::MulAdd(number, load(tile + at * kStride + v * kLanes), sums.at[v]);
          });
        }
        sums.write(out.row(feature));
      }
    });
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(sum_messages);
HWY_EXPORT(score_messages);
HWY_EXPORT(sum_gradients);
HWY_EXPORT(add_weight_gradient);

}  // namespace

void cpu::run(const SumMessages& op, Array<float>& scratch) {
  sum_segments(
      op.messages.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(sum_messages)
        (op, segments, out);
      },
      {}, op.output, scratch);
}

void cpu::run(const ScoreMessages& op) {
  for_each_segment(op.messages.sparse, op.shape.columns(), [&](Segments segments) {
    thread_local Array<float> storage;
    HWY_DYNAMIC_DISPATCH(score_messages)(op, segments, scratch_tile(storage, 1, op.shape.columns()).data);
  });
}

void cpu::run(const SumMessageGradients& op, Array<float>& scratch) {
  sum_segments(
      op.sparse,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(sum_gradients)
        (op, segments, out);
      },
      {.addend = op.output.slice(0, op.rows_to_add)}, op.output, scratch);
}

// The entries are cut into parts by their number alone, and the parts are added up in order.
void cpu::run(const MessageWeightGradient& op, Array<float>& scratch) {
  constexpr std::size_t kMostParts = 64;
  constexpr std::size_t kFewestEntries = 1024;
  const std::size_t cols = op.gradient.shape.columns();
  const std::size_t rows = op.dense.cols + 1;
  const std::size_t length = std::max(divide_up(op.dense.rows, kMostParts), kFewestEntries);
  const std::size_t parts = divide_up(op.dense.rows, length);
  const Tile sums = scratch_tile(scratch, parts * rows, cols);
  parallel_ranges(op.dense.rows, length, [&](std::size_t begin, std::size_t end) {
    const Tile own = {sums.row(begin / length * rows), sums.stride};
    std::fill(own.data, own.row(rows), 0.0F);
    HWY_DYNAMIC_DISPATCH(add_weight_gradient)(op, {begin, end - begin}, own);
  });
  for (std::size_t row = 0; row < op.dense.cols + (op.bias_gradient ? 1 : 0); ++row) {
    float* total = (row < op.dense.cols ? op.weight_gradient + row * cols : op.bias_gradient).address();
    std::fill_n(total, cols, 0.0F);
    for (std::size_t part = 0; part < parts; ++part)
      std::transform(total, total + cols, sums.row(part * rows + row), total, std::plus());
  }
}

}  // namespace gnntrain
#endif
