// One launch updates every weight. Clipping takes two: one for partial sums of squares, and one in which
// each warp adds those up for itself.
#include <algorithm>
#include <cmath>

#include "compute/optimizer_rates.h"
#include "kernels/kernels.h"
#include "kernels/quad.cuh"

namespace gnntrain::cuda {
namespace {

__global__ void __launch_bounds__(kBlockThreads)
    optimizer_kernel(const OptimizerStep op, const OptimizerRates rates) {
  const std::size_t at = thread_item();
  if (at >= op.count) return;
  const std::size_t place = op.place_of(at);
  const float weight = op.weights.address()[place];
  const float gradient = fmaf(rates.decay, weight, op.gradients.address()[at]);
  float direction = gradient;
  if (op.uses_first_moments()) {
    direction = fmaf(rates.first_kept, op.first_moments.address()[place], rates.first_added * gradient);
    op.first_moments.address()[place] = direction;
  }
  if (op.type != OptimizerType::sgd) {
    const float second =
        fmaf(rates.second_kept, op.second_moments.address()[place], rates.second_added * gradient * gradient);
    op.second_moments.address()[place] = second;
    direction /= fmaf(sqrtf(second), rates.unbias, rates.epsilon);
  }

  op.weights.address()[place] = fmaf(-rates.step, direction, weight * rates.shrink);
}

__global__ void __launch_bounds__(kBlockThreads)
    ftrl_kernel(const OptimizerStep op, const OptimizerRates rates, const float l1) {
  const std::size_t at = thread_item();
  if (at >= op.count) return;
  const std::size_t place = op.place_of(at);
  const float weight = op.weights.address()[place];
  const float gradient = fmaf(rates.decay, weight, op.gradients.address()[at]);
  const float squares = fmaf(gradient, gradient, op.second_moments.address()[place]);
  const float rate = rates.step / sqrtf(squares + kFtrlStart);
  const float z = op.first_moments.address()[place] + gradient - weight / rate;
  const float cut = fminf(fmaxf(z, -l1), l1);
  op.first_moments.address()[place] = cut;
  op.second_moments.address()[place] = squares;
  op.weights.address()[place] = (cut - z) * rate;
}

__global__ void __launch_bounds__(kBlockThreads) squares_kernel(const ClipGradients op, double* block_sums) {
  __shared__ double warp_sums[kBlockWarps];
  double sum = 0;
  for (std::size_t at = thread_item(); at < op.count; at += std::size_t{gridDim.x} * kBlockThreads) {
    const double gradient = op.gradients.address()[at];
    sum += gradient * gradient;
  }
  sum = sum_of_lanes(sum);
  if (lane() == 0) warp_sums[threadIdx.x / kWarpLanes] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < kBlockWarps; ++warp) sum += warp_sums[warp];
  block_sums[blockIdx.x] = sum;
}

__global__ void __launch_bounds__(kBlockThreads)
    clip_kernel(const ClipGradients op, const double* block_sums) {
  double sum = 0;
  for (unsigned block = lane(); block < gridDim.x; block += kWarpLanes) sum += block_sums[block];
  sum = __shfl_sync(kAllLanes, sum_of_lanes(sum), 0);
  const auto scale = static_cast<float>(op.max_norm / (sqrt(sum) + kClipEpsilon));
  if (scale >= 1) return;
  for (std::size_t at = thread_item(); at < op.count; at += std::size_t{gridDim.x} * kBlockThreads) {
    op.gradients.address()[at] *= scale;
  }
}

}  // namespace

void run(const ClipGradients& op, Queue& queue) {
  constexpr std::size_t kValuesAThread = 2;
  constexpr std::size_t kMostBlocks = 1024;
  const Grid grid = {std::min(a_thread_each(divide_up(op.count, kValuesAThread)).x, kMostBlocks)};
  double* block_sums = queue.partial_sums.take<double>(grid.x);
  const std::size_t sums = grid.x * sizeof(double);
  launch(queue, {"gradient norm", words(op.count), sums}, squares_kernel, grid, op, block_sums);
  launch(queue, {"clip gradients", words(op.count) + sums, words(op.count)}, clip_kernel, grid, op,
         block_sums);
}

void run(const OptimizerStep& op, Queue& queue) {
  const std::size_t moments = op.uses_first_moments() && op.type != OptimizerType::sgd ? 2 : 1;
  const Traffic traffic = {"optimizer", words((2 + moments) * op.count), words((1 + moments) * op.count)};
  if (op.type == OptimizerType::ftrl)
    return launch(queue, traffic, ftrl_kernel, a_thread_each(op.count), op, optimizer_rates(op),
                  static_cast<float>(op.l1));
  launch(queue, traffic, optimizer_kernel, a_thread_each(op.count), op, optimizer_rates(op));
}

}  // namespace gnntrain::cuda
