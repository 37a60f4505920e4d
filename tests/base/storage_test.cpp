#include <doctest/doctest.h>

#include <cmath>

#include "base/array.h"
#include "base/error.h"
#include "base/half.h"

namespace gnntrain::testing {

TEST_CASE("an array starts as zeros on a cache line, and keeps its values as it grows") {
  Array<std::uint32_t> array(3);
  CHECK(array[2] == 0);
  for (std::uint32_t value = 3; value < 1'000'000; ++value) array.push_back(value);
  CHECK(reinterpret_cast<std::uintptr_t>(array.data()) % kCacheLine == 0);
  CHECK(array[3] == 3);
  CHECK(array[999'999] == 999'999);
}

TEST_CASE("an impossible allocation is a missing resource") {
  CHECK_THROWS_AS(Array<double>(SIZE_MAX / 4), ResourceError);
}

TEST_CASE("every finite half survives the way through float") {
  int changed = 0;
  for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    const float value = to_float(Half{static_cast<std::uint16_t>(bits)});
    if (std::isfinite(value) && to_half(value).bits != bits) ++changed;
  }
  CHECK(changed == 0);
}

TEST_CASE("halves round to the nearest, and ties to even") {
  CHECK(to_half(1).bits == 0x3C00);
  CHECK(to_float(to_half(2049)) == 2048);
  CHECK(to_float(to_half(2051)) == 2052);
  CHECK(to_float(to_half(0x1.8p-24F)) == 0x1p-23F);
  CHECK(to_float(to_half(65519)) == kLargestHalf);
  CHECK(std::isinf(to_float(to_half(65520))));
}

}  // namespace gnntrain::testing
