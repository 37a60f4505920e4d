#pragma once

#include <csignal>
#include <span>
#include <vector>

namespace gnntrain::testing {

// While it lives, counts the pages of some arrays that are read. There can be one at a time.
class PageWatch {
 public:
  explicit PageWatch(std::vector<std::span<const std::byte>> arrays);
  ~PageWatch();
  PageWatch(const PageWatch&) = delete;
  PageWatch& operator=(const PageWatch&) = delete;

  static std::size_t pages();

 private:
  void protect(int protection) const;

  std::vector<std::span<const std::byte>> arrays_;
  struct sigaction before_ = {};
};

}  // namespace gnntrain::testing
