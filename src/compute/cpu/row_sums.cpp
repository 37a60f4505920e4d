// The table's rows lie anywhere in memory, so the time goes in waiting for them. A stretch of the
// sum stays in registers while each term asks for the same stretch of a row some terms ahead.
#include "compute/cpu/row_sums.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/row_sums.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

constexpr std::size_t kRowsAhead = 8;
constexpr std::size_t kMostVectors = 8;

template <class T>
HWY_INLINE void fetch(const T* values, std::size_t count) {
  for (std::size_t at = 0; at < count; at += kCacheLine / sizeof(T)) __builtin_prefetch(values + at);
  __builtin_prefetch(values + count - 1);
}

template <class T>
struct RowSum {
  const T* table;
  std::size_t width;
  const std::uint32_t* columns;
  const float* weights;
  std::size_t last_entry;
  std::size_t begin;
  std::size_t end;
  float* out;
};

// Sums `Vectors` vectors from column `first` on. The last one is moved back to end with the row
// where it would pass that end, and then repeats some of its neighbour's work.
template <std::size_t Vectors, class Tag, class T>
HWY_INLINE void sum_stretch(Tag tag, const RowSum<T>& row, std::size_t first) {
  constexpr std::size_t kStep = hn::MaxLanes(Tag());
  const std::size_t last = std::min(first + (Vectors - 1) * kStep, row.width - kStep);
  hn::Vec<Tag> sums[Vectors];
  HWY_UNROLL(16)
  for (std::size_t v = 0; v < Vectors; ++v) sums[v] = hn::Zero(tag);
  for (std::size_t entry = row.begin; entry < row.end; ++entry) {
    const T* ahead = row.table + row.columns[std::min(entry + kRowsAhead, row.last_entry)] * row.width;
    HWY_UNROLL(16)
    for (std::size_t at = 0; at < (Vectors - 1) * kStep; at += kCacheLine / sizeof(T)) {
      __builtin_prefetch(ahead + first + at);
    }
    __builtin_prefetch(ahead + last + kStep - 1);
    const T* values = row.table + row.columns[entry] * row.width;
    const auto weight = hn::Set(tag, row.weights[entry]);
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < Vectors; ++v) {
      sums[v] = hn::MulAdd(weight, read(tag, values + (v + 1 < Vectors ? first + v * kStep : last)), sums[v]);
    }
  }
  HWY_UNROLL(16)
  for (std::size_t v = 0; v < Vectors; ++v) {
    hn::StoreU(sums[v], tag, row.out + (v + 1 < Vectors ? first + v * kStep : last));
  }
}

// For a row of some whole stretches and then `Rest` vectors.
template <std::size_t Rest, class Tag, class T>
HWY_NOINLINE void sum_with_rest(const T* table, std::size_t width, const cpu::Terms& terms, cpu::Tile out) {
  constexpr std::size_t kStretch = kMostVectors * hn::MaxLanes(Tag());
  RowSum<T> row = {table, width, terms.columns, terms.weights, terms.entries - 1, 0, 0, nullptr};
  for (std::size_t index = 0; index < terms.rows; ++index) {
    row.begin = terms.offsets[index];
    row.end = terms.offsets[index + 1];
    row.out = out.row(index);
    std::size_t first = 0;
    for (; first + kStretch < width; first += kStretch) sum_stretch<kMostVectors>(Tag(), row, first);
    sum_stretch<Rest>(Tag(), row, first);
  }
}

// Finds the instance for the width: with the widest vectors that fit in a row, and the right rest.
template <std::size_t Lanes, std::size_t Rest, class T>
HWY_INLINE void sum_any(const T* table, std::size_t width, const cpu::Terms& terms, cpu::Tile out) {
  if constexpr (Lanes > 1) {
    if (width < Lanes) return sum_any<(Lanes > 4 ? 4 : 1), 4>(table, width, terms, out);
  }
  if constexpr (Rest > 1) {
    if ((divide_up(width, Lanes) - 1) % kMostVectors + 1 < Rest) {
      return sum_any<Lanes, Rest - 1>(table, width, terms, out);
    }
  }
  sum_with_rest<Rest, hn::CappedTag<float, Lanes>>(table, width, terms, out);
}

void sum_table_rows(const cpu::Table& table, const cpu::Terms& terms, cpu::Tile out) {
  if (table.halves != nullptr) {
    sum_any<kLanes, kMostVectors>(table.halves, table.width, terms, out);
  } else if (table.bf16s != nullptr) {
    sum_any<kLanes, kMostVectors>(table.bf16s, table.width, terms, out);
  } else {
    sum_any<kLanes, kMostVectors>(table.floats, table.width, terms, out);
  }
}

template <class Tag, class T, class Out>
HWY_INLINE void copy_with(const T* table, std::size_t width, const std::uint32_t* rows, std::size_t count,
                          Out* out) {
  constexpr std::size_t kStep = hn::MaxLanes(Tag());
  const Tag tag;
  for (std::size_t index = 0; index < count; ++index, out += width) {
    fetch(table + rows[std::min(index + kRowsAhead, count - 1)] * width, width);
    const T* values = table + rows[index] * width;
    for (std::size_t col = 0; col + kStep < width; col += kStep)
      write(tag, read(tag, values + col), out + col);
    write(tag, read(tag, values + width - kStep), out + width - kStep);
  }
}

template <class T>
HWY_INLINE void copy_any(const T* table, const std::uint32_t* rows, MixedMatrix out) {
  const auto copy_to = [&](auto* values) HWY_ATTR {
    if (out.cols < kLanes) return copy_with<hn::CappedTag<float, 1>>(table, out.cols, rows, out.rows, values);
    copy_with<FloatTag>(table, out.cols, rows, out.rows, values);
  };
  return out.is_bf16 ? copy_to(out.data.as<Bf16>().address()) : copy_to(out.floats().data.address());
}

void copy_table_rows(const cpu::Table& table, const std::uint32_t* rows, MixedMatrix out) {
  return table.halves != nullptr ? copy_any(table.halves, rows, out) : copy_any(table.floats, rows, out);
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(sum_table_rows);
HWY_EXPORT(copy_table_rows);

}  // namespace

void cpu::sum_rows(const Table& table, const Terms& terms, Tile out) {
  HWY_DYNAMIC_DISPATCH(sum_table_rows)(table, terms, out);
}

void cpu::copy_rows(const Table& table, const std::uint32_t* rows, MixedMatrix out) {
  HWY_DYNAMIC_DISPATCH(copy_table_rows)(table, rows, out);
}

}  // namespace gnntrain
#endif
