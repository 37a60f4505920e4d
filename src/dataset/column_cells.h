// What the cells of a typed column hold. Every fault is a DataError.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "dataset/column_encoder.h"

namespace gnntrain {

// Checks and transforms a value from row `i` of the block. One that is to be filled stays NaN.
double prepare_value(double value, const ColumnSource& source, const RowBlock& block, std::size_t i);
// Those of a column of numbers or dates.
void read_values(const ColumnSource& source, const RowBlock& block, std::span<double> values);

inline float standardize(double value, const Recipe& recipe) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp((value - recipe.mean[0]) / recipe.deviation[0], -kLargest, kLargest));
}

// The one value of a category, or each member of a set.
void for_each_word(std::string_view cell, const FeatureConfig& config,
                   FunctionRef<void(std::string_view)> use);
std::uint32_t bucket_of(std::string_view word, std::uint64_t buckets);

}  // namespace gnntrain
