// The parsers that are gnntrain's own, as libFuzzer and the tests call them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/scratch_folder.h"

namespace gnntrain::testing {

struct FuzzTarget {
  std::string_view name;
  // Gives the bytes to a parser. It must return, or throw an Error; anything else is a fault.
  void (*parse)(const ScratchFolder& folder, std::string_view bytes);
  // One that it accepts.
  std::string (*example)(const ScratchFolder& folder);
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace gnntrain::testing
