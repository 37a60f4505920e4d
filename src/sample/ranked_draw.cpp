#include <algorithm>
#include <cstdint>
#include <span>

#include "base/parallel.h"
#include "sample/draws.h"
#include "sample/visible_row.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 512;

class RowDrawer {
 public:
  RowDrawer(const Draw& draw, SamplerType type) : draw_(draw), type_(type) {}

  std::span<const std::uint32_t> ranks(std::size_t row, const VisibleRow& visible) {
    const std::uint32_t degree = visible.size();
    const bool takes_all = draw_.fanout == Draw::kAll || degree <= (draw_.replace ? 0 : draw_.fanout);
    ranks_.resize(draw_.kept(degree));
    if (takes_all) {
      for (std::uint32_t j = 0; j < degree; ++j) ranks_[j] = visible.rank_of(j);
    } else if (type_ == SamplerType::uniform) {
      choose_positions(draw_, row, degree, ranks_.data());
      for (std::uint32_t& rank : ranks_) rank = visible.rank_of(rank);
    } else if (type_ == SamplerType::topk || type_ == SamplerType::latest) {
      for (std::uint32_t j = 0; j < draw_.fanout; ++j) ranks_[j] = visible.rank_of(degree - 1 - j);
    } else if (type_ == SamplerType::labor) {
      keep_lucky(visible);
    } else {
      draw_by_mass(row, visible,
                   type_ == SamplerType::weighted ? draw_.order->weight_sums : draw_.order->degree_sums);
    }
    return ranks_;
  }

 private:
  // As labor_draw.h has it.
  void keep_lucky(const VisibleRow& visible) {
    const std::uint32_t limit = low_word((std::uint64_t{draw_.fanout} << 32) / visible.size());
    ranks_.clear();
    visible.for_each_run(visible.hidden, [&](std::uint32_t first, std::uint32_t last) {
      for (std::uint32_t rank = first; rank < last; ++rank) {
        if (random_words(draw_.stream, draw_.adjacency.sources[visible.edge_at(rank)])[0] < limit)
          ranks_.push_back(rank);
      }
      return true;
    });
  }

  void draw_by_mass(std::size_t row, const VisibleRow& visible, const Array<double>& sums) {
    skipped_.assign(visible.hidden.begin(), visible.hidden.end());
    RandomWords random = {};
    for (std::uint32_t j = 0; j < draw_.fanout; ++j) {
      if (j % 2 == 0) random = draw_.words(row, j / 2);
      const std::uint32_t high = random[std::size_t{j % 2} * 2];
      const double unit =
          static_cast<double>((std::uint64_t{high} << 32 | random[j % 2 * 2 + 1]) >> 11) * 0x1p-53;
      const double total = visible.sum_without(sums, skipped_);
      ranks_[j] = total > 0 ? rank_at(visible, sums, unit * total)
                            : nth_absent(skipped_, below(high, visible.end - low_word(skipped_.size())));
      if (!draw_.replace) skipped_.insert(std::ranges::lower_bound(skipped_, ranks_[j]), ranks_[j]);
    }
  }

  // The edge that covers `mass`, or the last that has any if rounding leaves some over.
  std::uint32_t rank_at(const VisibleRow& visible, const Array<double>& sums, double mass) const {
    const double* own = sums.data() + visible.start;
    const double* found = own;
    visible.for_each_run(skipped_, [&](std::uint32_t first, std::uint32_t last) {
      const double before = visible.sum_before(sums, first);
      const double run = own[last - 1] - before;
      if (run == 0) return true;
      found = std::upper_bound(own + first, own + last, before + mass);
      if (found == own + last) found = std::lower_bound(own + first, own + last, own[last - 1]);
      mass -= run;
      return mass >= 0;
    });
    return static_cast<std::uint32_t>(found - own);
  }

  const Draw& draw_;
  SamplerType type_;
  std::vector<std::uint32_t> ranks_;
  std::vector<std::uint32_t> skipped_;  // The hidden edges, and those drawn so far.
};

}  // namespace

void draw_ranked(const Draw& draw, SamplerType type, SampledEdges& edges, RankedScratch& scratch) {
  constexpr std::size_t kAhead = 8;
  edges.degrees.reset(draw.nodes.size());
  edges.offsets.reset(draw.nodes.size() + 1);
  scratch.resize(std::max(scratch.size(), divide_up(edges.rows(), kRows)));
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    Array<EdgeOffset>& chosen = scratch[begin / kRows];
    chosen.resize(0);
    RowDrawer drawer(draw, type);
    for (std::size_t row = begin; row < end; ++row) {
      __builtin_prefetch(draw.adjacency.bounds(draw.nodes[std::min(row + 2 * kAhead, end - 1)]));
      const EdgeOffset* later = draw.adjacency.bounds(draw.nodes[std::min(row + kAhead, end - 1)]);
      const EdgeOffset middle = later[0] + (later[1] - later[0]) / 2;
      __builtin_prefetch(draw.adjacency.sources + middle);
      if (!draw.times.empty()) __builtin_prefetch(draw.adjacency.times + middle);
      const VisibleRow visible(draw, row, draw.nodes[row]);
      const std::span<const std::uint32_t> ranks = drawer.ranks(row, visible);
      edges.degrees[row] = visible.size();
      edges.offsets[row + 1] = low_word(ranks.size());
      for (const std::uint32_t rank : ranks) chosen.push_back(visible.edge_at(rank));
    }
  });
  edges.lay_out(draw.spare);
  edges.weights.reset(edges.sources.size());
  edges.ids.reset(draw.lists_ids ? edges.sources.size() : 0);
  std::ranges::fill(edges.ids, kNoEdge);
  edges.times.reset(draw.times.empty() ? 0 : edges.ids.size());
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    const EdgeOffset* edge = scratch[begin / kRows].data();
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t entry = edges.offsets[row]; entry < edges.offsets[row + 1] - draw.spare;
           ++entry, ++edge) {
        edges.sources[entry] = draw.adjacency.sources[*edge];
        if (draw.lists_ids) edges.ids[entry] = draw.adjacency.ids == nullptr ? 0 : draw.adjacency.ids[*edge];
        if (!edges.times.empty()) edges.times[entry] = draw.adjacency.times[*edge];
        edges.weights[entry] = draw.adjacency.weights == nullptr ? 1 : draw.adjacency.weights[*edge];
      }
    }
  });
}

}  // namespace gnntrain
