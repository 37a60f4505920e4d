#include "io/spill.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "io/file.h"
#include "io/mappings.h"

namespace gnntrain {
namespace {

const SpillScope* scope = nullptr;

// The room is reserved first, since a full disk would later end the process with SIGBUS.
void* map_scratch_file(const std::filesystem::path& folder, std::size_t bytes) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::string name = (folder / ".spill-XXXXXX").string();
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.number() < 0) return MAP_FAILED;
  unlink(name.c_str());
  if (posix_fallocate(file.number(), 0, static_cast<off_t>(bytes)) != 0) return MAP_FAILED;
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
}

}  // namespace

SpillScope::SpillScope(std::filesystem::path folder, std::size_t least_bytes)
    : folder_(std::move(folder)), least_bytes_(least_bytes) {
  require(scope == nullptr, "two spill scopes are alive");
  scope = this;
}

SpillScope::~SpillScope() { scope = nullptr; }

SharedArray<char> moved_to_disk(const SharedArray<char>& bytes) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  void* start = error ? MAP_FAILED : map_scratch_file(folder, bytes.size());
  if (start == MAP_FAILED) {
    spdlog::warn("TMPDIR cannot take {} MB, which therefore stay in memory", bytes.size() >> 20);
    return bytes;
  }
  std::ranges::copy(bytes, static_cast<char*>(start));
  return {{static_cast<const char*>(start), bytes.size()}, own_mapping(start, bytes.size(), {}, -1)};
}

std::shared_ptr<void> SpillScope::allocate(std::size_t bytes) {
  if (scope != nullptr && bytes > 0 && bytes >= scope->least_bytes_) {
    if (void* start = map_scratch_file(scope->folder_, bytes); start != MAP_FAILED)
      return {own_mapping(start, bytes, {}, -1), start};
    spdlog::info("{} cannot take {} MB, which therefore stay in memory", scope->folder_.string(),
                 bytes >> 20);
  }
  return {allocate_zeroed(bytes), [bytes](void* block) { release(block, bytes); }};
}

}  // namespace gnntrain
