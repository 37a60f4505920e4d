// TensorBoard's event files: protocol buffers of the type `Event`, each between its length and checksums.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "io/file.h"

namespace gnntrain {

struct TaggedScalar {
  std::string tag;
  float value = 0;
};

// A failure to write is a ResourceError.
class EventFile {
 public:
  // Makes a new file. It tells a reader to forget what earlier files said of `first_step` and later steps.
  EventFile(std::filesystem::path path, std::uint64_t first_step);

  // Other processes can read them as soon as this returns.
  void add(std::uint64_t step, std::span<const TaggedScalar> scalars);

 private:
  void append(const std::string& records);

  std::filesystem::path path_;
  Descriptor descriptor_;
};

// Cuts a file that an EventFile wrote at its first event that is damaged or later than `last_step`. Returns
// the last step that still has scalars, or 0.
std::uint64_t cut_event_file(const std::filesystem::path& path, std::uint64_t last_step);

}  // namespace gnntrain
