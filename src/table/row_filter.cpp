#include "table/row_filter.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "table/column_claims.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

constexpr std::size_t kBlankRow = SIZE_MAX;

class PickedBlock final : public RowBlock {
 public:
  PickedBlock(const RowBlock& block, std::vector<std::size_t> rows, std::size_t first_row,
              std::size_t columns)
      : block_(block), rows_(std::move(rows)), first_row_(first_row), texts_(columns) {}

  std::size_t first_row() const override { return first_row_; }
  std::size_t size() const override { return rows_.size(); }
  std::size_t source_row(std::size_t i) const override { return block_.source_row(rows_[i]); }
  bool stores_numbers(std::size_t column) const override { return block_.stores_numbers(column); }

  // In the table that it was picked from, which may itself have only some of the files' rows.
  std::size_t row_in_whole(std::size_t i) const { return block_.first_row() + rows_[i]; }

  std::span<const std::string_view> texts(std::size_t column) const override {
    const std::lock_guard lock(mutex_);
    if (texts_[column].empty()) {
      const std::span<const std::string_view> all = block_.texts(column);
      for (const std::size_t row : rows_) texts_[column].push_back(row == kBlankRow ? "" : all[row]);
    }
    return texts_[column];
  }

  // A row that is left out may hold anything.
  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    std::vector<double> all(block_.size());
    if (block_.numbers(column, mark, all) < all.size()) return parse_numbers(column, mark, values);
    for (std::size_t i = 0; i < rows_.size(); ++i)
      values[i] = rows_[i] == kBlankRow ? std::nan("") : all[rows_[i]];
    return rows_.size();
  }

  bool number_list(std::size_t column, std::size_t i, std::vector<double>& values) const override {
    values.clear();
    return rows_[i] == kBlankRow || block_.number_list(column, rows_[i], values);
  }

 private:
  const RowBlock& block_;
  std::vector<std::size_t> rows_;
  std::size_t first_row_;
  mutable std::mutex mutex_;
  mutable std::vector<std::vector<std::string_view>> texts_;
};

// Some rows of another table.
class PickedTable : public TableView {
 public:
  using TableView::TableView;

  void scan_waves(FunctionRef<void(Wave)> visit) const final {
    std::size_t seen = 0;
    std::size_t kept = 0;
    scan_changed(
        whole(),
        [&](const RowBlock& block) -> std::unique_ptr<RowBlock> {
          std::vector<std::size_t> rows = pick(block);
          seen += block.size();
          if (rows.empty()) return nullptr;
          const std::size_t first = std::exchange(kept, kept + rows.size());
          return std::make_unique<PickedBlock>(block, std::move(rows), first, names().size());
        },
        visit);
    finish_scan(kept, seen);
  }

  Place place(std::size_t row) const override {
    struct Found : std::exception {};
    try {
      scan([&](const RowBlock& block) {
        if (row >= block.first_row() + block.size()) return;
        row = static_cast<const PickedBlock&>(block).row_in_whole(row - block.first_row());
        throw Found();
      });
    } catch (const Found&) {
      return whole().place(row);
    }
    return {file()};
  }

 private:
  virtual std::vector<std::size_t> pick(const RowBlock& block) const = 0;
  virtual void finish_scan(std::size_t /*kept*/, std::size_t /*seen*/) const {}
};

class FilteredTable final : public PickedTable {
 public:
  FilteredTable(SharedTable table, const TableConfig& config, const std::string& section)
      : PickedTable(std::move(table)), filter_(whole(), config, section), section_(section) {}

 private:
  std::vector<std::size_t> pick(const RowBlock& block) const override {
    return filter_.kept_rows(whole(), block);
  }

  void finish_scan(std::size_t kept, std::size_t seen) const override {
    if (kept == 0 && seen > 0) {
      throw DataError({file()}, fmt::format("none of the {} rows meets {}.where", seen, section_),
                      "check its values, which are compared as they are spelled, and its bounds");
    }
    if (!std::exchange(has_logged_, true))
      spdlog::info("{}: {}.where keeps {} of {} rows", file(), section_, kept, seen);
  }

