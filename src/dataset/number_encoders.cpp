#include "dataset/number_encoders.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "dataset/column_cells.h"
#include "dataset/saved_part.h"

namespace gnntrain {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

[[noreturn]] void refuse_empty(const ColumnSource& source) {
  source.refuse(0, "has no value in any row", fmt::format("remove it from {}.features", source.section));
}

// A fill rule may also be given only now, for a column that had no gaps in training.
template <class T>
void fill_as_saved(Array<T>& values, const ColumnSource& source) {
  const Recipe& recipe = source.column.saved->recipe;
  const bool wants_mean = source.column.config.missing == Missing::mean;
  const std::vector<double>& fill = recipe.fill.empty() && wants_mean ? recipe.mean : recipe.fill;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) values[i] = fill.empty() ? 0 : static_cast<T>(fill[i % fill.size()]);
  }
}

FeaturePart standardized(const Array<double>& values, Recipe recipe) {
  Array<float> floats(values.size());
  std::ranges::transform(values, floats.begin(), [&](double value) { return standardize(value, recipe); });
  return {{.dense = {1, std::move(floats)}}, std::move(recipe)};
}

// Replaces the NaNs in a matrix of `width` columns. Returns what the recipe needs to know.
template <class T>
Recipe fill_missing(Array<T>& values, std::size_t width, const ColumnSource& source, PartKind kind) {
  const FeatureConfig& config = source.column.config;
  Recipe recipe{.kind = kind, .columns = {source.name()}, .log = config.transform == Transform::log};
  if (config.missing == Missing::error) return recipe;

  std::vector<double> sums(width);
  std::vector<double> counts(width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    sums[i % width] += values[i];
    counts[i % width] += 1;
  }
  if (std::ranges::max(counts) == 0) refuse_empty(source);
  for (std::size_t i = 0; i < width; ++i) {
    recipe.fill.push_back(config.missing == Missing::mean && counts[i] > 0 ? sums[i] / counts[i] : 0);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) values[i] = static_cast<T>(recipe.fill[i % width]);
  }
  return recipe;
}

class NumberEncoder final : public ColumnEncoder {
 public:
  explicit NumberEncoder(ColumnSource source) : source_(std::move(source)) {}

  void add(const RowBlock& block) override {
    values_.resize(block.first_row() + block.size());
    read_values(source_, block, {&values_[block.first_row()], block.size()});
  }

  FeaturePart finish() override {
    Array<double> values = std::move(values_);
    if (const PartEncoding* saved = source_.column.saved) {
      fill_as_saved(values, source_);
      return standardized(values, saved->recipe);
    }
    Recipe recipe = fill_missing(values, 1, source_, is_date() ? PartKind::date : PartKind::number);
    const auto rows = static_cast<double>(values.size());
    double shift = 0;
    for (const double value : values) shift += value - values[0];
    const double mean = values[0] + shift / rows;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    // A constant column is not scaled, even where a filled-in mean differs from it by rounding.
    const double spread = std::sqrt(squares / rows);
    const double deviation = spread > 1e-12 * std::abs(mean) ? spread : 1;

    recipe.mean = {mean};
    recipe.deviation = {deviation};
    return standardized(values, std::move(recipe));
  }

 private:
  bool is_date() const { return source_.column.config.type == FeatureType::date; }

  ColumnSource source_;
  Array<double> values_;
};

class VectorEncoder final : public ColumnEncoder {
 public:
  VectorEncoder(ColumnSource source, Normalize normalize)
      : source_(std::move(source)),
        normalize_(normalize),
        width_(source_.column.saved == nullptr ? 0 : source_.column.saved->width) {}

  void add(const RowBlock& block) override {
    for (std::size_t i = 0; i < block.size(); ++i) {
      read_list(block, i);
      if (list_.empty()) prepare_value(kMissing, source_, block, i);
      // Rows that had no list are filled in here too, once the width is known.
      const std::size_t filled = values_.size();
      values_.resize((block.first_row() + i + 1) * width_);
      float* out = values_.end() - list_.size();
      std::fill(values_.begin() + filled, out, kMissing);
      for (const double value : list_) *out++ = static_cast<float>(prepare_value(value, source_, block, i));
    }
  }

  FeaturePart finish() override {
    if (const PartEncoding* saved = source_.column.saved) {
      fill_as_saved(values_, source_);
      return part_as_saved({{width_, std::move(values_)}}, *saved, source_.table.file());
    }
    if (width_ == 0) refuse_empty(source_);
    Recipe recipe = fill_missing(values_, width_, source_, PartKind::vector);
    return matrix_part(sparse_if_mostly_zero({width_, std::move(values_)}), std::move(recipe), normalize_);
  }

 private:
  void read_list(const RowBlock& block, std::size_t i) {
    const std::size_t row = block.first_row() + i;
    if (!block.number_list(source_.column.index, i, list_)) {
      const std::string_view text = block.texts(source_.column.index)[i];
      source_.refuse(row, fmt::format("has {}, which is no list of numbers", quote(text)),
                     "write it as [0.5, 2], or with spaces, semicolons or bars between the numbers");
    }
    if (width_ == 0) width_ = list_.size();
    if (!list_.empty() && list_.size() != width_) {
      source_.refuse(
          row,
          fmt::format("has a list of {}, but {} {}", list_.size(),
                      source_.column.saved == nullptr ? "the rows above have" : "the model was trained on",
                      width_),
          "give all lists one length, or make the column a set");
    }
  }

  ColumnSource source_;
  Normalize normalize_;
  std::size_t width_;
  Array<float> values_;
  std::vector<double> list_;
};

class FlagEncoder final : public ColumnEncoder {
 public:
  explicit FlagEncoder(std::vector<ColumnSource> sources) : sources_(std::move(sources)) {}

  void add(const RowBlock& block) override {
    const std::size_t width = sources_.size();
    values_.resize((block.first_row() + block.size()) * width);
    std::vector<double> numbers(block.size());
    for (std::size_t column = 0; column < width; ++column) {
      read_values(sources_[column], block, numbers);
      for (std::size_t i = 0; i < block.size(); ++i) {
        const double value = numbers[i];
        values_[(block.first_row() + i) * width + column] = std::isnan(value) ? 0 : static_cast<float>(value);
      }
    }
  }

  FeaturePart finish() override {
    if (const PartEncoding* saved = sources_[0].column.saved) {
      return part_as_saved({{sources_.size(), std::move(values_)}}, *saved, sources_[0].table.file());
    }
    Recipe recipe{.kind = PartKind::flags};
    for (const ColumnSource& source : sources_) recipe.columns.push_back(source.name());
    return {sparse_if_mostly_zero({sources_.size(), std::move(values_)}), std::move(recipe)};
  }

 private:
  std::vector<ColumnSource> sources_;
  Array<float> values_;
};

}  // namespace

std::unique_ptr<ColumnEncoder> number_encoder(ColumnSource source) {
  return std::make_unique<NumberEncoder>(std::move(source));
}

std::unique_ptr<ColumnEncoder> vector_encoder(ColumnSource source, Normalize normalize) {
  return std::make_unique<VectorEncoder>(std::move(source), normalize);
}

std::unique_ptr<ColumnEncoder> flag_encoder(std::vector<ColumnSource> sources) {
  return std::make_unique<FlagEncoder>(std::move(sources));
}

}  // namespace gnntrain
