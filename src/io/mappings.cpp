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
#include "io/mapped_pages.h"
#include "io/memory_watch.h"

namespace gnntrain {
namespace {

struct Mapping {
  std::size_t size = 0;
  std::filesystem::path path;
  struct stat status {};
  bool is_spilled_block = false;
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

// The caller holds the lock.
const std::pair<const std::uintptr_t, Mapping>* mapping_of(std::string_view bytes) {
  const auto after = live().by_start.upper_bound(address(bytes.data()));
  if (after == live().by_start.begin()) return nullptr;
  const auto& found = *std::prev(after);
  return address(bytes.data()) - found.first + bytes.size() <= found.second.size ? &found : nullptr;
}

void advise_all(int advice) {
  const std::lock_guard lock(live().mutex);
  for (const auto& [start, mapping] : live().by_start)
    madvise(reinterpret_cast<void*>(start), mapping.size, advice);
}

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
  const std::string_view byte(static_cast<const char*>(fault->si_addr), 1);
  if (!is_on_disk(byte)) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  while (is_reported.test_and_set()) pause();
  if (const auto from = mapped_from(byte); from && !from->path.empty())
    end_process(changed_file_error(from->path));
  // A file system that copies on writing can run out of room that it has promised.
  end_process(ResourceError("a scratch file could not be read or written: its disk is full or faulty",
                            "free some space or quota, or set data.cache_dir to another disk"));
}

}  // namespace

std::shared_ptr<const char> own_mapping(void* start, std::size_t size, const std::filesystem::path& path,
                                        int descriptor) {
  std::shared_ptr<const char> owner(static_cast<const char*>(start), [start, size](const char*) {
    {
      const std::lock_guard lock(live().mutex);
      live().by_start.erase(address(start));
    }
    munmap(start, size);  // Freeing a large scratch file takes long, and pages must be dropped meanwhile.
  });
  const std::lock_guard lock(live().mutex);
  Mapping& mapping = live().by_start[address(start)] = {size, path};
  fstat(descriptor, &mapping.status);
  return owner;
}

std::shared_ptr<const char> own_spilled_block(void* start, std::size_t size) {
  std::shared_ptr<const char> owner = own_mapping(start, size, {}, -1);
  const std::lock_guard lock(live().mutex);
  live().by_start.at(address(start)).is_spilled_block = true;
  return owner;
}

std::optional<FileOffset> mapped_from(std::string_view bytes) {
  const std::lock_guard lock(live().mutex);
  const auto* found = mapping_of(bytes);
  if (found == nullptr || found->second.is_spilled_block) return std::nullopt;
  return FileOffset{found->second.path, address(bytes.data()) - found->first};
}

bool is_on_disk(std::string_view bytes) {
  const std::lock_guard lock(live().mutex);
  return mapping_of(bytes) != nullptr;
}

void drop_mapped_pages() { advise_all(MADV_DONTNEED); }

void read_mapped_pages_singly() {
  advise_all(MADV_NOHUGEPAGE);
  advise_all(MADV_RANDOM);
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
