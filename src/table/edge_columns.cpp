#include "table/edge_columns.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "base/parallel.h"
#include "table/column_types.h"

namespace gnntrain {
namespace {

constexpr int kMostTimeDigits = 9;
constexpr Time kSecondsInDay = 86'400;

Time power_of_ten(int digits) { return digits == 0 ? 1 : 10 * power_of_ten(digits - 1); }

// `whole` and `fraction` of a second or another unit, in steps of 10^-digits.
std::optional<Time> in_steps(Time whole, long double fraction, int digits) {
  const Time steps = power_of_ten(digits);
  Time time = 0;
  const bool overflows =
      __builtin_mul_overflow(whole, steps, &time) ||
      __builtin_add_overflow(time, std::llround(fraction * static_cast<long double>(steps)), &time);
  return overflows || time == kAlways ? std::nullopt : std::optional(time);
}

std::optional<Time> number_time(std::string_view text, int digits) {
  text = trim(text);
  const char* end = text.data() + text.size();
  Time whole = 0;
  if (const auto read = std::from_chars(text.data(), end, whole); read.ec == std::errc() && read.ptr == end)
    return digits == 0 && whole != kAlways ? whole : in_steps(whole, 0, digits);
  // A comma could as well group thousands.
  const std::optional<double> rough =
      text.find(',') == text.npos ? parse_number(text, DecimalMark::point) : std::nullopt;
  if (!rough || !(std::abs(*rough) < 0x1p63)) return std::nullopt;
  long double value = 0;
  if (std::from_chars(text.data(), end, value).ptr != end) value = *rough;
  return in_steps(static_cast<Time>(std::floor(value)), value - std::floor(value), digits);
}

std::optional<Time> date_time(std::string_view text, DateOrder order, int digits) {
  const std::optional<Instant> instant = parse_instant(text, order);
  return instant ? in_steps(instant->days * kSecondsInDay + instant->seconds, instant->fraction, digits)
                 : std::nullopt;
}

// What the cells of a column of times need.
struct TimeDigits {
  int decimals = 0;
  int wholes = 0;  // Of the longest number.

  void add(std::string_view text, bool is_date) {
    const std::size_t point =
        is_date ? text.find('.', text.find(':')) : std::min({text.find('.'), text.find('e'), text.find('E')});
    if (!is_date)
      wholes = std::max(wholes, static_cast<int>(std::min({point, text.size(), std::size_t{19}})));
    if (point == text.npos) return;
    if (!is_date && text.find_first_of("eE", point) != text.npos) {
      // No spelling of a double has more than 17 digits that count.
      const double value = std::abs(parse_number(text, DecimalMark::point).value_or(0));
      if (value < 1e19)
        add(fmt::format("{:.{}f}", value, value < 1e6 ? kMostTimeDigits : value < 1e12 ? 3 : 0), false);
      return;
    }
    std::string_view fraction = text.substr(point + 1, kMostTimeDigits);
    fraction = fraction.substr(0, fraction.find_first_not_of("0123456789"));
    decimals = std::max(decimals, static_cast<int>(fraction.find_last_not_of('0') + 1));
  }

