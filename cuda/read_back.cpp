#include "read_back.h"

#include <algorithm>

#include "base/error.h"

namespace gnntrain::cuda {

bool ReadBack::peek(const std::byte* from, std::span<std::byte> to) {
  require(to.size() <= kMostBytes, "too many bytes to peek at");
  if (!arrived_.reached()) return false;
  const bool has_copy = asked_.data() == from && asked_.size() == to.size();
  if (has_copy) std::copy_n(copy_.get(), to.size(), to.begin());
  stream_.copy(copy_.get(), from, to.size());
  stream_.record(arrived_);
  asked_ = {from, to.size()};
  return has_copy;
}

}  // namespace gnntrain::cuda
