// What an op sees while it runs: the batch, the weights, and the values that ops hand to one another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nn/inputs.h"
#include "nn/parameters.h"
#include "sample/batch.h"

namespace gnntrain {

class EpilogueState;
class Op;

using ValueId = std::size_t;

// input * weight + share * bias, which a product that reads it folds into its own weights.
struct DeferredEncoding {
  ValueId input = 0;
  Weight weight;  // With the bias as its last row.
  std::size_t share_column = 0;
};

// A matrix with a row for each node of one type at one level.
struct Value {
  enum class Source {
    computed,
    features,
    reduced_features,
    joined_features,
    shares,
    ages,
    history,
    deferred
  };

  Source source = Source::computed;
  std::size_t level = 0;
  std::size_t type = 0;
  std::size_t relation = 0;  // That reduced features came along.
  std::size_t width = 0;
  bool has_gradient = false;
  std::size_t last_level = 0;  // The lowest level with an op that reads it.
  // While the list is made: all of its ops so far can take it so. Features may still come as float32.
  bool is_bf16 = false;
  DeferredEncoding deferred;

  DeviceArray<float> data;
  DeviceArray<float> gradient;
  std::size_t gradient_rows = 0;  // The leading rows that some reader has added to in this step.

  // Set if a product writes it. Its first reader is the last to add to the gradient, and may leave that sum
  // to the product.
  EpilogueState* epilogue = nullptr;
  const Op* first_reader = nullptr;
  EdgeGradient along_edges;            // In this step.
  bool is_finished_by_reader = false;  // Its one reader applies the epilogue.

  // The room that `rows` of them take in `data`.
  std::size_t floats_for(std::size_t rows) const { return rows * (is_bf16 ? divide_up(width, 2) : width); }
};

// The part of a full neighbourhood that a batch holds, when it is evaluated chunk by chunk. A value that
// a lower level reads is then a table of all its rows, and any other has the chunk's rows alone.
struct Chunk {
  std::size_t level = 0;
  std::size_t type = 0;
  std::size_t first_row = 0;
};

struct Pass {
  Backend& backend;
  Parameters& parameters;
  std::vector<Value>& values;
  std::vector<DeviceArray<float>>& kept_bags;  // For each type.
  const Batch& batch;
  const Inputs& inputs;
  bool learns = false;
  std::uint64_t seed = 0;
  std::uint64_t step = 0;
  const Chunk* chunk = nullptr;  // Null if the batch is whole.
  // Those of the op that is running, which is why an op need not know that there are others.
  std::size_t type = 0;
  std::size_t relation = 0;

  bool training() const { return learns; }
  const NodeRows& nodes() const { return batch.rows_of(type); }
  std::size_t rows(std::size_t level) const { return nodes().counts[chunk == nullptr ? level : 0]; }
  const Block& block(std::size_t level) const { return batch.blocks[chunk == nullptr ? level : 0][relation]; }
  SparseRows edges(std::size_t level) const {
    return block(level).listing ? inputs.listed_edges() : batch.on_device(block(level).edges);
  }
  // For each source, the places of its edges among `edges`. They have no weights.
  SparseRows entries_by_source(std::size_t level) const {
    const TransposedBags& by_source = block(level).by_source;
    return {by_source.entries.offsets.count - 1, by_source.order.count,
            batch.buffer.device(by_source.entries.offsets), batch.buffer.device(by_source.order)};
  }

  // The sparse features after input dropout.
  DeviceArray<float>& kept_bag_weights() const { return kept_bags[type]; }

  // The value's rows for the nodes of `level` that are in the batch.
  ConstMixed read_mixed(ValueId id, std::size_t level) const;
  // All of its rows, which is what edges lead to.
  ConstMixed read_all_mixed(ValueId id) const;
  // Holds what an earlier op of this pass wrote to the value, if one did.
  MixedMatrix write_mixed(ValueId id) const;
  // The same three, for the ops that take only float32.
  ConstMatrix read(ValueId id, std::size_t level) const;
  ConstMatrix read_all(ValueId id) const;
  DeviceMatrix write(ValueId id) const;

  // All of its rows, of which the first `gradient_rows` are set.
  DeviceMatrix gradient(ValueId id) const;
  // For the op that wrote the value: the same, with zeros in the rows that no reader has set. If a part comes
  // `along_edges`, it is only the rows that are set.
  DeviceMatrix whole_gradient(ValueId id) const;
  // For a reader that is about to write the gradient's first `rows` rows, or all of them.
  struct Claim {
    DeviceMatrix total;
    std::size_t rows_to_add;  // Those that other readers have set.
  };
  Claim claim_gradient(ValueId id, std::size_t rows = SIZE_MAX) const;
  // Adds `part` to the leading rows of the gradient, if the value has one.
  void add_gradient(ValueId id, ConstMatrix part) const;

  // `layer` and `part`, which is below 256, tell one use of dropout from another.
  Dropout dropout(std::uint32_t keep, std::uint32_t layer, std::uint32_t part = 0) const;
};

}  // namespace gnntrain
