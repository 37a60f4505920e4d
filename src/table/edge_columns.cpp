#include "table/edge_columns.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>

#include "table/column_types.h"

namespace gnntrain {
namespace {

std::optional<Time> number_time(std::string_view text) {
  text = trim(text);
  Time whole = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
  if (error == std::errc() && end == text.data() + text.size())
    return whole == kAlways ? std::nullopt : std::optional(whole);
  // A comma could as well group thousands.
  const std::optional<double> value =
      text.find(',') == std::string_view::npos ? parse_number(text, DecimalMark::point) : std::nullopt;
  if (!value || !(std::abs(*value) < 0x1p63)) return std::nullopt;
  return static_cast<Time>(std::floor(*value));
}

std::optional<Time> date_time(std::string_view text, DateOrder order) {
  constexpr double kMillisecondsPerDay = 86'400'000;
  const std::optional<double> days = parse_date(text, order);
  if (!days) return std::nullopt;
  return static_cast<Time>(std::floor(std::round(*days * kMillisecondsPerDay) / 1000));
}

// The first cell says whether the column holds dates.
std::optional<DateOrder> find_order(const Table& table, std::size_t column, std::optional<DateOrder> given,
                                    const std::string& section, const Readings::Column& reading) {
  ColumnSurvey survey;
  bool has_dates = false;
  bool is_settled = false;
  table.scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size() && !is_settled; ++i) {
      const std::string_view text = block.texts(column)[i];
      survey.add(text, block.first_row() + i, false);
      has_dates = survey.dates > 0;
      const bool starts_with_year = text.find_first_not_of("0123456789") == 4;
      is_settled = !has_dates || given || survey.date_order || starts_with_year;
    }
  });
  if (!has_dates) return std::nullopt;
  for (const auto& order : {given, survey.date_order, reading.order()}) {
    if (order) return reading.keep(*order);
  }
  const std::optional<ColumnSurvey::Cell>& doubt = survey.first_doubtful_date;
  if (!doubt) return DateOrder::day_first;
  throw DataError(table.place(doubt->row),
                  fmt::format("{} has {}, in which the day or the month could come first",
                              table.describe(column), quote(doubt->text)),
                  fmt::format("set {}.date_order to dmy or mdy", section));
}

DecimalMark find_mark(const Table& table, std::size_t column, const Readings::Column& reading) {
  ColumnSurvey survey;
  table.scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size() && !survey.mark; ++i) {
      survey.add(block.texts(column)[i], block.first_row() + i, true);
    }
  });
  if (const auto mark = survey.mark ? survey.mark : reading.mark()) return reading.keep(*mark);
  const auto& doubt = survey.first_doubt;
  if (!doubt || (!table.suggests_decimal_comma() && doubt->text.find(',') == std::string::npos)) {
    return DecimalMark::point;
  }
  throw DataError(
      table.place(doubt->row),
      fmt::format("{} has {}, whose mark could start decimals or group thousands", table.describe(column),
                  quote(doubt->text)),
      "write the weights without a thousands mark, and one of them with other than three decimals");
}

}  // namespace

TimeReader::TimeReader(const Table& table, std::size_t column, std::optional<DateOrder> order,
                       const std::string& section, Readings* readings)
    : table_(table),
      column_(column),
      dates_(find_order(table, column, order, section, {readings, section, table, column})) {}

void TimeReader::read(const RowBlock& block, std::span<Time> times) const {
  const std::span<const std::string_view> texts = block.texts(column_);
  for (std::size_t i = 0; i < block.size(); ++i) {
    const std::optional<Time> time = dates_ ? date_time(texts[i], *dates_) : number_time(texts[i]);
    if (!time) {
      throw DataError(table_.place(block.first_row() + i),
                      fmt::format("{} has {}, which is no {}", table_.describe(column_), quote(texts[i]),
                                  dates_ ? "date, as its first cell is" : "time"),
                      "give every edge a 64-bit whole number, or every edge a date such as 2024-03-05 14:30");
    }
    times[i] = *time;
  }
}

WeightReader::WeightReader(const Table& table, std::size_t column, const Readings::Column& reading)
    : table_(table), column_(column), mark_(find_mark(table, column, reading)) {}

void WeightReader::read(const RowBlock& block, std::span<float> weights) const {
  std::vector<double> values(block.size());
  const std::size_t numbers = block.numbers(column_, mark_, values);
  for (std::size_t i = 0; i < block.size(); ++i) {
    if (i == numbers || !(values[i] >= 0 && values[i] <= std::numeric_limits<float>::max())) {
      throw DataError(table_.place(block.first_row() + i),
                      fmt::format("{} has {}, which is no weight", table_.describe(column_),
                                  quote(block.texts(column_)[i])),
                      "give every edge a finite number that is not below 0");
    }
    weights[i] = static_cast<float>(values[i]);
  }
}

void WeightReader::finish(Array<float>& weights) const {
  if (weights.empty() || std::ranges::max(weights) > 0) return;
  spdlog::warn("{}: the weights in {} are all zero, so they are ignored", table_.file(),
               table_.describe(column_));
  weights = {};
}

}  // namespace gnntrain
