// The losses, their gradients and the predicted class, a warp to each row. A second launch adds up.
#include <cmath>

#include "kernels/kernels.h"
#include "kernels/quad.cuh"

namespace gnntrain::cuda {
namespace {

struct RowScore {
  float loss = 0;
  std::uint32_t correct = 0;
};

// The first of the largest. Whatever the values, it is one of the classes.
__device__ __forceinline__ std::uint32_t best_class(const float* logits, std::uint32_t classes) {
  std::uint32_t best = lane() < classes ? lane() : 0;
  float largest = logits[best];
  for (std::uint32_t col = lane() + kWarpLanes; col < classes; col += kWarpLanes) {
    if (logits[col] > largest) {
      best = col;
      largest = logits[col];
    }
  }
  for (unsigned distance = kWarpLanes / 2; distance > 0; distance /= 2) {
    const std::uint32_t other = __shfl_down_sync(kAllLanes, best, distance);
    const float value = __shfl_down_sync(kAllLanes, largest, distance);
    if (value > largest || (value == largest && other < best)) {
      best = other;
      largest = value;
    }
  }
  return __shfl_sync(kAllLanes, best, 0);
}

__global__ void __launch_bounds__(kBlockThreads) softmax_kernel(const SoftmaxLoss op, RowScore* scores) {
  const std::size_t row = warp_item();
  if (row >= op.logits.rows) return;
  const float* logits = op.logits.row(row).address();
  const std::uint32_t classes = low_word(op.logits.cols);
  const auto label = static_cast<std::uint32_t>(op.labels.address()[row]);
  const std::uint32_t best = best_class(logits, classes);
  const float largest = logits[best];

  // The product with 0 makes the sum NaN for a logit of minus infinity too.
  float sum = 0;
  for (std::uint32_t col = lane(); col < classes; col += kWarpLanes) {
    sum += fmaf(logits[col], 0, expf(logits[col] - largest));
  }
  sum = __shfl_sync(kAllLanes, sum_of_lanes(sum), 0);
  const float weight = op.class_weights ? op.class_weights.address()[label] : 1;
  if (lane() == 0) {
    scores[row] = {weight * (logf(sum) + (largest - logits[label])), best == label ? 1U : 0U};
    if (op.predictions) op.predictions.address()[row] = static_cast<std::int32_t>(best);
  }
  if (!op.gradient) return;
  const float share = weight / static_cast<float>(op.logits.rows + op.other_rows);
  for (std::uint32_t col = lane(); col < classes; col += kWarpLanes) {
    const float chance = expf(logits[col] - largest) / sum;
    op.gradient.address()[row * classes + col] = (col == label ? chance - 1 : chance) * share;
  }
}

// The loss is NaN if the output is not finite.
__device__ __forceinline__ float sigmoid_error(float output, float target, float weight, float& slope) {
  const float power = expf(-fabsf(output));
  const float likelier = 1 / (1 + power);
  const float rarer = power * likelier;
  const float ones = target < 0 ? 0 : weight * target;
  const float zeros = target < 0 ? 0 : 1 - target;
  slope = output > 0 ? zeros * likelier - ones * rarer : zeros * rarer - ones * likelier;
  return (output > 0 ? zeros : ones) * fabsf(output) + (ones + zeros) * log1pf(power);
}

__device__ __forceinline__ float distance_error(PointwiseError error, float difference, float& slope) {
  if (error == PointwiseError::squared) {
    slope = 2 * difference;
    return difference * difference;
  }
  if (error == PointwiseError::absolute) {
    slope = difference > 0 ? 1.0F : difference < 0 ? -1.0F : 0.0F;
    return fabsf(difference);
  }
  slope = difference > 1 ? 1.0F : difference < -1 ? -1.0F : difference;
  return slope * (difference - 0.5F * slope);
}

__global__ void __launch_bounds__(kBlockThreads) pointwise_kernel(const PointwiseLoss op, RowScore* scores) {
  const std::size_t row = warp_item();
  if (row >= op.outputs.rows) return;
  const std::size_t cols = op.outputs.cols;
  std::uint32_t known = 0;
  for (std::size_t col = lane(); col < cols; col += kWarpLanes)
    known += op.error == PointwiseError::sigmoid && op.targets.address()[row * cols + col] < 0 ? 0 : 1;
  known = uniform(sum_of_lanes(known));
  const float share = 1 / static_cast<float>((op.outputs.rows + op.other_rows) * known);
  float sum = 0;
  for (std::size_t col = lane(); col < cols; col += kWarpLanes) {
    const std::size_t at = row * cols + col;
    const float output = op.outputs.data.address()[at];
    const float target = op.targets.address()[at];
    float slope = 0;
    sum += op.error == PointwiseError::sigmoid
               ? sigmoid_error(output, target, op.positive_weights ? op.positive_weights.address()[col] : 1,
                               slope)
               : distance_error(op.error, output - target, slope);
    if (op.gradient) op.gradient.address()[at] = slope * share;
  }
  sum = sum_of_lanes(sum);
  if (lane() == 0) scores[row] = {sum / static_cast<float>(known), 0};
}

// One block.
__global__ void __launch_bounds__(kBlockThreads)
    loss_totals_kernel(const RowScore* scores, std::size_t rows, std::uint64_t step, LossTotals* so_far) {
  __shared__ double warp_losses[kBlockWarps];
  __shared__ std::uint32_t warp_correct[kBlockWarps];
  double loss = 0;
  std::uint32_t correct = 0;
  for (std::size_t row = threadIdx.x; row < rows; row += kBlockThreads) {
    loss += scores[row].loss;
    correct += scores[row].correct;
  }
  loss = sum_of_lanes(loss);
  correct = sum_of_lanes(correct);
  if (lane() == 0) {
    warp_losses[threadIdx.x / kWarpLanes] = loss;
    warp_correct[threadIdx.x / kWarpLanes] = correct;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  LossTotals totals = *so_far;
  for (unsigned warp = 0; warp < kBlockWarps; ++warp) {
    totals.loss += warp_losses[warp];
    totals.correct += warp_correct[warp];
  }
  totals.rows += rows;
  if (totals.first_bad_step == 0 && !std::isfinite(totals.loss)) totals.first_bad_step = step;
  *so_far = totals;
}

void add_to_totals(Queue& queue, const RowScore* scores, std::size_t rows, std::uint64_t step,
                   DevicePtr<LossTotals> totals) {
  launch(queue, {"loss totals", rows * sizeof(RowScore), sizeof(LossTotals)}, loss_totals_kernel, {}, scores,
         rows, step, totals.address());
}

}  // namespace

void run(const SoftmaxLoss& op, Queue& queue) {
  const std::size_t rows = op.logits.rows;
  RowScore* scores = queue.partial_sums.take<RowScore>(rows);
  const Traffic traffic = {
      "softmax loss", bytes_of(op.logits) + words(rows),
      rows * sizeof(RowScore) + words_at(op.gradient, op.logits.size()) + words_at(op.predictions, rows)};
  launch(queue, traffic, softmax_kernel, a_warp_each(rows), op, scores);
  add_to_totals(queue, scores, rows, op.step, op.totals);
}

void run(const PointwiseLoss& op, Queue& queue) {
  const std::size_t rows = op.outputs.rows;
  RowScore* scores = queue.partial_sums.take<RowScore>(rows);
  const Traffic traffic = {"pointwise loss", 2 * bytes_of(op.outputs),
                           rows * sizeof(RowScore) + words_at(op.gradient, op.outputs.size())};
  launch(queue, traffic, pointwise_kernel, a_warp_each(rows), op, scores);
  add_to_totals(queue, scores, rows, op.step, op.totals);
}

}  // namespace gnntrain::cuda
