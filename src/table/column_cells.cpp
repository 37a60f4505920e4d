#include "table/column_cells.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "base/unicode.h"
#include "table/stored_text.h"
#include "table/values.h"

namespace gnntrain {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

void read_numbers(const ColumnSource& source, const RowBlock& block, std::span<double> values) {
  const std::size_t count = block.numbers(source.column.index, source.column.mark, values);
  if (count == block.size()) return;
  source.refuse(
      block.first_row() + count,
      fmt::format("has {}, which is no number with a decimal {}",
                  quote(block.texts(source.column.index)[count]),
                  source.column.mark == DecimalMark::point ? "point" : "comma"),
      fmt::format("correct the cell, or give the column another type in {}.features", source.section));
}

void read_dates(const ColumnSource& source, const RowBlock& block, std::span<double> values) {
  const auto texts = block.texts(source.column.index);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto days = parse_date(texts[i], source.column.date_order);
    if (!days && !means_missing(texts[i])) {
      source.refuse(block.first_row() + i,
                    fmt::format("has {}, which is no date{}", quote(texts[i]),
                                parse_date(texts[i], other_than(source.column.date_order))
                                    ? " in the column's order of day and month"
                                    : ""),
                    fmt::format("write it as 2024-03-31, or give the column another type in {}.features",
                                source.section));
    }
    values[i] = days.value_or(kMissing);
  }
}

// Columns that want a logarithm mostly hold small counts, which are looked up.
double signed_log(double value) {
  static const auto of_counts = [] {
    std::array<double, 1024> logs = {};
    for (std::size_t count = 0; count < logs.size(); ++count)
      logs[count] = std::log1p(static_cast<double>(count));
    return logs;
  }();
  const double size = std::abs(value);
  const std::size_t count = size < static_cast<double>(of_counts.size()) ? static_cast<std::size_t>(size) : 0;
  return std::copysign(static_cast<double>(count) == size ? of_counts[count] : std::log1p(size), value);
}

}  // namespace

std::string ColumnSource::name() const {
  const std::string& own = table.names()[column.index];
  return own.empty() ? std::to_string(column.index) : own;
}

void ColumnSource::refuse(std::size_t row, std::string_view what, std::string fix) const {
  throw DataError(table.place(row), fmt::format("{} {}", table.describe(column.index), what), std::move(fix));
}

double prepare_value(double value, const ColumnSource& source, const RowBlock& block, std::size_t i) {
  const FeatureConfig& config = source.column.config;
  if (config.transform == Transform::log) value = signed_log(value);
  if (std::abs(value) <= std::numeric_limits<float>::max()) return value;
  if (!std::isfinite(value) && config.missing != Missing::error) return kMissing;

  const std::string_view text = block.texts(source.column.index)[i];
  const std::size_t row = block.first_row() + i;
  if (std::isfinite(value)) {
    source.refuse(row, fmt::format("has {}, which is too large for float32", quote(text)),
                  "correct the cell, or give the column transform: log");
  }
  source.refuse(
      row,
      text.empty()
          ? "has no value"
          : fmt::format("has {} value: {}", std::isnan(value) ? "a missing" : "an infinite", quote(text)),
      fmt::format("correct the cell, or give a fill rule in {}.features: {{{}: {{type: {}, missing: mean}}}}",
                  source.section, source.name(), name_of(config.type)));
}

void read_values(const ColumnSource& source, const RowBlock& block, std::span<double> values) {
  (source.column.config.type == FeatureType::date ? read_dates : read_numbers)(source, block, values);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = prepare_value(values[i] * source.column.factor, source, block, i);
}

void read_list(const ColumnSource& source, const RowBlock& block, std::size_t i, std::size_t& width,
               bool is_trained, std::vector<double>& values) {
  const std::size_t row = block.first_row() + i;
  if (!block.number_list(source.column.index, i, values)) {
    source.refuse(
        row, fmt::format("has {}, which is no list of numbers", quote(block.texts(source.column.index)[i])),
        "write it as [0.5, 2], or with spaces, semicolons or bars between the numbers");
  }
  if (width == 0) width = values.size();
  if (!values.empty() && values.size() != width) {
    source.refuse(row,
                  fmt::format("has a list of {}, but {} {}", values.size(),
                              is_trained ? "the model was trained on" : "the rows above have", width),
                  "give all lists one length, or make the column a set");
  }
  if (values.empty()) prepare_value(kMissing, source, block, i);
  for (double& value : values) value = prepare_value(value, source, block, i);
}

void for_each_word(std::string_view cell, const FeatureConfig& config,
                   FunctionRef<void(std::string_view)> use) {
  if (config.type == FeatureType::text) return means_missing(cell) ? void() : for_each_folded_word(cell, use);
  if (config.type != FeatureType::set) return use(cell);
  if (std::vector<std::string> members; parse_member_list(cell, members)) {
    for (const std::string& member : members) use(member);
    return;
  }
  for (std::size_t begin = 0; begin < cell.size();) {
    const std::size_t end = std::min(cell.find(config.separator, begin), cell.size());
    const std::string_view member = trim(cell.substr(begin, end - begin));
    if (!member.empty()) use(member);
    begin = end + config.separator.size();
  }
}

std::uint32_t bucket_of(std::string_view word, std::uint64_t buckets, bool as_spelled) {
  std::string buffer;
  if (!as_spelled) word = plain_value(word, buffer);
  return static_cast<std::uint32_t>(XXH3_64bits(word.data(), word.size()) % buckets);
}

}  // namespace gnntrain
