#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gnntrain {

// Sizes that are given replace the preset's.
struct GenerateOptions {
  std::string preset;
  std::string out;
  std::optional<std::uint64_t> nodes;
  std::optional<std::uint64_t> edges;
  std::optional<std::uint64_t> features;
  std::optional<std::uint64_t> classes;
  std::optional<std::uint64_t> rows;
  std::uint64_t seed = 0;
  bool overwrite = false;
};

std::string preset_names();

void run_generate(const GenerateOptions& options);

}  // namespace gnntrain
