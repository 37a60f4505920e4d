// A model as a short, fixed list of ops. Layers add to it; a Network runs it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "nn/model_shape.h"
#include "nn/op.h"
#include "sample/batch_plan.h"

namespace gnntrain {

// The part of the graph that is being added to: the nodes of `type` at `level`, and for higher levels the
// sources of `relation`. Values and ops get their types from it, so a layer serves any relation as it is.
struct Scope {
  std::size_t level = SIZE_MAX;
  std::size_t type = 0;
  std::size_t relation = 0;
  std::size_t source_type = 0;

  std::size_t type_at(std::size_t rows_level) const { return rows_level > level ? source_type : type; }
};

// The ops are kept in falling order of level, so each level can be finished before the next is begun.
struct OpList {
  Backend* backend = nullptr;
  Parameters* parameters = nullptr;
  bool training = false;
  bool bf16 = false;                   // Of its products.
  std::size_t sparse_rows = SIZE_MAX;  // Tables with more rows are learned row by row.
  std::size_t layer = 0;               // The one being added, counting from 1.

  std::vector<Relation> relations;
  std::vector<EdgeShape> edges;  // As in ModelShape.
  Scope scope;
  std::vector<std::unique_ptr<Op>> ops;
  std::vector<Value> values;
  BatchPlan plan;
  std::vector<ValueId> outputs;  // For each type that the model has outputs for, and then the head's.
  bool reads_joined = false;
  std::vector<ValueId> reads;  // Of the op that is being added.

  ValueId add_value(std::size_t level, std::size_t width, bool has_gradient,
                    Value::Source source = Value::Source::computed);
  // A value for an op that can write bfloat16.
  ValueId add_mixed_value(std::size_t level, std::size_t width, bool has_gradient);
  // The label gets the op's level and the list's `layer` and `scope`.
  void add(std::unique_ptr<Op> op, OpLabel label);

  // Each op says what it reads. `rows_level` is the level whose rows it reads, `op_level` its own.
  void note_read(ValueId id, std::size_t rows_level, std::size_t op_level, bool takes_bf16 = false);
  // For an op that adds to what an earlier one wrote. Returns the value.
  ValueId note_added_to(ValueId id);
  // After the last op: settles which values and features are bfloat16.
  void finish();
  LevelNeeds& needs(std::size_t level);

  // Of the scope's relation.
  EdgeShape edge_shape() const { return scope.relation < edges.size() ? edges[scope.relation] : EdgeShape(); }
};

}  // namespace gnntrain
