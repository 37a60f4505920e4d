#include <algorithm>

#include "stand_in_rig.h"

namespace gnntrain::stand_in {
namespace {

constexpr unsigned kAll = 0xFFFFFFFF;

enum class Slip { none, early_return, mixed_operations, barrier_in_branch, two_barriers };

__global__ void __launch_bounds__(64) count_lanes(float* out, Slip slip) {
  const bool inside = threadIdx.x < 47;
  if (slip == Slip::early_return && !inside) return;
  if (slip == Slip::mixed_operations && !inside) __ballot_sync(kAll, 1);
  if (slip >= Slip::barrier_in_branch && !inside) __syncthreads();
  if (slip == Slip::two_barriers && inside) __syncthreads();
  float sum = inside ? 1 : 0;
  for (int flip = 16; flip > 0; flip /= 2) sum += __shfl_xor_sync(kAll, sum, flip);
  if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = sum;
}

TEST_CASE("stand-in: threads that fail to meet are caught in either order") {
  for (const bool reverse : {false, true}) {
    for (const auto& [slip, text] : {std::pair(Slip::early_return, "never reach"),
                                     std::pair(Slip::mixed_operations, "different warp operations"),
                                     std::pair(Slip::barrier_in_branch, "never reach"),
                                     std::pair(Slip::two_barriers, "different barriers")}) {
      Rig rig({.reverse_threads = reverse});
      float* out = rig.device(2);
      ok(run(count_lanes, 3, 64, out, Slip::none));
      CHECK(download(out, 2) == Floats{32, 15});
      CHECK(run(count_lanes, 3, 64, out, slip) == cudaErrorLaunchFailure);
      CHECK(mentions(fault(), text));
    }
  }
}

// Each thread writes the number of warp operations that gave it a wrong answer.
__global__ void try_warp_operations(float* wrong) {
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  const unsigned lane = thread % 32;
  const unsigned half = lane < 16 ? 0x0000FFFF : 0xFFFF0000;
  const bool right[] = {
      __shfl_sync(kAll, thread, 35) == thread - lane + 3,
      __shfl_sync(kAll, lane + 0.5, 2, 8) == (lane & 24) + 2.5,
      __shfl_xor_sync(kAll, std::uint64_t{lane} << 40, 5) == std::uint64_t{lane ^ 5} << 40,
      __shfl_xor_sync(kAll, lane, 16, 16) == lane % 16,
      __shfl_down_sync(kAll, lane, 3, 16) == (lane % 16 < 13 ? lane + 3 : lane),
      __shfl_up_sync(kAll, lane, 3, 16) == (lane % 16 >= 3 ? lane - 3 : lane),
      lane < 16 ? __shfl_sync(half, lane, 1) == 1 : __ballot_sync(half, 7) == half,
      __ballot_sync(kAll, lane % 4 == 1) == 0x22222222,
      __any_sync(kAll, lane == 31) && !__any_sync(kAll, 0),
      __all_sync(half, 1) && !__all_sync(kAll, lane != 9),
      __popc(half) == 16,
  };
  __syncwarp();
  const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
  wrong[block * 1024 + thread] = static_cast<float>(std::ranges::count(right, false));
}

TEST_CASE("stand-in: warp operations give what NVIDIA documents") {
  for (const bool reverse : {false, true}) {
    Rig rig({.reverse_threads = reverse});
    float* wrong = rig.device(6144);
    ok(run(try_warp_operations, {2, 3}, {16, 64}, wrong));
    CHECK(download(wrong, 6144) == Floats(6144, 0));
  }
}

__global__ void broadcast(float* out, float value, bool barrier) {
  __shared__ float shared[1];
  if (threadIdx.x == 0) shared[0] = value;
  if (threadIdx.x >= 1000) return;
  if (barrier) __syncthreads();
  out[threadIdx.x] = shared[0];
}

TEST_CASE("stand-in: a missing barrier shows in one order of threads") {
  float value = 0;
  const auto works = [&](bool reverse, bool barrier) {
    Rig rig({.reverse_threads = reverse});
    float* out = rig.device(1000);
    ok(run(broadcast, 1, 1024, out, ++value, barrier));
    return download(out, 1000) == Floats(1000, value);
  };
  for (const bool reverse : {false, true}) {
    CHECK(works(reverse, true));
    CHECK(works(reverse, false) == !reverse);
  }
}

TEST_CASE("stand-in: an empty or oversized launch is refused, and the error does not last") {
  Rig rig;
  float* out = rig.device(1);
  CHECK(run(fill, 0, 32, out, 0, 1, 1) == cudaErrorInvalidConfiguration);
  CHECK(run(fill, {1, 65536}, 32, out, 0, 1, 1) == cudaErrorInvalidConfiguration);
  CHECK(run(fill, 1, {64, 32}, out, 0, 1, 1) == cudaErrorInvalidConfiguration);
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
  CHECK(cudaGetLastError() == cudaSuccess);
  ok(run(fill, 1, 32, out, 0, 1, 1));
}

}  // namespace
}  // namespace gnntrain::stand_in
