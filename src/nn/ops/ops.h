// The ops that layers are made of. Each function adds one to a list and returns the value it writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nn/op_list.h"

namespace gnntrain {

struct Factors {
  ValueId input = 0;
  Weight weight;
  std::size_t heads = 1;  // As in LinearTerm.
};

// The sum of input * weight over the terms, for the nodes of `level`.
ValueId add_linear(OpList& list, std::size_t level, std::vector<Factors> terms, const EpilogueSpec& epilogue);

// For each node of `level`, the weighted sum of its neighbours' rows of `input`; added to `onto`, if given.
ValueId add_aggregate(OpList& list, std::size_t level, ValueId input, EpilogueSpec epilogue,
                      std::optional<ValueId> onto = {});

// For each node of `level`, that sum plus its own row of `addend`. Both have gradients.
ValueId add_aggregate_plus(OpList& list, std::size_t level, ValueId input, ValueId addend);

// For each node of `level`, that sum followed by its own row. This is for training, and is the one reader of
// `input`, which a product wrote.
ValueId add_aggregate_and_join(OpList& list, std::size_t level, ValueId input);

// For each node of `level`, the largest of its neighbours' rows of `input`, column by column.
ValueId add_aggregate_max(OpList& list, std::size_t level, ValueId input);

// For each node of `level`, its sparse features times `table`; added to `onto`, if given. `dropped` says
// that add_bag_dropout came before.
ValueId add_bag(OpList& list, std::size_t level, Weight table, bool dropped, EpilogueSpec epilogue,
                std::optional<ValueId> onto = {});

// The sum of the terms' rows, for the nodes of `level`. Of one term, it is a copy.
ValueId add_sum(OpList& list, std::size_t level, std::vector<ValueId> terms, const EpilogueSpec& epilogue);

// (1 + excess) * scaled + addend, for the nodes of `level` and a weight of one number.
ValueId add_scaled_sum(OpList& list, std::size_t level, Weight excess, ValueId scaled, ValueId addend,
                       const EpilogueSpec& epilogue);

// factor * input, for a fixed factor.
ValueId add_scaling(OpList& list, ValueId input, float factor);

// The features of the nodes of `level` as one dense matrix, `width` wide. `dropped` is as for add_bag.
ValueId add_join(OpList& list, std::size_t level, std::optional<ValueId> dense, bool dropped,
                 std::size_t width);

// Standardises all rows of `input`, which a learned op wrote, with the weights that PyG's norm `name` has.
ValueId add_norm(OpList& list, Norm norm, const std::string& name, ValueId input, EpilogueSpec epilogue);

// An op sets its weights' gradients, so each of several ops that share a weight takes a copy of its own.
Weight add_weight_copy(OpList& list, std::size_t level, Weight shared);

// A value that only add_linear and add_neighbor_sums can read.
ValueId add_deferred(OpList& list, std::size_t level, const DeferredEncoding& encoding);
// The value itself, or for a deferred one its rows worked out. Those are the nodes' own, not sums.
ValueId add_undeferred(OpList& list, std::size_t level, ValueId rows);
// For add_linear: replaces the terms that are deferred by their inputs, with both weights in one.
void fold_encodings(OpList& list, std::size_t level, std::vector<Factors>& terms);

// The matrix of `rows` rows that is `coefficients` * `bases`: one row, times a row for each basis.
Weight add_weight_mix(OpList& list, std::size_t level, Weight coefficients, Weight bases, std::size_t rows);

// For each node of `level`, its `features` if there are any, followed by its row of `table`. A training batch
// that lists a node twice must have `groups`.
ValueId add_embedding(OpList& list, std::size_t level, std::optional<ValueId> features, Weight table);

// For each row of a head, the weighted sum of the `vectors` of the nodes that it names in this role, or their
// largest values.
ValueId add_pick(OpList& list, std::size_t role, ValueId vectors, bool takes_largest = false);

// Input dropout, on the dense features and on the sparse ones.
ValueId add_feature_dropout(OpList& list, ValueId features, std::uint32_t keep);
void add_bag_dropout(OpList& list, std::size_t level, std::uint32_t keep);

}  // namespace gnntrain
