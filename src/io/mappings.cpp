#include "io/mappings.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <map>
#include <mutex>

#include "io/file.h"
#include "io/input_log.h"

namespace gnntrain {
namespace {

struct Mapping {
  std::size_t size = 0;
  std::filesystem::path path;
  struct stat status {};
};

struct Mappings {
  std::mutex mutex;
  std::map<std::uintptr_t, Mapping> by_start;
};

Mappings& live() {
  static Mappings mappings;
  return mappings;
}

std::uintptr_t address(const void* byte) { return reinterpret_cast<std::uintptr_t>(byte); }

bool was_written_to(const Mapping& mapping) {
  const struct stat& then = mapping.status;
  struct stat now {};
  return stat(mapping.path.c_str(), &now) == 0 && now.st_ino == then.st_ino &&
         (now.st_size != then.st_size || now.st_mtim.tv_sec != then.st_mtim.tv_sec ||
          now.st_mtim.tv_nsec != then.st_mtim.tv_nsec);
}

// The fault comes from a plain read of memory, so this thread holds no lock that is needed here. The first
// thread to get here speaks for all.
void on_bus_error(int number, siginfo_t* fault, void* /*context*/) {
  static std::atomic_flag is_reported;
  const std::optional<FileOffset> from = mapped_from({static_cast<const char*>(fault->si_addr), 1});
  if (!from || from->path.empty()) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  while (is_reported.test_and_set()) pause();
  const std::string report = changed_file_error(from->path).report();
  [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, report.data(), report.size());
  remove_open_drafts();
  _exit(static_cast<int>(ExitCode::data));
}

}  // namespace

std::shared_ptr<const char> own_mapping(void* start, std::size_t size, const std::filesystem::path& path,
                                        int descriptor) {
  std::shared_ptr<const char> owner(static_cast<const char*>(start), [start, size](const char*) {
    const std::lock_guard lock(live().mutex);
    live().by_start.erase(address(start));
    munmap(start, size);
  });
  const std::lock_guard lock(live().mutex);
  Mapping& mapping = live().by_start[address(start)] = {size, path};
  fstat(descriptor, &mapping.status);
  return owner;
}

std::optional<FileOffset> mapped_from(std::string_view bytes) {
  const std::lock_guard lock(live().mutex);
  const auto after = live().by_start.upper_bound(address(bytes.data()));
  if (after == live().by_start.begin()) return std::nullopt;
  const auto& [start, mapping] = *std::prev(after);
  const std::size_t offset = address(bytes.data()) - start;
  if (offset + bytes.size() > mapping.size) return std::nullopt;
  return FileOffset{mapping.path, offset};
}

void check_mapped_files() {
  const std::lock_guard lock(live().mutex);
  for (const auto& [start, mapping] : live().by_start) {
    if (was_written_to(mapping)) throw changed_file_error(mapping.path);
  }
}

void report_cut_files() {
  struct sigaction action = {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace gnntrain
