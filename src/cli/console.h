// Results go to standard output; logs and the status line go to standard error. No control character
// from the data reaches either.
#pragma once

#include <cstddef>
#include <string_view>

namespace gnntrain {

// Below 0 only warnings are logged, and above 0 details too. On a terminal, warnings have colour unless
// NO_COLOR is set; anywhere else, lines are plain and start with the time.
void start_logging(int verbosity);

// Finds the job's other ranks. From then on only the first prints results and logs, unless details are
// logged.
void join_ranks();

// Throws ResourceError if the text cannot be written, unless that is because the reader has gone.
void print_result(std::string_view text);

// The columns of the terminal that logs go to; 0 if they go elsewhere, or if it cannot rewrite a line.
std::size_t status_columns();

// Shows a line below the logs until it is replaced. An empty one removes it.
void show_status(std::string_view line);

}  // namespace gnntrain
