#include "encode/column_encoder.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <optional>

#include "encode/column_transform.h"
#include "encode/saved_columns.h"
#include "table/lookalikes.h"
#include "table/row_filter.h"

namespace gnntrain {
namespace {

[[noreturn]] void refuse_empty(const ColumnSource& source, const char* what) {
  source.refuse(0, fmt::format("has no {} in any row", what),
                fmt::format("remove it from {}.features", source.section));
}

// Of each of `width` columns, over the values that are there.
template <class T>
std::vector<double> means_of(const Array<T>& values, std::size_t width, const ColumnSource& source) {
  std::vector<double> sums(width);
  std::vector<double> counts(width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    sums[i % width] += values[i];
    counts[i % width] += 1;
  }
  if (width == 0 || std::ranges::max(counts) == 0) refuse_empty(source, "value");
  for (std::size_t i = 0; i < width; ++i) sums[i] /= std::max(counts[i], 1.0);
  return sums;
}

template <class T>
void fill_gaps(Array<T>& values, const std::vector<double>& fill) {
  for (std::size_t i = 0; i < values.size() && !fill.empty(); ++i) {
    if (std::isnan(values[i])) values[i] = static_cast<T>(fill[i % fill.size()]);
  }
}

// One dense feature, standardised in double precision, so that timestamps keep their differences.
class NumberEncoder final : public ColumnEncoder {
 public:
  explicit NumberEncoder(ColumnSource source) : source_(std::move(source)) {}

  void add(const RowBlock& block) override {
    values_.resize(block.first_row() + block.size());
    read_values(source_, block, {&values_[block.first_row()], block.size()});
  }

  FeaturePart finish() override {
    const FeatureConfig& config = source_.column.config;
    Array<double> values = std::move(values_);
    const std::vector<double> fill = vector_recipe(config, "", means_of(values, 1, source_)).fill;
    fill_gaps(values, fill);
    const auto rows = static_cast<double>(values.size());
    double shift = 0;
    for (const double value : values) shift += value - values[0];
    const double mean = values[0] + shift / rows;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    PartEncoding part = {number_recipe(config, source_.name(), mean, std::sqrt(squares / rows))};
    part.recipe.fill = fill;
    Array<float> features(values.size());
    ColumnTransform(part).encode(values, config.missing, features);
    return {{.dense = {1, std::move(features)}}, std::move(part.recipe)};
  }

 private:
  ColumnSource source_;
  Array<double> values_;
};

// Lists of one length; sparse if they are mostly zero.
class VectorEncoder final : public ColumnEncoder {
 public:
  VectorEncoder(ColumnSource source, Normalize normalize)
      : source_(std::move(source)), normalize_(normalize) {}

  void add(const RowBlock& block) override {
    for (std::size_t i = 0; i < block.size(); ++i) {
      read_list(source_, block, i, width_, false, list_);
      // Rows that had no list are filled in here too, once the width is known.
      const std::size_t filled = values_.size();
      values_.resize((block.first_row() + i + 1) * width_);
      float* out = values_.end() - list_.size();
      std::fill(values_.begin() + filled, out, std::numeric_limits<float>::quiet_NaN());
      for (const double value : list_) *out++ = static_cast<float>(value);
    }
  }

  FeaturePart finish() override {
    Recipe recipe = vector_recipe(source_.column.config, source_.name(), means_of(values_, width_, source_));
    fill_gaps(values_, recipe.fill);
    return matrix_part(sparse_if_mostly_zero({width_, std::move(values_)}), std::move(recipe), normalize_);
  }

 private:
  ColumnSource source_;
  Normalize normalize_;
  std::size_t width_ = 0;
  Array<float> values_;
  std::vector<double> list_;
};

// Columns of 0 and 1, as they are; sparse if they are mostly zero.
class FlagEncoder final : public ColumnEncoder {
 public:
  FlagEncoder(std::vector<ColumnSource> sources, const PartEncoding* saved)
      : sources_(std::move(sources)), saved_(saved) {}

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
    if (saved_ != nullptr)
      return part_as_saved({{sources_.size(), std::move(values_)}}, *saved_, sources_[0].table.file());
    Recipe recipe{.kind = PartKind::flags};
    for (const ColumnSource& source : sources_) recipe.columns.push_back(source.name());
    return {sparse_if_mostly_zero({sources_.size(), std::move(values_)}), std::move(recipe)};
  }

