#include "dataset/cache_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "io/pack_file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kNameLength = 32;
constexpr std::chrono::hours kLongestUnused(30 * 24);

std::string slot_name(std::string_view settings) {
  const XXH128_hash_t hash = XXH3_128bits(settings.data(), settings.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// The user's own files may lie beside the slots.
bool is_slot(const fs::path& folder) {
  const std::string name = folder.filename().string();
  std::error_code ignored;
  return name.size() == kNameLength && name.find_first_not_of("0123456789abcdef") == name.npos &&
         fs::exists(folder / "lock", ignored);
}

int open_lock(const fs::path& folder) {
  return open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

// The process that held it before may have removed the slot.
bool is_in_place(const Descriptor& lock) {
  struct stat status {};
  return fstat(lock.number(), &status) != 0 || status.st_nlink > 0;
}

bool is_superseded(const fs::path& folder) {
  std::error_code error;
  const auto used = fs::last_write_time(folder / "lock", error);
  if (!fs::exists(folder / "data", error) || used + kLongestUnused < fs::file_time_type::clock::now())
    return true;
  try {
    PackReader pack(folder / "data", false);
    std::vector<InputStamp> stamps;
    pack_stamps(pack, stamps);
    return !std::ranges::all_of(stamps, &InputStamp::is_current);
  } catch (const Error&) {
    return false;  // Another build may still be using it.
  }
}

}  // namespace

std::optional<fs::path> cache_root(const DataConfig& data) {
  if (!data.cache) return std::nullopt;
  if (data.cache_dir) return data.cache_dir;
  for (const auto& [name, below] :
       {std::pair{"XDG_CACHE_HOME", "gnntrain/data"}, {"HOME", ".cache/gnntrain/data"}}) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value != '/') continue;
    // It holds copies of data that others may not be allowed to read.
    const fs::path root = fs::path(value) / below;
    std::error_code ignored;
    fs::create_directories(root.parent_path(), ignored);
    mkdir(root.c_str(), S_IRWXU);
    return root;
  }
  return std::nullopt;
}

CacheSlot::CacheSlot(const fs::path& root, std::string_view settings) : folder_(root / slot_name(settings)) {}

// Without locks on the file system, jobs merely repeat each other's work.
void CacheSlot::lock() {
  for (;;) {
    make_folder(folder_);
    const int number = lock_.emplace(open_lock(folder_)).number();
    if (number < 0 && errno == ENOENT) continue;
    if (number < 0) {
      throw ResourceError({folder_.string()}, "cannot write here: " + std::generic_category().message(errno),
                          "check the permissions");
    }
    is_locked_ = flock(number, LOCK_EX | LOCK_NB) == 0;
    if (!is_locked_ && errno == EWOULDBLOCK) {
      spdlog::info("waiting for another job that is importing the same data into {}", folder_.string());
      is_locked_ = flock(number, LOCK_EX) == 0;
    }
    if (is_in_place(*lock_)) return;
  }
}

void CacheSlot::mark_used() const { utimensat(AT_FDCWD, (folder_ / "lock").c_str(), nullptr, 0); }

void CacheSlot::mark_whole() const {
  std::ofstream(folder_ / "whole") << InputStamp::of(InputKind::file, entry()).state;
}

bool CacheSlot::is_untouched() const {
  InputStamp stamp = {InputKind::file, entry().string()};
  return std::ifstream(folder_ / "whole") >> stamp.state && stamp.is_current();
}

void CacheSlot::remove_superseded() const {
  if (!is_locked_) return;
  remove_drafts(folder_);
  unlink(entry().c_str());
  std::error_code ignored;
  for (const fs::directory_entry& other : fs::directory_iterator(folder_.parent_path(), ignored)) {
    const fs::path& folder = other.path();
    if (folder == folder_ || !is_slot(folder)) continue;
    const Descriptor lock(open_lock(folder));
    if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 || !is_in_place(lock)) continue;
    remove_drafts(folder);
    if (!is_superseded(folder)) continue;
    for (const fs::path& path : {folder / "data", folder / "whole", folder / "lock", folder})
      fs::remove(path, ignored);
  }
}

void warn_of_unusable_cache(const std::filesystem::path& root, const Error& error) {
  spdlog::warn(
      "{}: {}, so the data is not cached; set data.cache_dir to another folder, or data.cache to false",
      root.string(), error.what());
}

}  // namespace gnntrain
