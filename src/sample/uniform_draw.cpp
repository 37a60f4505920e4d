// Each vector lane draws for one node. The positions are written where the neighbours will go, the
// adjacency is asked for, and they are looked up a few vectors later, when it has arrived.
#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "sample/draws.h"
#include "sample/id_map.h"
#include "sample/visible_row.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sample/uniform_draw.cpp"
#include <hwy/foreach_target.h>

#include "base/random_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

constexpr std::size_t kNodes = hn::MaxLanes(WordTag());
constexpr std::size_t kRowsAhead = 32;

// Floyd's method compares each draw with all before it, which beyond this loses to a hash table.
constexpr std::uint32_t kMostInLanes = 128;

struct Rows {
  const Draw& draw;
  const EdgeOffset* starts;
  SampledEdges& edges;
};

void choose_in_lanes(const Rows& rows, std::size_t first, std::size_t count) {
  const WordTag d;
  const Draw& draw = rows.draw;
  NodeId nodes[kNodes] = {};
  std::uint32_t degrees[kNodes] = {};
  std::copy_n(draw.nodes.data() + first, count, nodes);
  std::copy_n(rows.edges.degrees.data() + first, count, degrees);
  const Words degree = hn::LoadU(d, degrees);
  const auto keeps_all = hn::Lt(degree, hn::Set(d, draw.replace ? 0 : draw.fanout + 1));

  std::uint32_t chosen[kMostInLanes][kNodes];
  RandomVectors random = {};
  for (std::uint32_t j = 0; j < draw.fanout; ++j) {
    if (j % 4 == 0) random = random_vectors(draw.stream, hn::LoadU(d, nodes), j / 4);
    if (draw.replace) {
      hn::StoreU(multiply_wide(random.word[j % 4], degree).high, d, chosen[j]);
      continue;
    }
    const Words last = hn::Sub(degree, hn::Set(d, draw.fanout - j));
    const Words position = multiply_wide(random.word[j % 4], hn::Add(last, hn::Set(d, 1U))).high;
    auto taken = hn::FirstN(d, 0);
    for (std::uint32_t before = 0; before < j; ++before) {
      taken = hn::Or(taken, hn::Eq(position, hn::LoadU(d, chosen[before])));
    }
    hn::StoreU(hn::IfThenElse(keeps_all, hn::Set(d, j), hn::IfThenElse(taken, last, position)), d, chosen[j]);
  }

  for (std::size_t lane = 0; lane < count; ++lane) {
    const NodeId* neighbors = draw.adjacency.sources + rows.starts[first + lane];
    NodeId* out = rows.edges.sources.data() + rows.edges.offsets[first + lane];
    const std::uint32_t kept = draw.kept(degrees[lane]);
    for (std::uint32_t j = 0; j < kept; ++j) {
      out[j] = chosen[j][lane];
      __builtin_prefetch(neighbors + chosen[j][lane]);
    }
  }
}

void look_up(const Rows& rows, std::size_t begin, std::size_t end) {
  for (std::size_t row = begin; row < end; ++row) {
    const NodeId* neighbors = rows.draw.adjacency.sources + rows.starts[row];
    NodeId* out = rows.edges.sources.data() + rows.edges.offsets[row];
    const std::uint32_t kept = rows.draw.kept(rows.edges.degrees[row]);
    for (std::uint32_t j = 0; j < kept; ++j) out[j] = neighbors[out[j]];
  }
}

void draw_many(const Rows& rows, std::size_t row) {
  choose_positions(rows.draw, row, rows.edges.degrees[row],
                   rows.edges.sources.data() + rows.edges.offsets[row]);
  look_up(rows, row, row + 1);
}

void draw_rows(const Draw& draw, const EdgeOffset* starts, SampledEdges& edges, std::size_t begin,
               std::size_t end) {
  const Rows rows = {draw, starts, edges};
  if (draw.fanout > kMostInLanes) {
    for (std::size_t row = begin; row < end; ++row) {
      __builtin_prefetch(draw.adjacency.sources + starts[std::min(row + 8, end - 1)]);
      if (draw.fanout != Draw::kAll) {
        draw_many(rows, row);
        continue;
      }
      std::copy_n(draw.adjacency.sources + starts[row], edges.degrees[row],
                  edges.sources.data() + edges.offsets[row]);
    }
    return;
  }
  std::size_t done = begin;
  for (std::size_t first = begin; first < end; first += kNodes) {
    choose_in_lanes(rows, first, std::min(kNodes, end - first));
    if (first < done + kRowsAhead) continue;
    look_up(rows, done, done + kNodes);
    done += kNodes;
  }
  look_up(rows, done, end);
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(draw_rows);

// Few rows have hidden edges, so those are simply drawn again.
void redraw_around_hidden(const Draw& draw, SampledEdges& edges, std::size_t begin, std::size_t end) {
  for (std::size_t row = begin; row < end; ++row) {
    const std::span<const std::uint32_t> hidden = draw.hidden->at(draw.nodes[row]);
    if (hidden.empty()) continue;
    const std::span out(edges.sources.data() + edges.offsets[row], draw.kept(edges.degrees[row]));
    if (draw.fanout == Draw::kAll) {
      const NodeId* neighbors = draw.adjacency.neighbors(draw.nodes[row]).data();
      NodeId* next = out.data();
      VisibleRow(draw, row, draw.nodes[row])
          .for_each_run(hidden, [&](std::uint32_t first, std::uint32_t last) {
            next = std::copy(neighbors + first, neighbors + last, next);
            return true;
          });
      continue;
    }
    choose_positions(draw, row, edges.degrees[row], out.data());
    for (NodeId& source : out) source = draw.adjacency.neighbors(draw.nodes[row])[nth_absent(hidden, source)];
  }
}

}  // namespace

void choose_positions(const Draw& draw, std::size_t row, std::uint32_t degree, std::uint32_t* out) {
  constexpr std::uint32_t kMostSearched = 64;
  if (draw.fanout == Draw::kAll || degree <= (draw.replace ? 0 : draw.fanout))
    return std::iota(out, out + degree, 0);
  thread_local IdMap taken(0, IdMap::Kind::hashed);
  const bool is_searched = draw.fanout <= kMostSearched;
  if (!is_searched) taken.clear();
  RandomWords random = {};
  for (std::uint32_t j = 0; j < draw.fanout; ++j) {
    if (j % 4 == 0) random = draw.words(row, j / 4);
    const std::uint32_t last = draw.replace ? degree - 1 : degree - draw.fanout + j;
    out[j] = below(random[j % 4], last + 1);
    if (draw.replace) continue;
    if (is_searched ? std::find(out, out + j, out[j]) != out + j
                    : j > 0 && taken.find(out[j]) != IdMap::kAbsent)
      out[j] = last;
    if (!is_searched) taken.append({out + j, 1});
  }
}

void draw_uniform(const Draw& draw, SampledEdges& edges, Array<EdgeOffset>& scratch) {
  constexpr std::size_t kRows = 2048;
  find_rows(draw, edges, scratch);
  for (std::size_t row = 0; row < edges.rows(); ++row) edges.offsets[row + 1] = draw.kept(edges.degrees[row]);
  edges.lay_out(draw.spare);
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    HWY_DYNAMIC_DISPATCH(draw_rows)(draw, scratch.data(), edges, begin, end);
    if (draw.hidden != nullptr) redraw_around_hidden(draw, edges, begin, end);
  });
}

}  // namespace gnntrain
#endif
