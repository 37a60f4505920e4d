#include "io/mappings.h"

#include <sys/mman.h>

#include <cstdint>
#include <map>
#include <mutex>

namespace gnntrain {
namespace {

struct Mapping {
  std::size_t size = 0;
  std::filesystem::path path;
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

}  // namespace

std::shared_ptr<const char> own_mapping(void* start, std::size_t size, const std::filesystem::path& path) {
  std::shared_ptr<const char> owner(static_cast<const char*>(start), [start, size](const char*) {
    const std::lock_guard lock(live().mutex);
    live().by_start.erase(address(start));
    munmap(start, size);
  });
  const std::lock_guard lock(live().mutex);
  live().by_start[address(start)] = {size, path};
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

}  // namespace gnntrain
