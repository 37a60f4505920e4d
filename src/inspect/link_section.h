#pragma once

#include "inspect/data_section.h"

namespace gnntrain {

// Whether the table is plainly a list of edges, and so needs no node table to be recognised.
bool is_edge_list(const TableProfile& table);

// As write_data_section, for link prediction on the largest table that can hold edges. Either end may lack a
// node table.
GraphOutline write_link_section(const UserFiles& files, ConfigText& text);

// The last key of `data`, and the task.
void write_link_task(bool has_times, ConfigText& text);

}  // namespace gnntrain
