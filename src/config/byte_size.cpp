#include "config/byte_size.h"

#include <fmt/format.h>

#include "config/whole_number.h"

namespace gnntrain {
namespace {

struct ByteUnit {
  std::string_view name;
  unsigned shift;
};

constexpr ByteUnit kByteUnits[] = {{"TB", 40}, {"GB", 30}, {"MB", 20}, {"KB", 10}, {"", 0}};

}  // namespace

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  for (const auto& [name, shift] : kByteUnits) {
    if (!text.ends_with(name)) continue;
    if (const auto count = whole_number(text.substr(0, text.size() - name.size()), 0, UINT64_MAX >> shift)) {
      return *count << shift;
    }
  }
  return std::nullopt;
}

std::string print_bytes(std::uint64_t bytes) {
  for (const auto& [name, shift] : kByteUnits) {
    if (bytes > 0 && bytes >> shift << shift == bytes) return fmt::format("{}{}", bytes >> shift, name);
  }
  return "0";
}

}  // namespace gnntrain
