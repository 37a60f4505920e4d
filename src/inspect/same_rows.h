// Finds the tables that describe one type of node together.
#pragma once

#include "inspect/keys.h"
#include "inspect/user_files.h"

namespace gnntrain {

// Stacks tables whose ids one column of edges names alike, and joins those with the same ids. Returns the
// keys of the tables that are then left.
Keys unite_tables(UserFiles& files);

}  // namespace gnntrain
