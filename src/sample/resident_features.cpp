#include "sample/resident_features.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "sample/pack.h"

namespace gnntrain {
namespace {

// Copies the row of each node whose place is `first_place` or later to `out`, whose first row has that place.
void copy_rows(const FeatureTable& from, std::span<const NodeId> nodes, const std::uint32_t* places,
               std::size_t first_place, std::byte* out) {
  constexpr std::size_t kRows = 2048;
  constexpr std::size_t kAhead = 8;
  const std::size_t bytes = from.row_bytes();
  const auto row = [&](std::size_t at) { return from.data.address() + nodes[at] * bytes; };
  parallel_ranges(nodes.size(), kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) {
      if (at + kAhead < end && places[at + kAhead] >= first_place) {
        for (std::size_t line = 0; line < bytes; line += kCacheLine)
          __builtin_prefetch(row(at + kAhead) + line);
      }
      if (places[at] >= first_place) std::copy_n(row(at), bytes, out + (places[at] - first_place) * bytes);
    }
  });
}

}  // namespace

FeatureTable host_table(const DenseFeatures& dense) {
  const bool halves = !dense.halves.empty();
  const std::span<const std::byte> bytes = halves ? std::as_bytes(dense.halves) : std::as_bytes(dense.floats);
  const std::size_t values = halves ? dense.halves.size() : dense.floats.size();
  return {DevicePtr(bytes.data()), dense.width == 0 ? 0 : values / dense.width, dense.width, halves};
}

ResidentFeatures::ResidentFeatures(Backend& backend, DenseFeatures dense)
    : dense_(std::move(dense)),
      table_{.width = dense_.width, .halves = host_table(dense_).halves},
      rows_(backend),
      reduced_(backend),
      offsets_(backend),
      sources_(backend),
      inverse_roots_(backend) {}

void ResidentFeatures::hold_all_rows() {
  const FeatureTable host = host_table(dense_);
  table_.data = rows_.upload({host.data.address(), host.rows * host.row_bytes()});
  table_.rows = host.rows;
  holds_all_ = true;
}

void ResidentFeatures::hold_rows(std::span<const NodeId> nodes) {
  constexpr std::size_t kPieceBytes = std::size_t{64} << 20;
  const FeatureTable host = host_table(dense_);
  places_.reset(host.rows);
  std::fill(places_.begin(), places_.end(), kAbsent);
  std::vector<std::uint32_t> places(nodes.size());
  for (std::uint32_t place = 0; place < nodes.size(); ++place) places[place] = places_[nodes[place]] = place;

  table_.data = rows_.reset_exactly(nodes.size() * host.row_bytes());
  table_.rows = nodes.size();
  const std::size_t piece_rows = divide_up(kPieceBytes, host.row_bytes());
  Array<std::byte> piece;
  for (std::size_t first = 0; first < nodes.size(); first += piece_rows) {
    const std::size_t count = std::min(piece_rows, nodes.size() - first);
    piece.reset(count * host.row_bytes());
    copy_rows(host, nodes.subspan(first, count), places.data() + first, first, piece.data());
    rows_.write(first * host.row_bytes(), {piece.data(), piece.size()});
  }
}

void ResidentFeatures::hold_reduced(std::span<const float> table) { reduced_.upload(table); }

void ResidentFeatures::hold_adjacency(const Graph& graph, const EdgeWeighting& weighting) {
  require(graph.types().size() == 1 && graph.relations().size() == 1, "only a plain graph can be resident");
  const Adjacency adjacency = graph.adjacency(0);
  adjacency_ = {.offsets = offsets_.upload({adjacency.offsets, graph.node_count() + 1}),
                .sources = sources_.upload({adjacency.sources, graph.edge_count()}),
                .reduction = weighting.reduction(),
                .inverse_roots = inverse_roots_.upload(weighting.inverse_roots())};
}

void ResidentFeatures::draw_reduced_hop(std::uint32_t fanout, bool replace) {
  NeighborDraw& draw = reduced_draw_.emplace(adjacency_.value());
  draw.fanout = fanout;
  draw.replace = replace;
}

RowLookup ResidentFeatures::add_lookup(BatchBuffer& buffer, Slice<NodeId> listed,
                                       std::span<const NodeId> nodes) const {
  if (holds_all_) return lookup_of(listed.first(nodes.size()));
  RowLookup lookup = {
      .table = table_, .places = buffer.add<std::uint32_t>(nodes.size()), .is_cache = table_.rows > 0};
  const std::span<std::uint32_t> places = buffer.host(lookup.places);
  std::size_t missing = 0;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    const std::uint32_t place = places_.empty() ? kAbsent : places_[nodes[at]];
    places[at] = place == kAbsent ? low_word(table_.rows + missing) : place;
    missing += place == kAbsent ? 1 : 0;
  }
  lookup.extra = buffer.add<std::byte>(missing * table_.row_bytes());
  copy_rows(host_table(dense_), nodes, buffer.host(lookup.places).data(), table_.rows,
            buffer.host(lookup.extra).data());
  return lookup;
}

void ResidentFeatures::add_reduction(BatchBuffer& buffer, const SampledEdges& edges, Block& block) const {
  if (reduced_.size() > 0) {
    block.on_device = {.table = {reduced_.data().as<const std::byte>(), table_.rows, table_.width}};
  } else if (block.listing) {
    block.on_device = {.table = table_};
  } else if (edges.undrawn) {
    block.on_device = drawn_reduction(*edges.undrawn);
  } else {
    block.on_device = {.table = table_, .edges = add_edges(buffer, edges)};
  }
}

DeviceReduction ResidentFeatures::drawn_reduction(RandomKey stream) const {
  NeighborDraw draw = reduced_draw_.value();
  draw.stream = stream;
  return {.table = table_, .draw = draw};
}

}  // namespace gnntrain
