// A mini-batch as the model reads it. Only the parts that its BatchPlan asked for are set.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/half.h"
#include "graph/graph.h"
#include "sample/batch_buffer.h"

namespace gnntrain {

struct SparseSlices {
  Slice<std::uint32_t> offsets;
  Slice<std::uint32_t> columns;
  Slice<float> weights;
  std::uint32_t longest = UINT32_MAX;  // As in SparseRows.
};

// Sparse features by column, or edges by source. Dropout or attention changes the weights, so it says where
// each comes from.
struct TransposedBags {
  SparseSlices entries;  // Without weights.
  Slice<std::uint32_t> order;
  // If set, `entries` has a row only for each of these columns, which are those that occur.
  std::optional<Slice<std::uint32_t>> columns;
};

// Dense rows that the device looks up: in a table that it holds, or among those that follow in the batch.
struct RowLookup {
  FeatureTable table;
  Slice<std::uint32_t> places;
  Slice<std::byte> extra;
  bool is_cache = false;  // The table holds the rows that are read most.
};

// A hop that the device reduces out of a table that it holds. With no edges, no draw and no listing, the
// table already has each node's result.
struct DeviceReduction {
  FeatureTable table;
  Slice<NodeId> nodes;
  std::optional<SparseSlices> edges;
  std::optional<NeighborDraw> draw;
  Slice<HiddenEdge> hidden;  // From the draw.
};

// All the in-edges of the batch's nodes, which the device lists out of an adjacency that it holds.
struct EdgeListing {
  NeighborDraw draw;
  DevicePtr<const std::uint32_t> places;  // As in ListEdges.
  Slice<std::uint32_t> offsets;
  std::size_t entries = 0;
};

// Where a node may have several rows: each node once, and the rows that are its.
struct RowGroups {
  Slice<NodeId> nodes;
  SparseSlices rows;
};

// Rows of dense features. One of the two is set.
struct DenseRows {
  Slice<float> floats;
  Slice<Bf16> rounded;
};

// The nodes of one type.
struct NodeRows {
  Slice<NodeId> nodes;
  std::vector<std::size_t> counts;  // [level]
  DenseRows dense;
  std::optional<RowLookup> lookup;  // In place of `dense`.
  SparseSlices bags;
  std::vector<TransposedBags> transposed_bags;  // [level]
  std::optional<RowGroups> groups;
  // For the nodes that the last hop leads to: a 1, and for each relation that reaches them the sum of their
  // edges' weights. That is how often an encoder's bias counts when its input is reduced first.
  Slice<float> shares;
  // What a task makes of the times at which they are seen: for all of them, and for those of level 0.
  Slice<float> ages;
  Slice<float> history;
};

// What LevelNeeds asks for of a block's edge features.
struct EdgeInputs {
  Slice<float> dense;
  SparseSlices bags;
  SparseSlices by_column;
  Slice<std::uint32_t> targets;
};

// The in-edges of one level in one relation.
struct Block {
  std::size_t drawn = 0;
  SparseSlices edges;
  std::optional<EdgeListing> listing;  // In place of `edges`, in a batch of one level.
  SparseSlices transposed;
  TransposedBags by_source;
  DenseRows reduced;
  std::optional<DeviceReduction> on_device;  // In place of `reduced`.
  ConstMixed kept;                           // In place of both: what the device made of `on_device` before.
  EdgeInputs features;
};

// How some rows of a table, or of the nodes' vectors, are added up, and the same transposed.
struct Picks {
  SparseSlices forward;
  SparseSlices backward;
};

struct Batch {
  explicit Batch(Backend& backend) : buffer(backend) {}

  // After `buffer.send()`.
  SparseRows on_device(const SparseSlices& slices) const {
    return {slices.offsets.count - 1,      slices.columns.count,          buffer.device(slices.offsets),
            buffer.device(slices.columns), buffer.device(slices.weights), slices.longest};
  }

  // `own` counts as one more type, after those of the graph.
  const NodeRows& rows_of(std::size_t type) const { return type < types.size() ? types[type] : own; }

  BatchBuffer buffer;
  std::vector<NodeRows> types;
  std::vector<std::vector<Block>> blocks;  // [level][relation]
  NodeRows own;              // The rows that a head works on, with the examples' own dense features.
  std::vector<Picks> roles;  // For each, the nodes that a row of `own` names, if the head asks for that.
  std::any head_inputs;      // Whatever else the head reads, as its task lays that out.
  std::size_t examples = 0;
  std::size_t other_examples = 0;  // Of the same step, on other ranks.
  // What the loss takes, if there is to be one: a class for each example, or a row of numbers.
  Slice<std::int32_t> labels;
  Slice<float> targets;
};

}  // namespace gnntrain
