#include "io/folder_lock.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace gnntrain {
namespace {

// The process that held the lock before may have removed it since it was opened.
bool is_in_place(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file.number(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder, const char* setting)
    : path_(folder / ".gnntrain.lock") {
  do {
    const int number = file_.emplace(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)).number();
    if (number < 0) return;
    if (flock(number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw ConfigError({folder.string()}, "another gnntrain process is writing this folder",
                        fmt::format("wait for it, or choose another {}", setting));
    }
  } while (!is_in_place(*file_, path_));
}

FolderLock::~FolderLock() {
  if (file_ && file_->number() >= 0) unlink(path_.c_str());
}

}  // namespace gnntrain