 private:
  std::vector<ColumnSource> sources_;
  const PartEncoding* saved_;
  Array<float> values_;
};

// A category, a set or a text, as sparse features: one for each value of the vocabulary, or for each bucket.
// An empty cell is a category of its own, and a set without members.
class WordEncoder final : public ColumnEncoder {
 public:
  explicit WordEncoder(ColumnSource source) : source_(std::move(source)) {}

  void add(const RowBlock& block) override {
    const FeatureConfig& config = source_.column.config;
    for (const std::string_view cell : block.texts(source_.column.index)) {
      for_each_word(cell, config, [&](std::string_view word) {
        words_.push_back(config.buckets ? bucket_of(word, *config.buckets)
                                        : vocabulary_.add(word, offsets_.size()));
      });
      offsets_.push_back(words_.size());
    }
  }

  FeaturePart finish() override {
    const FeatureConfig& config = source_.column.config;
    SortedStrings sorted = vocabulary_.vocabulary(config.type);
    if (!config.buckets) renumber(sorted.ranks);
    if (words_.empty())
      refuse_empty(source_, config.type == FeatureType::text ? "word that recurs" : "member");
    if (config.type == FeatureType::category)
      warn_of_lookalikes(sorted.strings, source_.table.file(), source_.table.describe(source_.column.index));
    const std::size_t width = config.buckets.value_or(sorted.strings.size());
    const Recipe recipe = word_recipe(config, source_.name(), std::move(sorted.strings));
    return {{.sparse = multi_hot(width, std::move(offsets_), std::move(words_), recipe.kind)}, recipe};
  }

 private:
  void renumber(std::span<const std::uint32_t> ranks) {
    std::size_t kept = 0;
    for (std::size_t row = 1, at = 0; row < offsets_.size(); offsets_[row++] = kept) {
      for (; at < offsets_[row]; ++at) {
        if (ranks[words_[at]] != StringIndex::kAbsent) words_[kept++] = ranks[words_[at]];
      }
    }
    words_.resize(kept);
  }

  ColumnSource source_;
  WordCounts vocabulary_;
  Array<std::uint64_t> offsets_{1};
  Array<std::uint32_t> words_;
};

// A column of any type but flags, as a trained model has it.
class SavedEncoder final : public ColumnEncoder {
 public:
  SavedEncoder(ColumnSource source, const PartEncoding& part, bool expects_unseen = false)
      : source_(std::move(source)), part_(part), transform_(part), expects_unseen_(expects_unseen) {}

  void add(const RowBlock& block) override {
    if (!has_words(part_.recipe.kind)) {
      values_.resize((block.first_row() + block.size()) * part_.width);
      return transform_.read_dense(source_, block, std::span(values_).last(block.size() * part_.width));
    }
    // A category is a set of one.
    for (const std::string_view cell : block.texts(source_.column.index)) {
      transform_.read_set(cell, source_.column.config, found_, expects_unseen_ ? nullptr : &unseen_);
      for (const std::uint32_t word : found_) words_.push_back(word);
      offsets_.push_back(words_.size());
    }
  }

  FeaturePart finish() override {
    unseen_.warn(source_.table.file(), source_.table.describe(source_.column.index));
    if (has_words(part_.recipe.kind))
      return {{.sparse = multi_hot(part_.width, std::move(offsets_), std::move(words_), part_.recipe.kind)},
              part_.recipe};
    const NodeFeatures features = {{part_.width, std::move(values_)}};
    if (part_.recipe.kind == PartKind::vector) return part_as_saved(features, part_, source_.table.file());
    return {features, part_.recipe};
  }

