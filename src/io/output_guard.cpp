#include "io/output_guard.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "io/file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

std::string start_of(const fs::path& path) {
  constexpr std::size_t kEnough = 1 << 16;
  const InputFile file(path);
  std::string start(std::min(file.size(), kEnough), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  return start;
}

}  // namespace

void guard_output(const fs::path& path, std::span<const fs::path> inputs,
                  FunctionRef<bool(std::string_view)> may_replace) {
  std::error_code ignored;
  const auto is_path = [&](const fs::path& input) { return fs::equivalent(input, path, ignored); };
  if (fs::exists(path, ignored)) {
    if (std::ranges::any_of(inputs, is_path))
      throw ConfigError({path.string()},
                        "the output would replace this file, which is part of the data or of the run",
                        "choose another --out");
    if (!fs::is_regular_file(path) || (!fs::is_empty(path) && !may_replace(start_of(path))))
      throw ConfigError({path.string()},
                        "the output would replace this file, which is not one that gnntrain wrote",
                        "move it, or choose another --out");
  }
  remove_drafts(fs::absolute(path).parent_path(), std::chrono::hours(1));
}

}  // namespace gnntrain
