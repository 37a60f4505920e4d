// Results go to standard output; logs and the status line go to standard error. No control character
// from the data reaches either.
#pragma once

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "train/trainer.h"

namespace gnntrain {

// Below 0 only warnings are logged, and above 0 details too. On a terminal, warnings have colour unless
// NO_COLOR is set; anywhere else, lines are plain and start with the time.
void start_logging(int verbosity);

// While it lives, nothing below `least` is logged.
class QuietLog {
 public:
  explicit QuietLog(spdlog::level::level_enum least) { spdlog::set_level(std::max(before_, least)); }
  ~QuietLog() { spdlog::set_level(before_); }
  QuietLog(const QuietLog&) = delete;
  QuietLog& operator=(const QuietLog&) = delete;

 private:
  spdlog::level::level_enum before_ = spdlog::get_level();
};

// A program that runs this one as its child may set GNNTRAIN_SUPERVISED. It then gets each status as a line
// that starts with "progress: ", and after this call its own end sends this process SIGTERM.
void end_with_supervisor();

// Finds the job's other ranks. From then on only the first prints results and logs, unless details are
// logged.
const Ranks& join_ranks();
// The ranks of this process, for what it prints and for its exit. All other code is passed them.
Ranks& job();

// Throws ResourceError if the text cannot be written, unless that is because the reader has gone.
void print_result(std::string_view text);

// The columns of the terminal that logs go to; 0 if they go elsewhere, or if it cannot rewrite a line.
std::size_t status_columns();

// Shows a line below the logs until it is replaced. An empty one removes it.
void show_status(std::string_view line);

// A bar with the loss, the rate and the time left, shorter than `columns`. Training began `seconds` ago.
std::string progress_line(const Progress& progress, double seconds, std::size_t columns);

}  // namespace gnntrain
