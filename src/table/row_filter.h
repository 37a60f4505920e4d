// The key `where` of a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/column_types.h"
#include "table/condition.h"
#include "table/table_views.h"
#include "table/values.h"

namespace gnntrain {

// Tells the search for the header about the columns that the conditions name.
void expect_conditions(TableHints& hints, const TableConfig& config);

// Says which rows meet all conditions. Any number of threads may use one at once. Every fault is a DataError.
class RowFilter {
 public:
  // `table` shows how its numbers and dates are written.
  RowFilter(const Table& table, const TableConfig& config, const std::string& section);

  // The rows of the block, counted from its first. `table` is the block's, and has the same columns in any
  // order.
  std::vector<std::size_t> kept_rows(const Table& table, const RowBlock& block) const;

  // The block with every other row blank. It must outlive the result.
  static std::unique_ptr<RowBlock> blanked(const Table& table, const RowBlock& block,
                                           std::span<const std::size_t> kept);

 private:
  struct Limit {
    Comparison comparison;
    double value = 0;
  };
  struct Test {
    std::string key;
    FeatureColumn column;  // How to read it, if there are limits.
    std::vector<Limit> limits;
    KnownValues wanted;
    KnownValues unwanted;
  };

  std::string section_;
  std::vector<Test> tests_;
};

// The rows that meet the config's conditions. Throws DataError if there are rows and none does.
SharedTable filter_rows(SharedTable table, const TableConfig& config, const std::string& section);

// The rows that have a mark, which must outlive the result.
SharedTable marked_rows(SharedTable table, std::span<const std::uint8_t> marks);

}  // namespace gnntrain
