// The lines of a run's metrics.jsonl as TensorBoard's scalars. An epoch is a step, and a number's path in its
// line, such as val/loss, is its tag.
//
// Each process writes a file of its own, since a TensorBoard that is running never reads a byte twice.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "io/event_file.h"

namespace gnntrain {

class TensorBoardLog {
 public:
  // Goes on from the event files in `folder`.
  explicit TensorBoardLog(std::filesystem::path folder);

  // Adds those of the lines whose epochs the files lack.
  void add(std::string_view lines);

 private:
  std::filesystem::path folder_;
  std::uint64_t epochs_;
  std::optional<EventFile> file_;
};

// The names of those that gnntrain wrote in `folder`, the earliest first.
std::vector<std::filesystem::path> event_file_names(const std::filesystem::path& folder);

// Takes the later epochs out of them. Returns the last epoch that is left, or 0.
std::uint64_t keep_events_until(const std::filesystem::path& folder, std::uint64_t epoch);

}  // namespace gnntrain
