#include "table/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <numeric>
#include <ranges>

#include "base/parallel.h"

namespace gnntrain {
namespace {

std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 20;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    list += (i > 0 ? ", " : "") + quote(names[i]);
  }
  if (names.size() > kMostListed) list += fmt::format(" and {} more", names.size() - kMostListed);
  return list;
}

}  // namespace

bool RowBlock::number_list(std::size_t column, std::size_t i, std::vector<double>& values) const {
  const std::string_view text = texts(column)[i];
  return parse_number_list(means_missing(text) ? "" : text, values);
}

std::size_t RowBlock::parse_numbers(std::size_t column, DecimalMark mark, std::span<double> values) const {
  std::size_t count = 0;
  for (const std::string_view cell : texts(column)) {
    const auto value = parse_number(cell, mark);
    if (!value) break;
    values[count++] = *value;
  }
  return count;
}

void Table::scan_waves(FunctionRef<void(Wave)> visit) const {
  scan([&](const RowBlock& block) {
    const RowBlock* only = &block;
    visit({&only, 1});
  });
}

void Table::scan_with(std::size_t readers, FunctionRef<void(std::size_t, const RowBlock&)> visit) const {
  scan_waves([&](Wave wave) {
    if (wave.size() == 1) {
      for (std::size_t reader = 0; reader < readers; ++reader) visit(reader, *wave[0]);
      return;
    }
    std::atomic<std::size_t> failed_turn = SIZE_MAX;  // Turns are numbered as one thread would take them.
    std::exception_ptr error;
    std::mutex mutex;
    parallel_for(readers, [&](std::size_t reader) {
      std::size_t turn = reader;
      try {
        for (; turn < wave.size() * readers && turn < failed_turn; turn += readers)
          visit(reader, *wave[turn / readers]);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (turn > failed_turn) return;
        failed_turn = turn;
        error = std::current_exception();
      }
    });
    if (error) std::rethrow_exception(error);
  });
}

std::vector<TablePart> Table::parts() const {
  std::size_t rows = 0;
  scan_waves([&](Wave wave) { rows = end_row(wave); });
  return {{0, rows}};
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  std::call_once(is_indexed_, [&] {
    for (std::size_t i = 0; i < names().size(); ++i) by_folded_name_.emplace(fold_name(names()[i]), i);
  });
  const auto [first, end] = by_folded_name_.equal_range(fold_name(name));
  const bool has_exact =
      std::any_of(first, end, [&](const auto& entry) { return names()[entry.second] == name; });
  std::optional<std::size_t> found;
  for (const auto& [folded, i] : std::ranges::subrange(first, end)) {
    if (has_exact && names()[i] != name) continue;
    if (found) {
      throw DataError({file()}, fmt::format("columns {} and {} are both named {}", *found, i, quote(name)),
                      "rename one, or give the column by its position; the first is 0");
    }
    found = i;
  }
  return found;
}

std::size_t Table::column(const std::string& name, std::string_view key) const {
  if (const auto found = find(name)) return *found;
  const bool has_names = !std::ranges::all_of(names(), &std::string::empty);
  throw DataError({file()}, fmt::format("there is no column {}, which {} names", quote(name), key),
                  has_names ? fmt::format("use one of {}", list_names(names()))
                            : "the table has no header: give the column by its position; the first is 0");
}

std::size_t Table::column(std::int64_t position, std::string_view key) const {
  const auto count = static_cast<std::int64_t>(names().size());
  const auto stored = static_cast<std::int64_t>(stored_width());
  if (position < -stored || position >= count) {
    throw DataError(
        {file()},
        fmt::format("{} is column {}, but the table has {} column{}", key, position, count,
                    count == 1 ? "" : "s"),
        "positions count from 0, and -1 is the last; if the count is wrong, set the table's separator");
  }
  return static_cast<std::size_t>(position < 0 ? position + stored : position);
}

std::string Table::describe(std::size_t column) const {
  const std::string& name = names()[column];
  return "column " + (name.empty() ? std::to_string(column) : quote(name));
}

std::vector<std::size_t> Table::match_columns(const std::vector<std::string>& own,
                                              const std::string& own_file) const {
  std::vector<std::size_t> columns(own.size());
  std::iota(columns.begin(), columns.end(), 0);
  if (own.empty() || own == names()) return columns;
  const std::string fix =
      "give all files of a table the same columns, leave this file out, or set the table's absent_columns to "
      "empty";
  if (own.size() != names().size()) {
    throw DataError(
        {own_file},
        fmt::format("this file has {} columns, but {} has {}", own.size(), file(), names().size()), fix);
  }
  std::vector<bool> is_taken(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto match = find(own[i]);
    if (!match || is_taken[*match]) {
      throw DataError({own_file}, fmt::format("the header has {}, unlike that of {}", quote(own[i]), file()),
                      fix);
    }
    is_taken[*match] = true;
    columns[i] = *match;
  }
  return columns;
}

}  // namespace gnntrain
