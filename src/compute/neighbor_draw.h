// A hop of uniform sampling that a device makes itself. It has the draws of sample/uniform_draw.h and the
// weights of sample/edge_weighting.h, bit for bit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.h"
#include "compute/device.h"

namespace gnntrain {

enum class Reduction {
  // Where k of d edges are drawn they count d / k times, so the sum is right on average.
  sum,
  unweighted,  // The plain sum of the neighbours drawn.
  mean,        // Of the neighbours drawn.
  // Edge j -> i weighs 1 / sqrt(d_i d_j) (Kipf and Welling, ICLR 2017), with in-degrees from the whole
  // graph, and is scaled as a sum is.
  symmetric,
  // The same, as if every node had exactly one self loop. The loop is never left to chance.
  symmetric_with_loops,

  // These two are never pushed down.
  max,             // Its edges weigh 1.
  sum_with_loops,  // For attention. The loop that is added weighs 1, and any that were drawn 0.
};

struct NeighborDraw {
  static constexpr std::uint32_t kMostFanout = 32;
  static constexpr std::uint32_t kAll = UINT32_MAX;

  DevicePtr<const std::uint64_t> offsets;  // The graph's in-edges, in CSR form.
  DevicePtr<const std::uint32_t> sources;
  Reduction reduction = Reduction::sum;
  DevicePtr<const float> inverse_roots;  // Of each node's degree, for the symmetric reductions.
  std::uint32_t fanout = kAll;
  bool replace = false;
  RandomKey stream;

  constexpr bool keeps_all(std::uint32_t degree) const { return degree <= (replace ? 0 : fanout); }
  constexpr std::uint32_t kept(std::uint32_t degree) const { return keeps_all(degree) ? degree : fanout; }
  constexpr bool is_symmetric() const {
    return reduction == Reduction::symmetric || reduction == Reduction::symmetric_with_loops;
  }
  constexpr bool adds_loop() const {
    return reduction == Reduction::symmetric_with_loops || reduction == Reduction::sum_with_loops;
  }

  // Draw j is uniform over the positions up to this one, which it becomes if it repeats an earlier draw
  // and may not.
  constexpr std::uint32_t last_position(std::uint32_t degree, std::uint32_t j) const {
    return replace ? degree - 1 : degree - fanout + j;
  }

  // The rest is for code on the device.
  constexpr std::uint32_t degree_of(std::uint32_t node) const {
    return low_word(offsets.address()[node + std::size_t{1}] - offsets.address()[node]);
  }

  constexpr std::uint32_t source_of(std::uint32_t node, std::uint32_t position) const {
    return sources.address()[offsets.address()[node] + position];
  }

  constexpr float weight(std::uint32_t node, std::uint32_t degree, std::uint32_t source) const {
    const auto count = static_cast<float>(kept(degree));
    if (reduction == Reduction::sum) return static_cast<float>(degree) / count;
    if (reduction == Reduction::mean) return 1 / count;
    if (adds_loop() && source == node) return 0;
    const float* roots = inverse_roots.address();
    return is_symmetric() ? static_cast<float>(degree) / count * roots[node] * roots[source] : 1;
  }

  // Of the loop that is added.
  constexpr float loop_weight(std::uint32_t node) const {
    const float* roots = inverse_roots.address();
    return is_symmetric() ? roots[node] * roots[node] : 1;
  }
};

}  // namespace gnntrain
