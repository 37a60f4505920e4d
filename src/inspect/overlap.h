// What it shows that a column's values are among another table's ids.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "inspect/table_profile.h"

namespace gnntrain {

struct Overlap {
  double known = 0;    // The share of the column's distinct values that are ids.
  double covered = 0;  // The share of the ids that the column has.
  // So many would not be ids by chance, as any small whole number is where ids count from 1.
  bool is_telling = false;
  bool reaches_last = false;  // They are numbers that go about as far as the ids do.
};

// From a sample of the values.
Overlap overlap_of(const ColumnProfile& column, const ColumnProfile& ids);

// The cells with a value that is no id, and does not mean a missing one.
std::size_t count_unknown(const ColumnProfile& column, const ColumnProfile& ids);

// For each column, the numbers of a few of the `keys` that may hold its values. The time is linear in both.
std::vector<std::vector<std::size_t>> likely_keys(std::span<const ColumnProfile* const> columns,
                                                  std::span<const ColumnProfile* const> keys);

}  // namespace gnntrain
