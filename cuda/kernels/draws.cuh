// Random draws, shared out among the lanes of a warp. All lanes must call together.
#pragma once

#include "compute/dropout.h"
#include "compute/neighbor_draw.h"
#include "kernels/launch.h"

namespace gnntrain::cuda {

// An index that is only known at run time would move the words out of the registers.
__device__ __forceinline__ std::uint32_t pick(const RandomWords& words, unsigned index) {
  return index < 2 ? (index == 0 ? words[0] : words[1]) : (index == 2 ? words[2] : words[3]);
}

// This lane's four bits of kept_columns. The eight lanes that share a word each draw one of its digits, so
// any rate costs at most two rounds of the generator.
__device__ __forceinline__ unsigned kept_quad(const Dropout& dropout, std::uint32_t node, unsigned strip) {
  const unsigned word = lane() / 8;
  const unsigned first = last_digit(dropout.keep);
  std::uint32_t drawn = 0;
  std::uint32_t kept = 0;
  for (unsigned digit = first; digit < kKeepBits; ++digit) {
    if (digit == first || digit % 8 == 0) {
      drawn = pick(random_words(dropout.stream, node, strip * kKeepBits + digit / 8 * 8 + lane() % 8), word);
    }
    const std::uint32_t fair = __shfl_sync(kAllLanes, drawn, static_cast<int>(word * 8 + digit % 8));
    kept = (dropout.keep >> digit & 1U) != 0 ? kept | fair : kept & fair;
  }
  return kept >> 4 * (lane() % 8) & 0xFU;
}

// The same, out of the kept_columns that lane `from` has drawn.
__device__ __forceinline__ unsigned quad_from_lane(RandomWords kept, unsigned from) {
  for (std::uint32_t& word : kept) word = __shfl_sync(kAllLanes, word, static_cast<int>(from));
  return pick(kept, lane() / 8) >> 4 * (lane() % 8) & 0xFU;
}

// Lane j gets the position of the node's j-th neighbour, for j below draw.kept(degree).
__device__ __forceinline__ std::uint32_t draw_position(const NeighborDraw& draw, std::uint32_t node,
                                                       std::uint32_t degree) {
  static_assert(NeighborDraw::kMostFanout <= kWarpLanes);
  if (draw.keeps_all(degree)) return lane();
  const std::uint32_t last = draw.last_position(degree, lane());
  std::uint32_t position = below(pick(random_words(draw.stream, node, lane() / 4), lane() % 4), last + 1);
  for (unsigned j = 1; j < draw.fanout && !draw.replace; ++j) {
    const std::uint32_t candidate = __shfl_sync(kAllLanes, position, static_cast<int>(j));
    const bool repeats = __any_sync(kAllLanes, lane() < j && position == candidate) != 0;
    if (repeats && lane() == j) position = last;
  }
  return position;
}

}  // namespace gnntrain::cuda
