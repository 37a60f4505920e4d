#include <cmath>

#include "stand_in/sanitizer.h"
#include "stand_in_rig.h"

namespace gnntrain::stand_in {
namespace {

__global__ void add_quad(float* out, const float* in) {
  const float4 quad = __ldg(reinterpret_cast<const float4*>(in));
  *out = quad.x + quad.y + quad.z + quad.w;
}

TEST_CASE("stand-in: a write outside an allocation is caught") {
  Rig rig;
  float* out = rig.device(47);
  ok(run(fill, 2, 32, out, 0, 47, 1));
  CHECK(download(out, 47) == Floats(47, 1));

  std::int64_t first = 0;
  SUBCASE("just after it") { first = 1; }
  SUBCASE("just before it") { first = -1; }
  if (sanitizer::kActive) {
    CHECK(!is_fatal([&] { run(fill, 2, 32, out, 0, 47, 1); }));
    CHECK(is_fatal([&] { run(fill, 2, 32, out, first, 47, 1); }));
  } else {
    CHECK(run(fill, 2, 32, out, first, 47, 1) == cudaErrorIllegalAddress);
    CHECK(mentions(fault(), first > 0 ? "offset 188 of an allocation of 188" : "offset -4 of"));
  }
}

TEST_CASE("stand-in: a write far outside an allocation is a fault that lasts until the next scope") {
  for (int scope = 0; scope < 2; ++scope) {
    Rig rig;
    CHECK(fault().empty());
    float* out = rig.device(64);
    ok(run(fill, 1, 64, out, 0, 64, 1));
    CHECK(run(fill, 1, 64, out, 100'000, 64, 1) == cudaErrorIllegalAddress);
    CHECK(mentions(fault(), "offset 400000 of"));
    CHECK(cudaGetLastError() == cudaErrorIllegalAddress);
    CHECK(cudaMemsetAsync(out, 0, 4) == cudaErrorIllegalAddress);
  }
}

TEST_CASE("stand-in: __ldg must be aligned and inside an allocation") {
  Rig rig;
  float* in = rig.upload(Floats(94, 1));
  float* out = rig.device(1);
  ok(run(add_quad, 1, 1, out, in + 48));
  CHECK(download(out, 1)[0] == 4);

  const float4 on_host = {};
  SUBCASE("misaligned") { CHECK(run(add_quad, 1, 1, out, in + 47) == cudaErrorMisalignedAddress); }
  SUBCASE("over the end") { CHECK(run(add_quad, 1, 1, out, in + 92) == cudaErrorIllegalAddress); }
  SUBCASE("host memory") { CHECK(run(add_quad, 1, 1, out, &on_host.x) == cudaErrorIllegalAddress); }
}

TEST_CASE("stand-in: memory that was never written reads as NaN") {
  Rig rig;
  float* data = rig.device(2);
  ok(run(copy_one, 1, 1, data + 1, data));
  CHECK(std::isnan(download(data, 2)[1]));
  ok(cudaMemsetAsync(data, 0, sizeof(float)));
  ok(run(copy_one, 1, 1, data + 1, data));
  CHECK(download(data, 2)[1] == 0);
}

TEST_CASE("stand-in: the host cannot read device memory") {
  Rig rig;
  const auto read_is_fatal = [](const volatile float* address) {
    return is_fatal([&] { [[maybe_unused]] const float value = *address; });
  };
  CHECK(read_is_fatal(rig.device(1)));
  CHECK(read_is_fatal(rig.upload({1})));
  CHECK(!read_is_fatal(rig.pinned(1)));
}

TEST_CASE("stand-in: memory runs out, and a free gives it back") {
  const Rig rig({.device_bytes = 4096});
  void* first = nullptr;
  void* second = nullptr;
  ok(cudaMalloc(&first, 3000));
  CHECK(reinterpret_cast<std::uintptr_t>(first) % 256 == 0);
  CHECK(cudaMalloc(&second, 3000) == cudaErrorMemoryAllocation);
  ok(cudaFree(first));
  CHECK(cudaFree(first) == cudaErrorInvalidValue);
  ok(cudaMalloc(&second, 3000));
  CHECK(counters().live_allocations == 1);
  ok(cudaFree(second));
  CHECK(counters().live_allocations == 0);
}

TEST_CASE("stand-in: a kernel can index beyond 2^31 elements") {
  constexpr std::int64_t kFar = std::int64_t{1} << 31;
  Rig rig;
  float* data = rig.device(kFar + 2);
  ok(run(fill, 1, 1, data, kFar, 1, 5));
  const Floats last = download(data + kFar, 2);
  CHECK(last[0] == 5);
  CHECK(std::isnan(last[1]));
}

}  // namespace
}  // namespace gnntrain::stand_in
