#pragma once

#include <filesystem>

#include "io/file.h"

namespace gnntrain {

inline constexpr const char* kUseAnotherDisk =
    "set TMPDIR to a folder with room for it, or unpack it yourself";

// A new folder under TMPDIR for unpacking an archive. It is removed with the object, or before SIGHUP,
// SIGINT, SIGTERM or SIGUSR1 take the effect that they would have had. One that a killed process left is
// removed by a later process. Those alive at one time belong to one thread, which alone writes to them, and
// end in the reverse order of their start.
class PrivateFolder {
 public:
  // Throws ResourceError.
  PrivateFolder();
  ~PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  static void on_signal(int number);

  std::filesystem::path path_;
  Descriptor lock_;
  const PrivateFolder* older_;
};

}  // namespace gnntrain
