#include <algorithm>

#include "base/parallel.h"
#include "sample/draws.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sample/labor_draw.cpp"
#include <hwy/foreach_target.h>

#include "base/random_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

// Adds to `kept` the neighbours whose number is below `limit`.
void keep_lucky(RandomKey stream, std::span<const NodeId> neighbors, std::uint32_t limit,
                Array<NodeId>& kept) {
  constexpr std::size_t kStep = hn::MaxLanes(WordTag());
  const WordTag d;
  std::size_t count = kept.size();
  for (std::size_t first = 0; first < neighbors.size(); first += kStep) {
    const std::size_t left = std::min(kStep, neighbors.size() - first);
    const NodeId* from = neighbors.data() + first;
    NodeId padded[kStep] = {};
    if (left < kStep) {
      std::copy_n(from, left, padded);
      from = padded;
    }
    const Words sources = hn::LoadU(d, from);
    const auto lucky = hn::Lt(random_vectors(stream, sources, 0).word[0], hn::Set(d, limit));
    kept.resize(count + kStep);
    count += hn::CompressStore(sources, hn::And(lucky, hn::FirstN(d, left)), d, kept.data() + count);
  }
  kept.resize(count);
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(keep_lucky);

void keep(const Draw& draw, std::span<const NodeId> neighbors, Array<NodeId>& kept) {
  if (neighbors.size() <= draw.fanout) {
    kept.resize(kept.size() + neighbors.size());
    std::copy_backward(neighbors.begin(), neighbors.end(), kept.end());
    return;
  }
  const std::uint32_t limit = low_word((std::uint64_t{draw.fanout} << 32) / neighbors.size());
  HWY_DYNAMIC_DISPATCH(keep_lucky)(draw.stream, neighbors, limit, kept);
}

}  // namespace

void draw_labor(const Draw& draw, SampledEdges& edges, LaborScratch& scratch) {
  constexpr std::size_t kRows = 512;
  constexpr std::size_t kAhead = 4;
  find_rows(draw, edges, scratch.starts);
  scratch.kept.resize(std::max(scratch.kept.size(), divide_up(edges.rows(), kRows)));
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    Array<NodeId>& kept = scratch.kept[begin / kRows];
    kept.resize(0);
    for (std::size_t row = begin; row < end; ++row) {
      __builtin_prefetch(draw.adjacency.sources + scratch.starts[std::min(row + kAhead, end - 1)]);
      const std::size_t before = kept.size();
      keep(draw, {draw.adjacency.sources + scratch.starts[row], edges.degrees[row]}, kept);
      edges.offsets[row + 1] = low_word(kept.size() - before);
    }
  });
  edges.lay_out(draw.spare);
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    const NodeId* from = scratch.kept[begin / kRows].data();
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t count = edges.offsets[row + 1] - edges.offsets[row] - draw.spare;
      std::copy_n(from, count, edges.sources.data() + edges.offsets[row]);
      from += count;
    }
  });
}

}  // namespace gnntrain
#endif
