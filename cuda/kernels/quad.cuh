// How kernels go across a row: a warp takes a strip of 128 columns, and each lane four neighbouring ones.
// Where every row starts on a multiple of four values, a lane moves its four in one instruction.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "base/half.h"
#include "compute/ops.h"
#include "kernels/launch.h"

namespace gnntrain::cuda {

inline constexpr unsigned kStripColumns = 4 * kWarpLanes;

constexpr Grid a_warp_each_strip(std::size_t rows, std::size_t cols) {
  return {a_warp_each(rows).x, divide_up(cols, kStripColumns)};
}

// The rows of a warp that takes up to `each` in a run, of `all`. It may have none.
struct WarpRows {
  __device__ __forceinline__ WarpRows(std::size_t all, unsigned each)
      : first(uniform(low_word(warp_item())) * std::size_t{each}),
        count(first >= all         ? 0
              : all - first < each ? low_word(all - first)
                                   : each) {}

  std::size_t first;
  unsigned count;
};

// Index it only in loops that unroll, or it leaves the registers.
struct Quad {
  float at[4] = {};
};

// A lane's columns in any row of a matrix.
struct Columns {
  __device__ __forceinline__ Columns(std::size_t row_width, unsigned strip)
      : width(static_cast<std::uint32_t>(row_width)),
        first(strip * kStripColumns + 4 * lane()),
        stride(width) {}

  __device__ __forceinline__ Columns with_stride(std::uint32_t values) const {
    Columns other = *this;
    other.stride = values;
    return other;
  }

  __device__ __forceinline__ Columns starting_at(std::uint32_t column) const {
    Columns other = *this;
    other.first = column;
    return other;
  }

  __device__ __forceinline__ bool has(unsigned index) const { return first + index < width; }

