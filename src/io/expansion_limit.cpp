#include "io/expansion_limit.h"

#include <fmt/format.h>

#include <utility>

#include "base/error.h"

namespace gnntrain {

ExpansionLimit::ExpansionLimit(std::filesystem::path file) : file_(std::move(file)) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file_, error);
  // A pipe has no size to go by.
  stored_ = error ? SIZE_MAX / (2 * kMostTimes) : size;
}

void ExpansionLimit::check(std::size_t bytes) const {
  if (bytes <= kAnyFileBytes + kMostTimes * stored_) return;
  throw DataError({file_.string()}, fmt::format("this file expands to over {} times its size", kMostTimes),
                  "if you trust it, expand it yourself and name the result");
}

}  // namespace gnntrain
