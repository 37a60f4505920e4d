#include "io/scratch_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "base/number_text.h"

namespace gnntrain {
namespace {

// Not every file system has O_TMPFILE. Without it, the file has a name for a moment, while it is empty.
int open_nameless(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const int nameless = open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (nameless >= 0) return nameless;
  std::string name = (folder / ".spill-XXXXXX").string();
  const int named = mkostemp(name.data(), O_CLOEXEC);
  if (named >= 0) unlink(name.c_str());
  return named;
}

}  // namespace

ScratchFile::ScratchFile(std::filesystem::path folder)
    : folder_(std::move(folder)), descriptor_(open_nameless(folder_)) {
  if (descriptor_.number() < 0) fail(errno, 0);
}

void ScratchFile::reserve(std::size_t bytes) const {
  if (bytes == 0 || fallocate(descriptor_.number(), 0, 0, static_cast<off_t>(bytes)) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) fail(errno, bytes);
}

void ScratchFile::write(std::size_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(errno, offset + bytes.size());
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::size_t>(count);
  }
}

void ScratchFile::read(std::size_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_.number(), out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail(count < 0 ? errno : EIO, 0);
    out = out.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::size_t>(count);
  }
}

// The room is taken first, since a full disk would later show only as SIGBUS.
void* ScratchFile::map(std::size_t bytes) const {
  struct stat status {};
  if (fstat(descriptor_.number(), &status) != 0) fail(errno, bytes);
  if (std::cmp_less(status.st_size, bytes)) {
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(descriptor_.number(), 0, static_cast<off_t>(bytes));
    if (error != 0) fail(error, bytes);
  }
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_.number(), 0);
  if (start == MAP_FAILED) fail(errno, bytes);
  return start;
}

void ScratchFile::fail(int error, std::size_t bytes) const {
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw ResourceError(
      {folder_.string()},
      fmt::format("cannot keep a scratch file{} here: {}", bytes > 0 ? " of " + bytes_text(bytes) : "",
                  std::generic_category().message(error)),
      is_full           ? "free some space or quota, or set data.cache_dir to another disk"
      : error == ENOMEM ? "raise the job's limit on virtual memory (ulimit -v)"
                        : "set data.cache_dir to a folder that you may write to");
}

bool is_in_memory(const std::filesystem::path& folder) {
  struct statfs status {};
  return statfs(folder.c_str(), &status) == 0 &&
         (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

}  // namespace gnntrain
