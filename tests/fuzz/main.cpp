// libFuzzer's entry points. FUZZ_TARGET names the parser, and its example goes into the folder FUZZ_CORPUS.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/parallel.h"
#include "fuzz/targets.h"
#include "io/file.h"

namespace gnntrain::testing {
namespace {

const FuzzTarget& choose_target(const ScratchFolder& folder) {
  spdlog::set_level(spdlog::level::off);
  const char* name = std::getenv("FUZZ_TARGET");
  const char* corpus = std::getenv("FUZZ_CORPUS");
  for (const FuzzTarget& target : fuzz_targets()) {
    if (name == nullptr || target.name != name) continue;
    if (corpus != nullptr) write_file(std::filesystem::path(corpus) / "example", target.example(folder));
    return target;
  }
  for (const FuzzTarget& target : fuzz_targets()) std::puts(std::string(target.name).c_str());
  std::exit(name == nullptr ? 0 : 2);
}

struct Fuzzer {
  ScratchFolder folder;
  const FuzzTarget& target = choose_target(folder);
};

const Fuzzer& fuzzer() {
  static const Fuzzer instance;
  return instance;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  fuzzer();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    with_threads(1, [&] {
      fuzzer().target.parse(fuzzer().folder, {reinterpret_cast<const char*>(data), size});
    });
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gnntrain::testing
