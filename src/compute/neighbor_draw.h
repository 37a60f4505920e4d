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

// An edge that a batch may not see.
struct HiddenEdge {
  std::uint64_t place = 0;  // Among the graph's sources.
  float inverse_root = 0;   // Of its target's degree without the hidden edges, for the symmetric reductions.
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
  DevicePtr<const HiddenEdge> hidden;  // By ascending place.
  std::uint32_t hidden_count = 0;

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
  // The first hidden edge from `first` on that has at least `place` for its place, less `gap` for each that
  // it follows from there.
  constexpr std::uint32_t first_hidden(std::uint64_t place, std::uint32_t first = 0,
                                       std::uint32_t gap = 0) const {
    std::uint32_t low = first;
    for (std::uint32_t high = hidden_count; low < high;) {
      const std::uint32_t middle = low + (high - low) / 2;
      if (hidden.address()[middle].place < place + std::uint64_t{middle - first} * gap) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  constexpr std::uint32_t degree_of(std::uint32_t node) const {
    const std::uint64_t* bounds = offsets.address() + node;
    return low_word(bounds[1] - bounds[0]) - (first_hidden(bounds[1]) - first_hidden(bounds[0]));
  }

  // `position` counts the edges that are not hidden.
  constexpr std::uint32_t source_of(std::uint32_t node, std::uint32_t position) const {
    const std::uint64_t start = offsets.address()[node];
    const std::uint32_t first = first_hidden(start);
    return sources.address()[start + position + (first_hidden(start + position + 1, first, 1) - first)];
  }

  constexpr float inverse_root(std::uint32_t node) const {
    const std::uint64_t* bounds = offsets.address() + node;
    const std::uint32_t first = hidden_count == 0 ? 0 : first_hidden(bounds[0]);
    const bool hides_some = first < hidden_count && hidden.address()[first].place < bounds[1];
    return hides_some ? hidden.address()[first].inverse_root : inverse_roots.address()[node];
  }

  constexpr float weight(std::uint32_t node, std::uint32_t degree, std::uint32_t source) const {
    const auto count = static_cast<float>(kept(degree));
    if (reduction == Reduction::sum) return static_cast<float>(degree) / count;
    if (reduction == Reduction::mean) return 1 / count;
    if (adds_loop() && source == node) return 0;
    return is_symmetric() ? static_cast<float>(degree) / count * inverse_root(node) * inverse_root(source)
                          : 1;
  }

  // Of the loop that is added.
  constexpr float loop_weight(std::uint32_t node) const {
    const float root = is_symmetric() ? inverse_root(node) : 1;
    return root * root;
  }
};

}  // namespace gnntrain