 private:
  ColumnSource source_;
  const PartEncoding& part_;
  ColumnTransform transform_;
  bool expects_unseen_;
  UnseenValues unseen_;
  Array<float> values_;
  Array<std::uint64_t> offsets_{1};
  Array<std::uint32_t> words_;
  std::vector<std::uint32_t> found_;
};

const PartEncoding* part_of(const TypeEncoding* saved, std::size_t column) {
  for (const PartEncoding& part :
       saved != nullptr ? std::span(saved->parts) : std::span<const PartEncoding>()) {
    if (column < part.recipe.columns.size()) return &part;
    column -= part.recipe.columns.size();
  }
  return nullptr;
}

}  // namespace

std::vector<std::unique_ptr<ColumnEncoder>> make_encoders(const Table& table,
                                                          std::span<const FeatureColumn> columns,
                                                          Normalize normalize, const std::string& section,
                                                          const TypeEncoding* saved) {
  std::vector<std::unique_ptr<ColumnEncoder>> encoders;
  std::vector<ColumnSource> flags;
  const PartEncoding* saved_flags = nullptr;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const FeatureType type = columns[at].config.type;
    const PartEncoding* part = part_of(saved, at);
    ColumnSource source{table, columns[at], section};
    if (columns[at].is_flag) {
      flags.push_back(std::move(source));
      saved_flags = part;
    } else if (part != nullptr) {
      encoders.push_back(std::make_unique<SavedEncoder>(std::move(source), *part));
    } else if (type == FeatureType::number || type == FeatureType::date) {
      encoders.push_back(std::make_unique<NumberEncoder>(std::move(source)));
    } else if (type == FeatureType::vector) {
      encoders.push_back(std::make_unique<VectorEncoder>(std::move(source), normalize));
    } else {
      encoders.push_back(std::make_unique<WordEncoder>(std::move(source)));
    }
  }
  if (!flags.empty()) encoders.push_back(std::make_unique<FlagEncoder>(std::move(flags), saved_flags));
  return encoders;
}

std::vector<FeaturePart> encode_table(const Table& table,
                                      std::span<const std::unique_ptr<ColumnEncoder>> encoders) {
  if (!encoders.empty())
    table.scan_with(encoders.size(),
                    [&](std::size_t at, const RowBlock& block) { encoders[at]->add(block); });
  std::vector<FeaturePart> parts;
  for (const auto& encoder : encoders) parts.push_back(encoder->finish());
  return parts;
}

std::vector<FeaturePart> encode_by_marked_rows(const SharedTable& table, std::vector<FeatureColumn> columns,
                                               std::span<const std::uint8_t> marks, Normalize normalize,
                                               const std::string& section) {
  const bool has_marked = std::ranges::count(marks, 0) < std::ssize(marks);
  const auto flags =
      std::ranges::stable_partition(columns, [](const FeatureColumn& column) { return !column.is_flag; });
  const SharedTable marked = marked_rows(table, marks);
  const auto fitters = make_encoders(*marked, columns, normalize, section, nullptr);
  if (!fitters.empty())
    marked->scan_with(fitters.size(),
                      [&](std::size_t at, const RowBlock& block) { fitters[at]->add(block); });

  std::deque<PartEncoding> fitted;
  std::vector<std::unique_ptr<ColumnEncoder>> encoders;
  for (std::size_t at = 0; at < fitters.size(); ++at) {
    std::optional<FeaturePart> part;
    try {
      if (has_marked) part = fitters[at]->finish();
    } catch (const DataError&) {
      part.reset();
    }
    if (!part) {
      spdlog::warn("{}: {} is left out, as it has no value before validation starts", table->file(),
                   table->describe(columns[at].index));
      continue;
    }
    const PartEncoding& own = fitted.emplace_back(lay_out_parts({&*part, 1}, 0)[0]);
    if (columns[at].is_flag) {
      std::vector<ColumnSource> sources;
      for (const FeatureColumn& column : flags) sources.push_back({*table, column, section});
      encoders.push_back(std::make_unique<FlagEncoder>(std::move(sources), &own));
    } else {
      encoders.push_back(
          std::make_unique<SavedEncoder>(ColumnSource{*table, columns[at], section}, own, true));
    }
  }
  return encode_table(*table, encoders);
}

}  // namespace gnntrain
