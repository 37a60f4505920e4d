// Guesses when each table's rows came about.
#pragma once

#include <optional>
#include <span>

#include "inspect/schema.h"

namespace gnntrain {

// The first column that gives every row such a time.
std::optional<std::size_t> time_column(const TableProfile& table);

// The same for years, which more often describe a thing than say when its row came about.
std::optional<std::size_t> year_column(const TableProfile& table);

// Gives a `time` to the schema's edges, and to the tables that refer to others, where theirs can be compared
// with the column `time` of the table `root`. A table without one takes that of a row which it refers to. The
// `lasting` tables get none. Columns that may be filled in later are left out, with a note, and edges that
// get no time have a note too.
void add_table_times(UserFiles& files, std::size_t root, std::size_t time, const std::vector<bool>& lasting,
                     Schema& schema);

// The table that `name` stands for, also in the singular or the plural.
std::optional<std::size_t> find_table(std::span<const TableProfile> tables, const std::string& name);

}  // namespace gnntrain
