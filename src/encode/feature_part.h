// A node's input is made of parts, each from one source: a column, a group of columns or a matrix.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/array.h"
#include "encode/normalize.h"
#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

enum class PartKind { matrix, number, flags, category, set, vector, date, text, constant, degree };

constexpr bool has_words(PartKind kind) {
  return kind == PartKind::category || kind == PartKind::set || kind == PartKind::text;
}

// What each of a text's distinct words counts, so that all texts are vectors of length 1.
inline float word_weight(std::size_t words) { return 1 / std::sqrt(static_cast<float>(words)); }

// What it takes to make the same part of new data. The steps apply in the order of the members.
struct Recipe {
  PartKind kind = PartKind::matrix;
  std::vector<std::string> columns;  // Their names, or the positions of those without one.

  std::string separator;  // Between the members of a set.
  std::vector<std::string>
      values;               // Of a category, set or text: what each feature stands for, unless hashed.
  std::size_t buckets = 0;  // If not 0, a value's feature is its XXH3-64 hash modulo this.

  bool log = false;          // x becomes sign(x) ln(1 + |x|).
  std::vector<double> fill;  // For each feature, what replaces a missing value. Empty: that is an error.
  bool row_normalized = false;
  std::vector<double> mean;  // With `deviation`, empty unless standardised.
  std::vector<double> deviation;

  // A model of format 1 hashes values as they are spelled, and has durations in the unit of their file.
  bool is_of_format_1 = false;
};

// `values` is either dense or sparse.
struct FeaturePart {
  NodeFeatures values;
  Recipe recipe;
};

// Normalises `values`, and notes that in the recipe.
FeaturePart matrix_part(NodeFeatures values, Recipe recipe, Normalize method);

// The same values in sparse form, if at most a quarter of them are not zero.
NodeFeatures sparse_if_mostly_zero(DenseFeatures dense);

SparseFeatures to_sparse(const DenseFeatures& dense);
DenseFeatures to_dense(const SparseFeatures& sparse);

// Puts the dense parts side by side, and likewise the sparse ones. A part with fewer than `nodes` rows
// goes on with zeros. What needs no joining is not copied, so a mapped matrix stays mapped.
NodeFeatures join_features(std::vector<FeaturePart> parts, std::size_t nodes);

// Rows of ones at `columns`, which `offsets` cuts into rows as in CSR. Within a row they may come in any
// order, and one that is repeated counts once. Those of a `text` have their `word_weight` instead.
SparseFeatures multi_hot(std::size_t width, Array<std::uint64_t> offsets, Array<std::uint32_t> columns,
                         PartKind kind = PartKind::set);

struct FeatureValue {
  std::size_t feature = 0;
  float value = 0;
};

// Replaces `row` by the node's values that are not zero, in ascending order of feature.
void read_row(const NodeFeatures& features, std::size_t node, std::vector<FeatureValue>& row);
std::uint64_t hash_of(std::span<const FeatureValue> values);

// For nodes without features: a category of the number of their in-edges.
FeaturePart degree_part(const Graph& graph, std::size_t type);

// Row i of the result is row `order[i]`.
NodeFeatures reorder_rows(const NodeFeatures& features, std::span<const std::uint32_t> order);

}  // namespace gnntrain
