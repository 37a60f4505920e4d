#include "table/column_claims.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "table/open_table.h"

namespace gnntrain {
namespace {

std::optional<std::int64_t> as_position(std::string_view key) {
  std::int64_t position = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), position);
  return error == std::errc() && end == key.data() + key.size() ? std::optional(position) : std::nullopt;
}

}  // namespace

void expect_column(TableHints& hints, const std::string& key) {
  if (!as_position(key)) hints.names.push_back(key);
}

config::NameOrIndex column_for_key(const Table& table, const std::string& key) {
  const auto position = table.find(key) ? std::nullopt : as_position(key);
  return position ? config::NameOrIndex(*position) : config::NameOrIndex(key);
}

std::optional<std::size_t> find_column_for_key(const Table& table, const std::string& key) {
  if (const auto column = table.find(key)) return column;
  const std::int64_t count = std::ssize(table.names());
  const std::int64_t position = as_position(key).value_or(count);
  return position >= -static_cast<std::int64_t>(table.stored_width()) && position < count
             ? std::optional(table.column(position, key))
             : std::nullopt;
}

std::size_t ColumnClaims::claim(const config::NameOrIndex& given, const std::string& key) {
  const std::size_t column = find_column(table_, given, section_, key);
  if (!keys_[column].empty()) {
    throw DataError(
        {table_.file()},
        fmt::format("{0} is both {1}.{2} and {1}.{3}", table_.describe(column), section_, keys_[column], key),
        "give each its own column");
  }
  keys_[column] = key;
  return column;
}

std::size_t ColumnClaims::claim_key(const config::NameOrIndex& given, const std::string& key) {
  const std::size_t column = find_column(table_, given, section_, key);
  if (id_columns_.insert(column).second) claim(given, key);
  return column;
}

std::vector<FeatureColumn> ColumnClaims::claim_features(const FeatureTableConfig& config) {
  std::vector<FeatureColumn> features;
  if (!config.features) {
    for (std::size_t column = 0; column < keys_.size(); ++column) {
      if (keys_[column].empty() && !is_row_number_column(table_, column)) features.push_back({column});
    }
    return features;
  }
  for (const std::size_t column : id_columns_) keys_[column].clear();
  for (const auto& [key, feature] : *config.features)
    features.push_back({claim(column_for_key(table_, key), "features." + key), feature});
  return features;
}

}  // namespace gnntrain
