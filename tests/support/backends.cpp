#include "support/backends.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/vector_unit.h"
#include "compute/cuda_module.h"
#include "support/skips.h"

#ifdef GNNTRAIN_CUDA_STAND_IN
#include "cuda_backend.h"
#include "stand_in/control.h"
#endif

namespace gnntrain::testing {

bool finds_gpu() {
  static const std::string why_not = []() -> std::string {
    try {
      load_cuda_module().count_devices();
      return {};
    } catch (const ResourceError& error) {
      return error.what();
    }
  }();
  REQUIRE_MESSAGE(current_suite() == uses_gpu().data, "decorate this test case with uses_gpu()");
  if (why_not.empty()) return true;
  const char* required = std::getenv("GNNTRAIN_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1")
    FAIL("GNNTRAIN_REQUIRE_GPU is 1, but ", why_not);
  note_skipped_part("on a real GPU, since " + why_not);
  return false;
}

void for_each_gpu(FunctionRef<void(Backend&)> test) {
#ifdef GNNTRAIN_CUDA_STAND_IN
  for (const bool reversed : {false, true}) {
    const stand_in::Scope scope({.reverse_threads = reversed, .eager_copies = reversed});
    INFO("on the stand-in, reversed: ", reversed);
    test(*cuda::open_device(0, Precision::fp32));
    CHECK(stand_in::fault() == "");
    CHECK(stand_in::counters().live_allocations == 0);
  }
#else
  note_skipped_part("on the stand-in, which needs the CUDA Toolkit's headers and Boost.Context");
#endif
  if (!finds_gpu()) return;
  INFO("on the GPU");
  test(*load_cuda_module().open_device(0, Precision::fp32));
}

void for_each_backend(FunctionRef<void(Backend&)> test) {
  for_each_vector_unit([&] {
    const std::string unit = vector_unit();
    CAPTURE(unit);
    test(*make_cpu_backend());
  });
  for_each_gpu(test);
}

}  // namespace gnntrain::testing
