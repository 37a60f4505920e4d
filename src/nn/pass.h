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

// A matrix with a row for each node of one type at one level.
struct Value {
  enum class Source { computed, features, reduced_features, joined_features };

  Source source = Source::computed;
  std::size_t level = 0;
  std::size_t type = 0;
  std::size_t width = 0;
  bool has_gradient = false;
  std::size_t last_level = 0;  // The lowest level with an op that reads it.

  DeviceArray<float> data;
  DeviceArray<float> gradient;
  std::size_t gradient_rows = 0;  // The leading rows that some reader has added to in this step.

  // The first reader is the last to add to the gradient. If the writer has left its epilogue here, that
  // reader may undo it on the way.
  const Op* first_reader = nullptr;
  const EpilogueState* epilogue = nullptr;
  bool is_undone = false;  // In this step.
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
  // The sparse features after input dropout.
  DeviceArray<float>& kept_bag_weights() const { return kept_bags[type]; }

  // The value's rows for the nodes of `level` that are in the batch.
  ConstMatrix read(ValueId id, std::size_t level) const;
  // All of its rows, which is what edges lead to.
  ConstMatrix read_all(ValueId id) const;
  // Holds what an earlier op of this pass wrote to the value, if one did.
  DeviceMatrix write(ValueId id) const;

  // All of its rows, of which the first `gradient_rows` are set.
  DeviceMatrix gradient(ValueId id) const;
  // For the op that wrote the value: the same, with zeros in the rows that no reader has set.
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