  std::uint32_t width;
  std::uint32_t first;
  std::uint32_t stride;  // From one row to the next.
};

__device__ __forceinline__ float widen(float value) { return value; }
__device__ __forceinline__ float widen(Half value) { return __half2float(__ushort_as_half(value.bits)); }

__device__ __forceinline__ float widen(Bf16 value) { return to_float(value); }

struct FourBf16 {
  uint2 pairs;
};

// Four values as one instruction loads them.
__device__ __forceinline__ float4 load_packed(const float* from) {
  return *reinterpret_cast<const float4*>(from);
}
__device__ __forceinline__ uint2 load_packed(const Half* from) {
  return *reinterpret_cast<const uint2*>(from);
}

__device__ __forceinline__ FourBf16 load_packed(const Bf16* from) {
  return {*reinterpret_cast<const uint2*>(from)};
}

__device__ __forceinline__ Quad unpack(FourBf16 four) {
  const auto half = [](unsigned bits) { return widen(Bf16{static_cast<std::uint16_t>(bits)}); };
  return {{half(four.pairs.x), half(four.pairs.x >> 16), half(four.pairs.y), half(four.pairs.y >> 16)}};
}
__device__ __forceinline__ Quad unpack(const Quad& quad) { return quad; }
__device__ __forceinline__ Quad unpack(float4 values) { return {{values.x, values.y, values.z, values.w}}; }
__device__ __forceinline__ Quad unpack(uint2 pairs) {
  const auto half = [](unsigned bits) { return widen(Half{static_cast<std::uint16_t>(bits)}); };
  return {{half(pairs.x), half(pairs.x >> 16), half(pairs.y), half(pairs.y >> 16)}};
}

// Columns that the matrix lacks are zero.
template <bool Aligned, class Element>
__device__ __forceinline__ Quad load(const Element* matrix, std::size_t row, const Columns& columns) {
  const std::size_t start = row * columns.stride + columns.first;
  Quad quad;
  if constexpr (Aligned) {
    if (columns.has(0)) quad = unpack(load_packed(matrix + start));
  } else {
    for (unsigned index = 0; index < 4; ++index) {
      if (columns.has(index)) quad.at[index] = widen(matrix[start + index]);
    }
  }
  return quad;
}

template <bool Aligned>
__device__ __forceinline__ void store(const Quad& quad, float* matrix, std::size_t row,
                                      const Columns& columns) {
  const std::size_t start = row * columns.stride + columns.first;
  if constexpr (Aligned) {
    if (!columns.has(0)) return;
    *reinterpret_cast<float4*>(matrix + start) = make_float4(quad.at[0], quad.at[1], quad.at[2], quad.at[3]);
  } else {
    for (unsigned index = 0; index < 4; ++index) {
      if (columns.has(index)) matrix[start + index] = quad.at[index];
    }
  }
}

template <bool Aligned>
__device__ __forceinline__ void store(const Quad& quad, const MixedMatrix& matrix, std::size_t row,
                                      const Columns& columns) {
  if (!matrix.is_bf16)
    return store<Aligned>(quad, reinterpret_cast<float*>(matrix.data.address()), row, columns);
  Bf16* to = reinterpret_cast<Bf16*>(matrix.data.address()) + row * columns.stride + columns.first;
  if constexpr (Aligned) {
    const auto pair = [](float low, float high) {
      return to_bf16(low).bits | unsigned{to_bf16(high).bits} << 16;
    };
    if (columns.has(0))
      *reinterpret_cast<uint2*>(to) = make_uint2(pair(quad.at[0], quad.at[1]), pair(quad.at[2], quad.at[3]));
  } else {
    for (unsigned index = 0; index < 4; ++index) {
      if (columns.has(index)) to[index] = to_bf16(quad.at[index]);
    }
  }
}

__device__ __forceinline__ void add_scaled(Quad& sum, float weight, const Quad& term) {
  for (unsigned index = 0; index < 4; ++index) sum.at[index] = fmaf(weight, term.at[index], sum.at[index]);
}

// Adds weight * table[source] for the first `count` lanes' weights and sources, in order. Several rows are
// asked for before the first is used, since a gather is bound by latency.
template <bool Aligned, class Element>
__device__ __forceinline__ void add_lanes_rows(Quad& sum, const Element* table, const Columns& columns,
                                               std::uint32_t source, float weight, unsigned count) {
  constexpr unsigned kInFlight = 4;
  // A lane beyond the width sums the first columns again, which keeps branches out of the loop.
  const auto* own_columns = reinterpret_cast<const char*>(table + (columns.has(0) ? columns.first : 0));
  // In 32 bits, so that one instruction makes a row's address. A launch allows no wider rows.
  const std::uint32_t row_bytes = columns.stride * unsigned{sizeof(Element)};
  const auto fetch = [&](std::uint32_t row) {
    if constexpr (Aligned) {
      return load_packed(reinterpret_cast<const Element*>(own_columns + std::size_t{row} * row_bytes));
    } else {
      return load<false>(table, row, columns);
    }
  };
  // Under a branch, the compiler would put off a load until its row is needed. So the last round is filled
  // up with the first row, which adds nothing.
  const std::uint32_t first_source = __shfl_sync(kAllLanes, source, 0);
  if (lane() >= count) {
    source = first_source;
    weight = 0;
  }
  GNNTRAIN_NO_UNROLL
  for (unsigned first = 0; first < count; first += kInFlight) {
    decltype(fetch(0)) rows[kInFlight];
    for (unsigned next = 0; next < kInFlight; ++next)
      rows[next] = fetch(__shfl_sync(kAllLanes, source, static_cast<int>(first + next)));
    for (unsigned next = 0; next < kInFlight; ++next)
      add_scaled(sum, __shfl_sync(kAllLanes, weight, static_cast<int>(first + next)), unpack(rows[next]));
  }
}

// Lane 0 gets the sum over the warp.
template <class T>
__device__ __forceinline__ T sum_of_lanes(T value) {
  for (unsigned distance = kWarpLanes / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(kAllLanes, value, distance);
  }
  return value;
}

// Whether matrices of this width at these places, of which any may be null, can be moved four values at a
// time.
template <class... T>
bool is_aligned(std::size_t width, DevicePtr<T>... starts) {
  return width % 4 == 0 && ((reinterpret_cast<std::uintptr_t>(starts.address()) % 16 == 0) && ...);
}

// Calls `start(aligned, arguments...)`, with std::true_type or its opposite.
template <class Start, class... Arguments>
void with_alignment(bool aligned, const Start& start, Arguments... arguments) {
  return aligned ? start(std::true_type(), arguments...) : start(std::false_type(), arguments...);
}

// The same, with the table's rows in their own type.
template <class Start>
void with_table(const FeatureTable& table, bool aligned, const Start& start) {
  return table.halves ? with_alignment(aligned, start, table.data.as<const Half>().address())
                      : with_alignment(aligned, start, table.data.as<const float>().address());
}

// The same for a matrix.
template <class Start>
void with_table(ConstMixed table, bool aligned, const Start& start) {
  return table.is_bf16 ? with_alignment(aligned, start, table.data.as<const Bf16>().address())
                       : with_alignment(aligned, start, table.floats().data.address());
}

}  // namespace gnntrain::cuda