  RowFilter filter_;
  std::string section_;
  mutable bool has_logged_ = false;
};

class MarkedTable final : public PickedTable {
 public:
  MarkedTable(SharedTable table, std::span<const std::uint8_t> marks)
      : PickedTable(std::move(table)), marks_(marks) {}

 private:
  std::vector<std::size_t> pick(const RowBlock& block) const override {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < block.size(); ++row) {
      if (marks_[block.first_row() + row] != 0) rows.push_back(row);
    }
    return rows;
  }

  std::span<const std::uint8_t> marks_;
};

}  // namespace

void expect_conditions(TableHints& hints, const TableConfig& config) {
  for (const auto& [key, conditions] : config.where) expect_column(hints, key);
}

RowFilter::RowFilter(const Table& table, const TableConfig& config, const std::string& section)
    : section_(section) {
  for (const auto& [key, conditions] : config.where) {
    FeatureColumn column = {find_column(table, column_for_key(table, key), section, "where"),
                            {.missing = Missing::mean}};
    std::vector<Limit> limits;
    std::vector<std::string> wanted;
    std::vector<std::string> unwanted;
    for (const std::string& text : conditions) {
      const Condition condition = parse_condition(text);
      if (!is_bound(condition.comparison)) {
        (condition.comparison == Comparison::equal ? wanted : unwanted).push_back(condition.value);
        continue;
      }
      const Limited limit = parse_limit(condition.value).value();
      limits.push_back({condition.comparison, limit.value});
      column.config.type = limit.is_date ? FeatureType::date : FeatureType::number;
    }
    if (!limits.empty()) column = type_columns(table, {column}, config, section).at(0);
    tests_.push_back({key, column, std::move(limits), KnownValues(wanted), KnownValues(unwanted)});
  }
}

std::vector<std::size_t> RowFilter::kept_rows(const Table& table, const RowBlock& block) const {
  std::vector<std::size_t> rows(block.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (const Test& test : tests_) {
    FeatureColumn column = test.column;
    column.index = find_column(table, column_for_key(table, test.key), section_, "where");
    const std::span<const std::string_view> cells = block.texts(column.index);
    const auto fails_limits = [&](std::size_t row) {
      const std::optional<double> value =
          means_missing(cells[row]) ? std::nan("")
          : column.config.type == FeatureType::date
              ? parse_date(cells[row], column.date_order)
              : parse_number(cells[row],
                             block.stores_numbers(column.index) ? DecimalMark::point : column.mark);
      if (!value) {
        throw DataError(
            table.place(block.first_row() + row),
            fmt::format("{} has {}, which is no {}", table.describe(column.index), quote(cells[row]),
                        name_of(column.config.type)),
            fmt::format("correct the cell, or leave its row out by an earlier entry of {}.where", section_));
      }
      return !std::ranges::all_of(
          test.limits, [&](const Limit& limit) { return holds(*value, limit.comparison, limit.value); });
    };
    std::erase_if(rows, [&](std::size_t row) {
      return (test.wanted.size() > 0 && !test.wanted.has(cells[row])) || test.unwanted.has(cells[row]) ||
             (!test.limits.empty() && fails_limits(row));
    });
  }
  return rows;
}

std::unique_ptr<RowBlock> RowFilter::blanked(const Table& table, const RowBlock& block,
                                             std::span<const std::size_t> kept) {
  std::vector<std::size_t> rows(block.size(), kBlankRow);
  for (const std::size_t row : kept) rows[row] = row;
  return std::make_unique<PickedBlock>(block, std::move(rows), block.first_row(), table.names().size());
}

SharedTable filter_rows(SharedTable table, const TableConfig& config, const std::string& section) {
  if (config.where.empty() || table->names().empty()) return table;
  return std::make_shared<FilteredTable>(std::move(table), config, section);
}

SharedTable marked_rows(SharedTable table, std::span<const std::uint8_t> marks) {
  return std::make_shared<MarkedTable>(std::move(table), marks);
}

}  // namespace gnntrain
