#include "io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "io/input_log.h"
#include "io/mapped_pages.h"
#include "io/mappings.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kFileMode = 0666;  // The umask narrows it.

std::string reason(int error) { return std::generic_category().message(error); }

[[noreturn]] void fail_to_read(const fs::path& path, int error) {
  throw DataError({path.string()}, "cannot read this file: " + reason(error),
                  error == EACCES ? "check the permissions of the file and its folders" : "check the path");
}

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw ResourceError({path.string()}, "cannot write here: " + reason(error),
                      full ? "free some space or quota, or write to another disk"
                           : "choose a place that exists and that you may write to");
}

// O_NONBLOCK, so that a pipe with no writer is refused and not waited for.
int open_to_read(const fs::path& path) {
  InputLog::note(InputKind::file, path);
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int open_to_write(const fs::path& path, int flags, const fs::path& shown) {
  const int number = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, kFileMode);
  if (number < 0) fail_to_write(shown, errno);
  return number;
}

constexpr std::string_view kDraftStart = ".gnntrain-";
constexpr std::string_view kDraftEnd = ".tmp";

// Random, because jobs on several hosts may share a folder and a process id.
fs::path draft_beside(const fs::path& path) {
  std::random_device entropy;
  return path.parent_path() / fmt::format("{}{:08x}{:08x}{}", kDraftStart, entropy(), entropy(), kDraftEnd);
}

// Makes a rename outlast a power cut. Some file systems cannot, and the file is whole all the same.
void sync_folder_of(const fs::path& path) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (descriptor.number() >= 0) fsync(descriptor.number());
}

// The names of the drafts, where a signal handler can read them. No command writes more files at once.
std::array<std::atomic<const char*>, 8> open_drafts;

void replace_open_draft(const char* old_name, const char* new_name) {
  for (std::atomic<const char*>& draft : open_drafts) {
    if (const char* expected = old_name; draft.compare_exchange_strong(expected, new_name)) return;
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

int Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

InputFile::InputFile(fs::path path) : path_(std::move(path)), descriptor_(open_to_read(path_)) {
  struct stat status {};
  if (descriptor_.number() < 0 || fstat(descriptor_.number(), &status) != 0) fail_to_read(path_, errno);
  if (S_ISDIR(status.st_mode)) fail_to_read(path_, EISDIR);
  if (!S_ISREG(status.st_mode)) {
    throw DataError({path_.string()}, "cannot read this file: it is a pipe or a device",
                    "save the data in a regular file");
  }
  size_ = static_cast<std::size_t>(status.st_size);
}

void InputFile::read(std::size_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_.number(), out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_read(path_, errno);
    if (count == 0) {
      throw DataError({path_.string()}, "the file became shorter while it was being read",
                      "wait until it is completely written");
    }
    out = out.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::size_t>(count);
  }
}

MappedFile::MappedFile(const InputFile& file) : size_(file.size()) {
  if (size_ == 0) return;
  void* start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor_.number(), 0);
  if (start == MAP_FAILED && errno == ENOMEM) {
    throw ResourceError({file.path().string()}, "cannot map this file: " + reason(ENOMEM),
                        "raise the job's limit on virtual memory (ulimit -v)");
  }
  if (start == MAP_FAILED) fail_to_read(file.path(), errno);
  data_ = own_mapping(start, size_, file.path(), file.descriptor_.number());
}

void MappedFile::prefer_huge_pages() const { madvise(const_cast<char*>(data_.get()), size_, MADV_HUGEPAGE); }

void release_mapped_pages(std::string_view bytes) {
  if (!is_on_disk(bytes)) return;  // Dropping the pages of any other memory would erase it.
  const std::size_t lead =
      reinterpret_cast<std::uintptr_t>(bytes.data()) % static_cast<std::size_t>(getpagesize());
  madvise(const_cast<char*>(bytes.data() - lead), lead + bytes.size(), MADV_DONTNEED);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail_to_write(path, error.value());
}

AtomicFile::AtomicFile(fs::path path)
    : path_(std::move(path)), draft_(draft_beside(path_)), descriptor_(open_to_write(draft_, O_EXCL, path_)) {
  replace_open_draft(nullptr, draft_.c_str());
}

AtomicFile::~AtomicFile() {
  replace_open_draft(draft_.c_str(), nullptr);
  if (!is_committed_) unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  require(!is_committed_, "a file is written after its commit");
  if (const int error = descriptor_.write_all(bytes); error != 0) fail_to_write(path_, error);
}

void AtomicFile::commit(Durability durability) {
  const bool syncs = durability == Durability::lasting;
  if ((syncs && fsync(descriptor_.number()) != 0) || rename(draft_.c_str(), path_.c_str()) != 0)
    fail_to_write(path_, errno);
  is_committed_ = true;
  if (syncs) sync_folder_of(path_);
}

void remove_open_drafts() noexcept {
  for (const std::atomic<const char*>& draft : open_drafts) {
    if (const char* name = draft) unlink(name);
  }
}

void remove_drafts(const fs::path& folder, std::chrono::seconds least_age) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(kDraftStart) || !name.ends_with(kDraftEnd)) continue;
    if (least_age.count() == 0 ||
        entry.last_write_time(ignored) + least_age < fs::file_time_type::clock::now())
      unlink(entry.path().c_str());
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

LineFile::LineFile(fs::path path)
    : path_(std::move(path)), descriptor_(open_to_write(path_, O_APPEND, path_)) {}

void LineFile::append(std::string_view line) {
  const off_t length = lseek(descriptor_.number(), 0, SEEK_END);
  if (const int error = descriptor_.write_all(std::string(line) + '\n'); error != 0) {
    [[maybe_unused]] const int ignored = ftruncate(descriptor_.number(), length);
    fail_to_write(path_, error);
  }
}

}  // namespace gnntrain
