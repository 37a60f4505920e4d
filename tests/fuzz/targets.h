// The parsers that are gnntrain's own, as libFuzzer and the tests call them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/scratch_folder.h"

namespace gnntrain::testing {

using FuzzFolder = const ScratchFolder&;

struct FuzzTarget {
  std::string_view name;
  // Gives the bytes to a parser. It must return, or throw an Error; anything else is a fault.
  std::function<void(FuzzFolder, std::string_view bytes)> parse;
  // One that it accepts.
  std::function<std::string(FuzzFolder)> example;
};

// All of the four lists below.
std::span<const FuzzTarget> fuzz_targets();

std::vector<FuzzTarget> table_targets();
std::vector<FuzzTarget> layout_targets();
std::vector<FuzzTarget> saved_run_targets();
std::vector<FuzzTarget> argument_targets();

// An input with several parts has this between them.
inline constexpr const char* kPartSeparator = "\n==\n";

// The last takes all that is left, and those that the bytes lack are empty.
std::vector<std::string> split_parts(std::string_view bytes, std::size_t count);

struct FuzzFile {
  std::string name;
  std::string example;
};

// Each part of its input becomes one of the files, and then `read` is called. An empty part stands for no
// file.
FuzzTarget folder_target(std::string_view name, const std::vector<FuzzFile>& files,
                         const std::function<void(FuzzFolder)>& read);

// Imports the data that a config in the folder names.
void import_with(FuzzFolder folder, const std::string& config, const std::vector<std::string>& keys = {});

}  // namespace gnntrain::testing