  std::uint8_t digits() const { return static_cast<std::uint8_t>(std::clamp(18 - wholes, 0, decimals)); }
};

// What a column of times could mean as dates. The last four count from 1970.
enum class TimeForm {
  plain,
  date,
  digits_of_date,
  digits_of_instant,
  seconds,
  milliseconds,
  microseconds,
  nanoseconds
};

// Of 20240305 or 20240305143000.
std::optional<Time> seconds_of_digits(Time digits, TimeForm form) {
  const Time clock = form == TimeForm::digits_of_instant ? digits % 1'000'000 : 0;
  const Time day = form == TimeForm::digits_of_instant ? digits / 1'000'000 : digits;
  const std::chrono::year_month_day date = std::chrono::year(static_cast<int>(day / 10'000)) /
                                           static_cast<int>(day / 100 % 100) / static_cast<int>(day % 100);
  if (day < 19000101 || day > 21001231 || !date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kSecondsInDay + clock / 10'000 * 3600 +
         clock / 100 % 100 * 60 + clock % 100;
}

struct TimeRange {
  double least = 0;
  double most = 0;
  TimeForm form = TimeForm::plain;
};

TimeRange range_of(const TimeColumn& column) {
  const auto [least, most] = std::ranges::minmax(column.times);
  const auto steps = static_cast<double>(power_of_ten(column.unit.digits));
  TimeRange range = {static_cast<double>(least) / steps, static_cast<double>(most) / steps};
  for (const auto& [form, start] : {std::pair{TimeForm::seconds, 1e8},
                                    {TimeForm::milliseconds, 1e11},
                                    {TimeForm::microseconds, 1e14},
                                    {TimeForm::nanoseconds, 1e17}}) {
    if (range.least >= start && range.most < 100 * start) range.form = form;
  }
  for (const TimeForm form : {TimeForm::digits_of_date, TimeForm::digits_of_instant}) {
    if (steps == 1 && std::ranges::all_of(
                          column.times, [&](Time time) { return seconds_of_digits(time, form).has_value(); }))
      range.form = form;
  }
  if (column.unit.is_date) range.form = TimeForm::date;
  return range;
}

// Numbers that overlap are in one unit, whatever that is.
bool differ_in_unit(const TimeRange& one, const TimeRange& other) {
  return one.form != other.form && (one.form == TimeForm::date || other.form == TimeForm::date ||
                                    one.most < other.least || other.most < one.least);
}

void read_as_dates(TimeColumn& column, TimeForm form) {
  column.unit.is_date = true;
  if (form >= TimeForm::seconds)
    column.unit.digits +=
        static_cast<std::uint8_t>(3 * (static_cast<int>(form) - static_cast<int>(TimeForm::seconds)));
  if (form != TimeForm::digits_of_date && form != TimeForm::digits_of_instant) return;
  for (Time& time : column.times) time = seconds_of_digits(time, form).value();
}

[[noreturn]] void refuse_times(const TimeColumn& one, const TimeColumn& other) {
  throw DataError(
      fmt::format("{}.time has {} and {}.time has {}, which cannot be compared", one.section,
                  time_text(one.times[0], one.unit), other.section, time_text(other.times[0], other.unit)),
      "write all times as dates, or as numbers in one unit");
}

}  // namespace

// The first cell says whether the column holds dates.
TimeReader::TimeReader(const Table& table, std::size_t column, const TableConfig& config,
                       const std::string& section, Readings* readings)
    : table_(table), column_(column) {
  TimeDigits digits;
  bool may_be_in_doubt = false;
  table.scan([&](const RowBlock& block) {
    const std::span<const std::string_view> cells = block.texts(column);
    if (block.first_row() == 0)
      unit_.is_date =
          parse_date(cells[0], DateOrder::day_first) || parse_date(cells[0], DateOrder::month_first);
    for (const std::string_view cell : cells) {
      digits.add(cell, unit_.is_date);
      may_be_in_doubt = may_be_in_doubt || (unit_.is_date && cell.find_first_not_of("0123456789") != 4);
    }
  });
  unit_.digits = digits.digits();
  if (may_be_in_doubt)
    order_ = type_columns(table, {{column, {FeatureType::date}}}, config, section, readings)[0].date_order;
}

void TimeReader::read(const RowBlock& block, std::span<Time> times) const {
  const std::span<const std::string_view> texts = block.texts(column_);
  for (std::size_t i = 0; i < block.size(); ++i) {
    const std::optional<Time> time = i > 0 && texts[i] == texts[i - 1] ? times[i - 1]
                                     : unit_.is_date ? date_time(texts[i], order_, unit_.digits)
                                                     : number_time(texts[i], unit_.digits);
    if (!time) {
      throw DataError(table_.place(block.first_row() + i),
                      fmt::format("{} has {}, which is no {}", table_.describe(column_), quote(texts[i]),
                                  unit_.is_date ? "date, as its first cell is" : "time"),
                      "give every row a number, or every row a date such as 2024-03-05 14:30; `where` can "
                      "leave out the others");
    }
    times[i] = *time;
  }
}

Array<Time> TimeReader::read_all() const {
  Array<Time> times;
  table_.scan_waves([&](Wave wave) {
    times.resize(end_row(wave));
    parallel_for(wave.size(), [&](std::size_t at) {
      read(*wave[at], {&times[wave[at]->first_row()], wave[at]->size()});
    });
  });
  return times;
}

TimeUnit to_one_unit(std::span<TimeColumn> columns, bool prefers_dates) {
  if (columns.empty()) return {};
  if (columns.size() == 1 && !prefers_dates) return columns[0].unit;
  std::vector<TimeRange> ranges;
  for (const TimeColumn& column : columns) ranges.push_back(range_of(column));
  const auto unlike = [&](const TimeRange& one) {
    return std::ranges::find_if(ranges, [&](const TimeRange& other) { return differ_in_unit(one, other); });
  };
  const bool are_mixed =
      std::ranges::any_of(ranges, [&](const TimeRange& range) { return unlike(range) != ranges.end(); });
  for (std::size_t at = 0; are_mixed && at < columns.size(); ++at) {
    if (ranges[at].form != TimeForm::plain) continue;
    const auto other =
        std::ranges::find_if(ranges, [](const TimeRange& range) { return range.form != TimeForm::plain; });
    refuse_times(columns[at], columns[static_cast<std::size_t>(other - ranges.begin())]);
  }
  const bool are_dates =
      are_mixed || (prefers_dates && std::ranges::count(ranges, TimeForm::plain, &TimeRange::form) == 0);
  for (std::size_t at = 0; are_dates && at < columns.size(); ++at)
    read_as_dates(columns[at], ranges[at].form);

  const TimeColumn& finest =
      *std::ranges::max_element(columns, {}, [](const TimeColumn& column) { return column.unit.digits; });
  for (const TimeColumn& column : columns) {
    const Time steps = power_of_ten(finest.unit.digits - column.unit.digits);
    for (Time& time : column.times) {
      if (std::abs(time) > INT64_MAX / steps) refuse_times(column, finest);
      time *= steps;
    }
  }
  return finest.unit;
}

TimeUnit to_fine_unit(std::span<TimeColumn> columns, TimeUnit unit) {
  constexpr std::uint8_t kFineDigits = 6;
  if (unit.digits >= kFineDigits) return unit;
  const Time steps = power_of_ten(kFineDigits - unit.digits);
  const auto is_too_large = [&](Time time) { return std::abs(time) > INT64_MAX / 4 / steps; };
  for (const TimeColumn& column : columns) {
    if (std::ranges::any_of(column.times, is_too_large)) return unit;
  }
  for (const TimeColumn& column : columns) {
    for (Time& time : column.times) time *= steps;
  }
  return {unit.is_date, kFineDigits};
}

Time steps_in_one(TimeUnit unit) { return power_of_ten(unit.digits); }

std::optional<Time> time_from_text(std::string_view text, TimeUnit unit) {
  if (!unit.is_date) return number_time(text, unit.digits);
  std::optional<Time> time = number_time(text, 0);
  if (!time) {
    const std::optional<Time> one = date_time(text, DateOrder::day_first, unit.digits);
    const std::optional<Time> other = date_time(text, DateOrder::month_first, unit.digits);
    return one && other && one != other ? std::nullopt : one ? one : other;
  }
  TimeColumn column = {{&*time, 1}};
  const TimeForm form = range_of(column).form;
  if (form == TimeForm::plain) return std::nullopt;
  read_as_dates(column, form);
  const Time steps = power_of_ten(column.unit.digits);
  return in_steps(*time / steps, static_cast<long double>(*time % steps) / static_cast<long double>(steps),
                  unit.digits);
}

std::string time_text(Time time, TimeUnit unit) {
  for (; unit.digits > 0 && time % 10 == 0; time /= 10) --unit.digits;
  const Time steps = power_of_ten(unit.digits);
  const bool borrows = unit.is_date && time % steps < 0;
  const Time whole = time / steps - (borrows ? 1 : 0);
  const std::string start = unit.is_date ? fmt::format("{:%F %T}", fmt::gmtime(whole))
                                         : fmt::format("{}{}", time < 0 ? "-" : "", std::abs(whole));
  return unit.digits == 0 ? start
                          : fmt::format("{}.{:0{}}", start, std::abs(time - whole * steps), unit.digits);
}

WeightReader::WeightReader(const Table& table, std::size_t column, const TableConfig& config,
                           const std::string& section, Readings* readings)
    : table_(table),
      column_(column),
      mark_(type_columns(table, {{column, {FeatureType::number}}}, config, section, readings)[0].mark) {}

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
