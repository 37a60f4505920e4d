#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.h"
#include "fuzz/targets.h"
#include "io/file.h"
#include "support/log_capture.h"
#include "support/paths.h"

namespace gnntrain::testing {
namespace {

void parse_or_refuse(const FuzzTarget& target, const ScratchFolder& folder, std::string_view bytes) {
  try {
    target.parse(folder, bytes);
  } catch (const Error& error) {
    CHECK_FALSE(error.fix().empty());
  }
}

}  // namespace

TEST_CASE(
    "each parser takes its example, and takes or refuses any start of it and all that fuzzing has found") {
  const LogCapture log;
  for (const FuzzTarget& target : fuzz_targets()) {
    INFO(std::string(target.name));
    const ScratchFolder folder;
    const std::string example = target.example(folder);
    CHECK_NOTHROW(target.parse(folder, example));
    for (std::size_t size = 0; size < example.size(); size += 1 + size / 16)
      CHECK_NOTHROW(parse_or_refuse(target, folder, example.substr(0, size)));
    std::error_code none;
    for (const std::filesystem::path& file :
         std::filesystem::directory_iterator(source_folder() / "tests/fuzz/found" / target.name, none)) {
      INFO(file.filename().string());
      CHECK_NOTHROW(parse_or_refuse(target, folder, MappedFile(file).text()));
    }
  }
}

}  // namespace gnntrain::testing
