#include "base/error.h"

#include <fmt/core.h>

#include <utility>

#include "base/printable.h"

namespace gnntrain {

Error::Error(ExitCode code, Place place, const std::string& cause, std::string fix)
    : std::runtime_error(cause), code_(code), place_(std::move(place)), fix_(std::move(fix)) {}

std::string Error::report() const {
  std::string text = place_.file.empty() ? "gnntrain" : place_.file;
  if (place_.line > 0) text += fmt::format(":{}", place_.line);
  if (place_.line > 0 && place_.column > 0) text += fmt::format(":{}", place_.column);
  text += fmt::format(": error: {}\n", what());
  if (!place_.excerpt.empty()) {
    text += fmt::format("{:>5} | {}\n", place_.line > 0 ? std::to_string(place_.line) : "", place_.excerpt);
    if (place_.column > 0) text += fmt::format("{:>5} | {:>{}}\n", "", '^', place_.column);
  }
  if (!fix_.empty()) text += fmt::format("  fix: {}\n", fix_);
  return printable(text);
}

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

}  // namespace gnntrain
