#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>

#include "io/scratch_file.h"

namespace gnntrain::testing {

// As a ScratchFolder, but on a disk even where the temporary folder is in memory, so that it can be spilled
// to.
class DiskFolder {
 public:
  DiskFolder() {
    const std::filesystem::path usual = std::filesystem::temp_directory_path();
    std::string name = (is_in_memory(usual) ? "/var/tmp" : usual) / "gnntrain-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = std::filesystem::canonical(name);
  }
  ~DiskFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  DiskFolder(const DiskFolder&) = delete;
  DiskFolder& operator=(const DiskFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace gnntrain::testing
