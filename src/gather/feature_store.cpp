#include "gather/feature_store.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "compute/cpu/aggregate.h"
#include "sample/pack.h"

namespace gnntrain {
namespace {

cpu::Table table_of(const DenseFeatures& dense) {
  if (dense.halves.empty()) return {.floats = dense.floats.data(), .width = dense.width};
  return {.halves = dense.halves.data(), .width = dense.width};
}

SparseSlices add_bags(BatchBuffer& buffer, const SparseFeatures& sparse, std::span<const NodeId> nodes) {
  constexpr std::size_t kRows = 2048;
  SparseSlices bags = {.offsets = buffer.add<std::uint32_t>(nodes.size() + 1)};
  std::span<std::uint32_t> offsets = buffer.host(bags.offsets);
  std::size_t total = 0;
  offsets[0] = 0;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    total += sparse.offsets[nodes[row] + std::size_t{1}] - sparse.offsets[nodes[row]];
    offsets[row + 1] = low_word(total);
  }
  if (total > UINT32_MAX) {
    throw ResourceError(
        fmt::format("a batch has {} sparse feature values, and the most is {}", total, UINT32_MAX),
        "lower train.batch_size or sampler.fanout");
  }
  bags.columns = buffer.add<std::uint32_t>(total);
  bags.weights = buffer.add<float>(total);
  offsets = buffer.host(bags.offsets);
  parallel_ranges(nodes.size(), kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t from = sparse.offsets[nodes[row]];
      const std::size_t count = offsets[row + 1] - offsets[row];
      std::copy_n(sparse.columns.data() + from, count, buffer.host(bags.columns).data() + offsets[row]);
      std::copy_n(sparse.values.data() + from, count, buffer.host(bags.weights).data() + offsets[row]);
    }
  });
  return bags;
}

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

FeatureStore::FeatureStore(NodeFeatures features)
    : features_(std::move(features)),
      host_(host_table(features_.dense)),
      table_{.width = host_.width, .halves = host_.halves} {}

void FeatureStore::read(NodeId row, float* out) const {
  if (!host_.halves) {
    std::copy_n(reinterpret_cast<const float*>(host_row(row)), host_.width, out);
    return;
  }
  const auto* halves = reinterpret_cast<const Half*>(host_row(row));
  std::transform(halves, halves + host_.width, out, [](Half half) { return to_float(half); });
}

void FeatureStore::hold_all_rows(Backend& backend) {
  table_.data = rows_.emplace(backend).upload({host_.data.address(), host_.rows * host_.row_bytes()});
  table_.rows = host_.rows;
  holds_all_ = true;
}

void FeatureStore::hold_rows(Backend& backend, std::span<const NodeId> nodes) {
  constexpr std::size_t kPieceBytes = std::size_t{64} << 20;
  places_.reset(nodes.empty() ? 0 : host_.rows);
  std::fill(places_.begin(), places_.end(), kAbsent);
  std::vector<std::uint32_t> places(nodes.size());
  for (std::uint32_t place = 0; place < nodes.size(); ++place) places[place] = places_[nodes[place]] = place;

  table_.data = rows_.emplace(backend).reset_exactly(nodes.size() * host_.row_bytes());
  table_.rows = nodes.size();
  const std::size_t piece_rows = divide_up(kPieceBytes, host_.row_bytes());
  Array<std::byte> piece;
  for (std::size_t first = 0; first < nodes.size(); first += piece_rows) {
    const std::size_t count = std::min(piece_rows, nodes.size() - first);
    piece.reset(count * host_.row_bytes());
    copy_rows(host_, nodes.subspan(first, count), places.data() + first, first, piece.data());
    rows_->write(first * host_.row_bytes(), {piece.data(), piece.size()});
  }
}

RowLookup FeatureStore::add_lookup(BatchBuffer& buffer, Slice<NodeId> listed,
                                   std::span<const NodeId> nodes) const {
  if (holds_all_) return {.table = table_, .places = listed.first(nodes.size())};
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
  copy_rows(host_, nodes, buffer.host(lookup.places).data(), table_.rows, buffer.host(lookup.extra).data());
  return lookup;
}

void FeatureStore::gather(const BatchPlan& plan, std::span<const NodeId> nodes, bool are_fetched,
                          NodeRows& rows, BatchBuffer& buffer) const {
  std::size_t dense_rows = 0;
  std::size_t bag_rows = 0;
  for (std::size_t level = 0; level < plan.size(); ++level) {
    if (plan[level].dense && features_.dense.width > 0) dense_rows = rows.counts[level];
    if (plan[level].bags && features_.sparse.width > 0) bag_rows = rows.counts[level];
  }

  rows.bags = add_bags(buffer, features_.sparse, nodes.first(bag_rows));
  rows.transposed_bags.resize(plan.size());
  for (std::size_t level = 0; level < plan.size() && features_.sparse.width > 0; ++level) {
    if (!plan[level].transposed_bags) continue;
    rows.transposed_bags[level] =
        features_.sparse.width > plan[level].most_bag_columns
            ? add_occurring_columns(buffer, rows.bags, rows.counts[level])
            : add_transposed_bags(buffer, rows.bags, rows.counts[level], features_.sparse.width);
  }
  if (table_.rows > 0 || (rows_ && table_.halves)) {
    rows.lookup = add_lookup(buffer, rows.nodes, nodes.first(dense_rows));
    return;
  }
  const MixedMatrix out = add_rows(buffer, rows.dense, dense_rows, plan[0].may_round && !are_fetched);
  if (!are_fetched) cpu::gather(table_of(features_.dense), nodes.data(), out);
}

void FeatureStore::reduce(const SampledEdges& edges, MixedMatrix out, Array<float>& scratch) const {
  cpu::aggregate(table_of(features_.dense), {.sparse = edges.on_host(), .output = out}, scratch);
}

MixedMatrix FeatureStore::add_rows(BatchBuffer& buffer, DenseRows& rows, std::size_t count,
                                   bool may_round) const {
  const std::size_t width = table_.width;
  if (may_round && width % 2 == 0) {
    rows = {.rounded = buffer.add<Bf16>(count * width)};
    return {DevicePtr(buffer.host(rows.rounded).data()).as<std::byte>(), count, width, true};
  }
  rows = {.floats = buffer.add<float>(count * width)};
  return {DevicePtr(buffer.host(rows.floats).data()), count, width};
}

}  // namespace gnntrain
