#pragma once

#include <filesystem>
#include <optional>

#include "io/file.h"

namespace gnntrain {

// Keeps other gnntrain processes out of a folder. It locks a hidden file there, since NFS shows other hosts
// no lock on a directory. Where the folder is read-only or its file system has no locks, it holds nothing.
class FolderLock {
 public:
  // Throws ConfigError, with the advice to change `setting`, if another process holds the folder.
  FolderLock(const std::filesystem::path& folder, const char* setting);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  std::filesystem::path path_;
  std::optional<Descriptor> file_;
};

}  // namespace gnntrain
