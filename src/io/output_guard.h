// The one check of every file that a command writes outside a run folder.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "base/function_ref.h"

namespace gnntrain {

// Throws ConfigError if writing `path` would replace one of `inputs`, or a file that `may_replace` refuses by
// its first bytes. Otherwise it removes the drafts that killed processes left beside it.
void guard_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
                  FunctionRef<bool(std::string_view start)> may_replace);

}  // namespace gnntrain
