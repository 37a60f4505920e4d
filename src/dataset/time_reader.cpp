#include "dataset/time_reader.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <string_view>

#include "dataset/column_survey.h"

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

}  // namespace gnntrain
