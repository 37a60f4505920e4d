#include "sample/sampled_edges.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "sample/hidden_edges.h"

namespace gnntrain {

SparseRows SampledEdges::on_host() const {
  return {rows(), sources.size(), DevicePtr(offsets.data()), DevicePtr(sources.data()),
          DevicePtr(weights.data())};
}

void SampledEdges::lay_out(std::size_t spare) {
  std::size_t total = 0;
  offsets[0] = 0;
  for (std::size_t row = 1; row < offsets.size(); ++row) {
    total += offsets[row] + spare;
    offsets[row] = low_word(total);
  }
  if (total > UINT32_MAX) {
    throw ResourceError(fmt::format("one hop of a batch has {} edges, and the most is {}", total, UINT32_MAX),
                        "lower train.batch_size or sampler.fanout");
  }
  sources.reset(total);
  drawn = total - spare * rows();
}

void find_rows(const Draw& draw, SampledEdges& edges, Array<EdgeOffset>& starts) {
  constexpr std::size_t kRows = 8192;
  constexpr std::size_t kAhead = 24;
  const std::span<const NodeId> nodes = draw.nodes;
  edges.degrees.reset(nodes.size());
  edges.offsets.reset(nodes.size() + 1);
  starts.reset(nodes.size());
  parallel_ranges(nodes.size(), kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      __builtin_prefetch(draw.adjacency.bounds(nodes[std::min(row + kAhead, end - 1)]));
      const EdgeOffset* bounds = draw.adjacency.bounds(nodes[row]);
      starts[row] = bounds[0];
      edges.degrees[row] = low_word(bounds[1] - bounds[0]);
      if (draw.hidden != nullptr) edges.degrees[row] -= low_word(draw.hidden->at(nodes[row]).size());
    }
  });
}

}  // namespace gnntrain
