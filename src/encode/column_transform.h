// A column's fitted recipe at work. Nodes, streamed rows and new tables all become features through it, and
// which rows it was fitted on is their affair.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "encode/encoding.h"
#include "table/column_cells.h"
#include "table/values.h"

namespace gnntrain {

// The recipes that a column's statistics make. `means` has one for each feature.
Recipe number_recipe(const FeatureConfig& config, const std::string& name, double mean, double spread);
Recipe vector_recipe(const FeatureConfig& config, const std::string& name, std::vector<double> means);
Recipe word_recipe(const FeatureConfig& config, const std::string& name, std::vector<std::string> values);

// The words of a column of categories, sets or text, while its vocabulary is fitted.
class WordCounts {
 public:
  // The word's number. Rows come in order, and a word counts once in each.
  std::uint32_t add(std::string_view word, std::size_t row);
  void add(const WordCounts& more);

  // For a text, the commonest of the words that are in more than one row; the others' ranks are kAbsent.
  SortedStrings vocabulary(FeatureType type) const;

 private:
  struct Uses {
    std::size_t rows = 0;
    std::size_t last_row = 0;
  };

  StringIndex words_;
  Array<Uses> uses_;
};

// A constant is not scaled, even where a filled-in mean differs from it by rounding.
inline double usable_deviation(double mean, double spread) {
  return spread > 1e-12 * std::abs(mean) ? spread : 1;
}

// Tells the search for the header about the feature columns that the config names, or that a model was
// trained on.
void expect_features(TableHints& hints, const FeatureTableConfig& config, const TypeEncoding* saved);

// The words of a column that training did not see.
class UnseenValues {
 public:
  void add(std::string_view word) {
    words_.add(word);
    ++uses_;
  }
  // If there are any. `first_rows` is given where only so many were read.
  void warn(const std::string& file, const std::string& column,
            std::optional<std::size_t> first_rows = {}) const;

 private:
  StringIndex words_;
  std::size_t uses_ = 0;
};

// Any number of threads may use one at once. The part must outlive it. Every fault is a DataError.
class ColumnTransform {
 public:
  static constexpr std::uint32_t kUnseen = StringIndex::kAbsent;

  explicit ColumnTransform(const PartEncoding& part);

  // For a number, a date or a vector: the features of the block's rows, row after row. Only a vector's own
  // normalisation is left to do.
  void read_dense(const ColumnSource& source, const RowBlock& block, std::span<float> features) const;
  // The same of values that were read before, in which a NaN is missing.
  void encode(std::span<const double> values, Missing rule, std::span<float> features) const;

  // The feature of each cell of a category, or kUnseen.
  void read_category(std::span<const std::string_view> cells, std::span<std::uint32_t> features,
                     UnseenValues* unseen) const;
  // The features of one cell of a set or a text, ascending and each once.
  void read_set(std::string_view cell, const FeatureConfig& config, std::vector<std::uint32_t>& features,
                UnseenValues* unseen) const;

 private:
  const PartEncoding* part_;
  KnownValues vocabulary_;
};

}  // namespace gnntrain
