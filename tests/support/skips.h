// Names each test that was skipped, whole or in part, on a line that starts with "[skipped]". doctest only
// counts them, along with those filtered out.
#pragma once

#include <string>
#include <string_view>

namespace gnntrain::testing {

// Of the test case that is running.
void note_skipped_part(const std::string& where_and_why);
std::string_view current_suite();

}  // namespace gnntrain::testing
