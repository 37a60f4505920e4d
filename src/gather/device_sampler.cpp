#include "gather/device_sampler.h"

#include <algorithm>
#include <utility>

namespace gnntrain {
namespace {

// Hands out the slices of the room that the device draws into.
struct Layout {
  template <class T>
  Slice<T> add(std::size_t count) {
    return {std::exchange(bytes, bytes + round_up(count * sizeof(T), kCacheLine)), count, true};
  }

  SparseSlices add_sparse(std::size_t rows, std::size_t entries) {
    return {add<std::uint32_t>(rows + 1), add<std::uint32_t>(entries), add<float>(entries)};
  }

  std::size_t bytes = 0;
};

template <class T>
DevicePtr<T> within(DevicePtr<std::byte> room, Slice<T> slice) {
  return (room + slice.offset).template as<T>();
}

SparseOutput within(DevicePtr<std::byte> room, const SparseSlices& slices) {
  return {within(room, slices.offsets), within(room, slices.columns), within(room, slices.weights)};
}

SparseSlices cut(const SparseSlices& slices, std::size_t rows, std::size_t entries) {
  return {slices.offsets.first(rows + 1), slices.columns.first(entries), slices.weights.first(entries)};
}

}  // namespace

DrawHop DeviceSampler::hop_from(std::size_t level, std::size_t most_rows, std::uint64_t step) const {
  const Graph& graph = *sampling_->graph;
  DrawHop hop = {gatherer_->resident_adjacency().value(), low_word(graph.node_count()), most_rows};
  hop.draw.fanout = sampling_->fanout_at(level, 0);
  hop.draw.replace = sampling_->config.replace;
  hop.draw.stream = sampling_->stream_at(step, level, 0);
  if (sampling_->plan[level + 1].reduced) hop.next_fanout = sampling_->fanout_at(level + 1, 0);
  return hop;
}

// With room for the most that each hop can draw. Returns the bytes.
std::size_t DeviceSampler::lay_out(std::size_t targets, std::uint64_t step, Batch& batch) {
  const BatchPlan& plan = sampling_->plan;
  const auto most_after = [&](const DrawHop& hop) {
    return std::min(hop.most_rows * (1 + hop.draw.fanout), targets + hop.graph_nodes);
  };
  hops_.clear();
  std::size_t most_rows = targets;
  for (std::size_t level = 0; level + 1 < plan.size(); ++level)
    most_rows = most_after(hops_.emplace_back(hop_from(level, most_rows, step)));

  Layout layout;
  layout.add<LevelSize>(plan.size());
  hidden_ = layout.add<HiddenEdge>(hidden_.count);
  batch.types.resize(1);
  batch.types[0].nodes = layout.add<NodeId>(most_rows);
  batch.blocks.assign(hops_.size() + (plan.back().reduced ? 1 : 0), std::vector<Block>(1));
  for (std::size_t level = 0; level < hops_.size(); ++level) {
    const DrawHop& hop = hops_[level];
    Block& block = batch.blocks[level][0];
    block.edges = layout.add_sparse(hop.most_rows, hop.most_entries());
    block.transposed = layout.add_sparse(most_after(hop), hop.most_entries());
    block.by_source.order = layout.add<std::uint32_t>(hop.most_entries());
  }
  return layout.bytes;
}

void DeviceSampler::point_into(DevicePtr<std::byte> room, const Batch& batch) {
  for (std::size_t level = 0; level < hops_.size(); ++level) {
    DrawHop& hop = hops_[level];
    const Block& block = batch.blocks[level][0];
    hop.draw.hidden = within(room, hidden_);
    hop.draw.hidden_count = low_word(hidden_.count);
    hop.sizes = room.as<LevelSize>() + level;
    hop.nodes = within(room, batch.types[0].nodes);
    hop.edges = within(room, block.edges);
    hop.transposed = within(room, block.transposed);
    hop.order = within(room, block.by_source.order);
  }
}

void DeviceSampler::cut_to(std::span<const LevelSize> sizes, Batch& batch) const {
  NodeRows& rows = batch.types[0];
  rows.nodes.count = sizes.back().nodes;
  rows.counts.clear();
  std::size_t dense_rows = 0;
  for (const LevelSize& size : sizes) {
    if (sampling_->plan[rows.counts.size()].dense) dense_rows = size.nodes;
    rows.counts.push_back(size.nodes);
  }
  rows.lookup = {gatherer_->store(0).device_table(), rows.nodes.first(dense_rows)};
  for (std::size_t level = 0; level < hops_.size(); ++level) {
    const LevelSize& next = sizes[level + 1];
    Block& block = batch.blocks[level][0];
    block.drawn = next.entries - sampling_->weighting->spare() * sizes[level].nodes;
    block.edges = cut(block.edges, sizes[level].nodes, next.entries);
    block.edges.longest = low_word(hops_[level].most_in_row());
    block.transposed = cut(block.transposed, next.nodes, next.entries);
    block.by_source = {block.transposed, block.by_source.order.first(next.entries)};
  }
}

void DeviceSampler::sample(const Neighborhood& start, std::uint64_t step, Batch& batch) {
  const std::span<const NodeId> targets = start.nodes[0];
  hidden_.count = start.hidden.size();
  batch.buffer.clear();
  const std::size_t bytes = lay_out(targets.size(), step, batch);
  point_into(batch.buffer.room_to_draw(bytes), batch);

  std::vector<LevelSize> sizes(sampling_->plan.size());
  sizes[0].nodes = low_word(targets.size());
  const std::span<std::byte> size_bytes = std::as_writable_bytes(std::span(sizes));
  head_.assign(size_bytes.begin(), size_bytes.end());
  const auto append = [&](std::size_t offset, std::span<const std::byte> part) {
    head_.resize(offset);
    head_.insert(head_.end(), part.begin(), part.end());
  };
  append(hidden_.offset, std::as_bytes(std::span(start.hidden)));
  append(batch.types[0].nodes.offset, std::as_bytes(targets));
  batch.buffer.draw(hops_, head_);
  std::copy_n(head_.begin(), size_bytes.size(), size_bytes.begin());

  cut_to(sizes, batch);
  if (!sampling_->plan.back().reduced) return;
  batch.blocks.back()[0] = {.drawn = sizes.back().next_edges,
                            .on_device = gatherer_->drawn_reduction(
                                batch.types[0].nodes, sampling_->stream_at(step, hops_.size(), 0), hidden_)};
}

}  // namespace gnntrain
