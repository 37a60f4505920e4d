#include "io/spill.h"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <numeric>

#include "base/block_placer.h"
#include "io/mapped_pages.h"
#include "io/mappings.h"
#include "support/disk_folder.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMegabyte = std::size_t{1} << 20;

SpillLimits limit_of(std::size_t megabytes) {
  return {{megabytes * kMegabyte, "the limit", "raise the limit"}};
}

template <class T>
bool is_spilled(const Array<T>& array) {
  return is_on_disk(bytes_of<T>(array));
}

TEST_CASE("an array without room lies on the disk, grows, keeps its values, and outlives the scope") {
  const DiskFolder folder;
  const LogCapture log;
  Array<std::uint32_t> large;
  {
    const SpillScope scope(folder.path(), limit_of(4));
    CHECK_FALSE(is_spilled(Array<char>(1000)));
    large = Array<std::uint32_t>(kMegabyte);
    CHECK(is_spilled(large));
    CHECK(std::ranges::count(large, 0U) == kMegabyte);
    std::iota(large.begin(), large.end(), 0U);
    large.push_back(kMegabyte);
    CHECK(SpillScope::has_spilled());
  }
  drop_mapped_pages();
  CHECK(is_spilled(large));
  CHECK(std::ranges::equal(large, std::views::iota(0U, static_cast<unsigned>(kMegabyte) + 1)));
  CHECK_FALSE(mapped_from(bytes_of<std::uint32_t>(large)));
  CHECK(fs::is_empty(folder.path()));

  const std::string_view former = bytes_of<std::uint32_t>(large);
  large = {};
  CHECK_FALSE(is_on_disk(former));
  CHECK_FALSE(is_spilled(Array<char>(16 * kMegabyte)));
}

TEST_CASE("arrays share the room in memory, and give it back") {
  const DiskFolder folder;
  const LogCapture log;
  const SpillScope scope(folder.path(), limit_of(1000));
  Array<char> first(250 * kMegabyte);
  CHECK_FALSE(is_spilled(first));
  CHECK(is_spilled(Array<char>(200 * kMegabyte)));
  CHECK_FALSE(is_spilled(Array<char>(50 * kMegabyte)));
  first = {};
  CHECK_FALSE(is_spilled(Array<char>(200 * kMegabyte)));
}

TEST_CASE("an array that must be in memory is never spilled, and is refused if it cannot be") {
  const DiskFolder folder;
  const SpillScope scope(folder.path(), limit_of(100));
  const KeepInMemory keep("the index");
  CHECK_FALSE(is_spilled(Array<char>(60 * kMegabyte)));
  const std::string text = error_text<ResourceError>([] { return Array<char>(200 * kMegabyte); });
  CHECK(contains(text, "more memory for the index than the limit of 100 MB allows"));
  CHECK(contains(text, "raise the limit"));
}

TEST_CASE("without a disk to spill to, what fits stays in memory and the rest is refused") {
  const ScratchFolder scratch;
  const LogCapture log;
  std::vector<std::pair<fs::path, std::string>> folders = {
      {scratch.write("file", "") / "cache", "cannot keep a scratch file here: Not a directory"}};
  if (is_in_memory("/dev/shm")) folders.emplace_back("/dev/shm", "this folder is itself in memory");
  for (const auto& [folder, cause] : folders) {
    const SpillScope scope(folder, limit_of(100));
    CHECK_FALSE(is_spilled(Array<char>(60 * kMegabyte)));
    const std::string text = error_text<ResourceError>([] { return Array<char>(200 * kMegabyte); });
    CHECK(contains(text, folder.string()));
    CHECK(contains(text, "does not fit in the limit of 100 MB"));
    CHECK(contains(text, cause));
    CHECK(contains(text, "data.cache_dir"));
  }
}

TEST_CASE("a scratch file has no name, and is its owner's alone") {
  const DiskFolder folder;
  const ScratchFile file(folder.path());
  std::size_t found = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (fs::read_symlink(entry.path(), ignored).parent_path() != folder.path()) continue;
    struct stat status {};
    REQUIRE(stat(entry.path().c_str(), &status) == 0);
    CHECK(status.st_nlink == 0);
    CHECK((status.st_mode & (S_IRWXG | S_IRWXO)) == 0);
    ++found;
  }
  CHECK(found == 1);
}

}  // namespace
}  // namespace gnntrain::testing
