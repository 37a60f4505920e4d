#include "encode/column_transform.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

#include "base/number_text.h"
#include "table/column_claims.h"

namespace gnntrain {

void expect_features(TableHints& hints, const FeatureTableConfig& config, const TypeEncoding* saved) {
  if (saved != nullptr) {
    for (const PartEncoding& part : saved->parts) {
      for (const std::string& name : part.recipe.columns) expect_column(hints, name);
    }
  } else if (config.features) {
    for (const auto& [key, feature] : *config.features) expect_column(hints, key);
  }
}

Recipe number_recipe(const FeatureConfig& config, const std::string& name, double mean, double spread) {
  Recipe recipe = vector_recipe(config, name, {mean});
  recipe.kind = config.type == FeatureType::date ? PartKind::date : PartKind::number;
  recipe.mean = {mean};
  recipe.deviation = {usable_deviation(mean, spread)};
  return recipe;
}

Recipe vector_recipe(const FeatureConfig& config, const std::string& name, std::vector<double> means) {
  if (config.missing != Missing::mean) means.assign(config.missing == Missing::error ? 0 : means.size(), 0);
  return {.kind = PartKind::vector,
          .columns = {name},
          .log = config.transform == Transform::log,
          .fill = std::move(means)};
}

Recipe word_recipe(const FeatureConfig& config, const std::string& name, std::vector<std::string> values) {
  const bool is_set = config.type == FeatureType::set;
  return {is_set                             ? PartKind::set
          : config.type == FeatureType::text ? PartKind::text
                                             : PartKind::category,
          {name},
          is_set ? config.separator : "",
          std::move(values),
          config.buckets.value_or(0)};
}

std::uint32_t WordCounts::add(std::string_view word, std::size_t row) {
  const std::uint32_t number = words_.add(word);
  if (number == uses_.size()) uses_.push_back({1, row});
  Uses& uses = uses_[number];
  uses = {uses.rows + (uses.last_row == row ? 0 : 1), row};
  return number;
}

void WordCounts::add(const WordCounts& more) {
  for (std::size_t at = 0; at < more.words_.size(); ++at) {
    const std::uint32_t number = words_.add(more.words_[at]);
    uses_.resize(words_.size());
    uses_[number].rows += more.uses_[at].rows;
  }
}

SortedStrings WordCounts::vocabulary(FeatureType type) const {
  constexpr std::size_t kMostWords = 50'000;
  if (type != FeatureType::text) return sort_values(words_);
  std::vector<std::uint32_t> kept;
  for (std::uint32_t word = 0; word < words_.size(); ++word) {
    if (uses_[word].rows > 1) kept.push_back(word);
  }
  std::ranges::sort(kept, [&](std::uint32_t one, std::uint32_t other) {
    return uses_[one].rows != uses_[other].rows ? uses_[one].rows > uses_[other].rows
                                                : words_[one] < words_[other];
  });
  SortedStrings sorted = {{}, std::vector(words_.size(), StringIndex::kAbsent)};
  for (const std::uint32_t word : std::span(kept).first(std::min(kept.size(), kMostWords))) {
    sorted.ranks[word] = static_cast<std::uint32_t>(sorted.strings.size());
    sorted.strings.emplace_back(words_[word]);
  }
  return sorted;
}

void UnseenValues::warn(const std::string& file, const std::string& column,
                        std::optional<std::size_t> first_rows) const {
  if (uses_ == 0) return;
  spdlog::warn("{}: {} has values that training did not see, which count for nothing: {} in {}, such as {}",
               file, column, words_.size(),
               first_rows ? "the first " + counted(*first_rows, "row") : counted(uses_, "place"),
               quote(words_[0]));
}

ColumnTransform::ColumnTransform(const PartEncoding& part) : part_(&part), vocabulary_(part.recipe.values) {}

void ColumnTransform::read_dense(const ColumnSource& source, const RowBlock& block,
                                 std::span<float> features) const {
  const Missing rule = source.column.config.missing;
  std::vector<double> values(block.size());
  if (part_->recipe.kind != PartKind::vector) {
    read_values(source, block, values);
    return encode(values, rule, features);
  }
  std::size_t width = part_->width;
  for (std::size_t i = 0; i < block.size(); ++i) {
    read_list(source, block, i, width, true, values);
    values.resize(width, std::numeric_limits<double>::quiet_NaN());
    encode(values, rule, features.subspan(i * width, width));
  }
}

void ColumnTransform::encode(std::span<const double> values, Missing rule, std::span<float> features) const {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const Recipe& recipe = part_->recipe;
  // A fill rule may also be given only now, for a column that had no gaps in training.
  const std::vector<double>& fill = recipe.fill.empty() && rule == Missing::mean ? recipe.mean : recipe.fill;
  const bool is_scaled = recipe.kind != PartKind::vector;
  const double mean = is_scaled ? recipe.mean[0] : 0;
  const double deviation = is_scaled ? recipe.deviation[0] : 1;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const double value = !std::isnan(values[at]) ? values[at] : fill.empty() ? 0 : fill[at % fill.size()];
    features[at] = static_cast<float>(std::clamp((value - mean) / deviation, -kLargest, kLargest));
  }
}

void ColumnTransform::read_category(std::span<const std::string_view> cells,
                                    std::span<std::uint32_t> features, UnseenValues* unseen) const {
  if (const std::size_t buckets = part_->recipe.buckets; buckets > 0) {
    std::ranges::transform(cells, features.begin(), [&](std::string_view cell) {
      return bucket_of(cell, buckets, part_->recipe.is_of_format_1);
    });
    return;
  }
  vocabulary_.find(cells, features);
  for (std::size_t at = 0; unseen != nullptr && at < cells.size(); ++at) {
    if (features[at] == kUnseen) unseen->add(cells[at]);
  }
}

void ColumnTransform::read_set(std::string_view cell, const FeatureConfig& config,
                               std::vector<std::uint32_t>& features, UnseenValues* unseen) const {
  const std::size_t buckets = part_->recipe.buckets;
  features.clear();
  for_each_word(cell, config, [&](std::string_view word) {
    const std::uint32_t feature =
        buckets > 0 ? bucket_of(word, buckets, part_->recipe.is_of_format_1) : vocabulary_.find(word);
    if (feature != kUnseen) features.push_back(feature);
    if (feature == kUnseen && unseen != nullptr && config.type != FeatureType::text) unseen->add(word);
  });
  std::ranges::sort(features);
  features.erase(std::unique(features.begin(), features.end()), features.end());
}

}  // namespace gnntrain
