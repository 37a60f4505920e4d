#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "compute/cpu/ops.h"
#include "compute/cpu/tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/loss.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

// Below this a class has no chance worth the subnormal gradients that it would bring.
constexpr float kLowestExponent = -60;

// Writes exp(logit - largest) to `out`, which is padded to whole vectors, and returns the sum.
// The sum is NaN if any logit is not finite.
HWY_INLINE float exponentiate(const float* logits, std::size_t classes, float largest, float* out) {
  Floats sums = splat(0);
  for (std::size_t col = 0; col < classes; col += kLanes) {
    const Floats shifted = hn::Sub(load(logits + col, classes - col), splat(largest));
    const FloatMask counts = hn::And(hn::FirstN(kFloats, std::min(kLanes, classes - col)),
                                     hn::Gt(shifted, splat(kLowestExponent)));
    const Floats powers = hn::IfThenElseZero(counts, hn::Exp(kFloats, hn::IfThenElseZero(counts, shifted)));
    store(powers, out + col);
    sums = hn::MulAdd(shifted, splat(0), hn::Add(sums, powers));
  }
  return hn::GetLane(hn::SumOfLanes(kFloats, sums));
}

LossTotals softmax_rows(const SoftmaxLoss& op, cpu::RowRange rows, float* powers) {
  const std::size_t classes = op.logits.cols;
  LossTotals totals = {.rows = rows.count};
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const float* logits = op.logits.row(row).address();
    const std::int32_t label = op.labels.address()[row];
    const auto best = static_cast<std::int32_t>(std::max_element(logits, logits + classes) - logits);
    const float sum = exponentiate(logits, classes, logits[best], powers);
    const float weight = op.class_weights ? op.class_weights.address()[label] : 1;
    const float share = weight / static_cast<float>(op.logits.rows + op.other_rows);
    totals.loss += weight * (std::log(sum) + (logits[best] - logits[label]));
    totals.correct += best == label ? 1 : 0;
    if (op.predictions) op.predictions.address()[row] = best;
    if (!op.gradient) continue;
    float* gradient = op.gradient.address() + row * classes;
    for (std::size_t col = 0; col < classes; col += kLanes) {
      store(hn::Mul(load(powers + col), splat(share / sum)), gradient + col, classes - col);
    }
    gradient[label] = (powers[label] / sum - 1) * share;
  }
  return totals;
}

// Returns the losses, which are NaN where an output is not finite, and sets their derivatives.
HWY_INLINE Floats sigmoid_errors(Floats outputs, Floats targets, Floats weights, Floats& slopes) {
  const Floats exponent = hn::Neg(hn::Abs(outputs));
  const FloatMask counts = hn::Gt(exponent, splat(kLowestExponent));
  const Floats power = hn::IfThenElseZero(counts, hn::Exp(kFloats, hn::IfThenElseZero(counts, exponent)));
  const Floats likelier = hn::Div(splat(1), hn::Add(splat(1), power));
  const Floats rarer = hn::Mul(power, likelier);
  const FloatMask says_one = hn::Gt(outputs, splat(0));
  const FloatMask is_missing = hn::Lt(targets, splat(0));
  const Floats ones = hn::IfThenZeroElse(is_missing, hn::Mul(weights, targets));
  const Floats zeros = hn::IfThenZeroElse(is_missing, hn::Sub(splat(1), targets));
  slopes = hn::NegMulAdd(ones, hn::IfThenElse(says_one, rarer, likelier),
                         hn::Mul(zeros, hn::IfThenElse(says_one, likelier, rarer)));
  return hn::NegMulAdd(hn::IfThenElse(says_one, zeros, ones), exponent,
                       hn::Mul(hn::Add(ones, zeros), hn::Log1p(kFloats, power)));
}

LossTotals pointwise_rows(const PointwiseLoss& op, cpu::RowRange rows) {
  const std::size_t cols = op.outputs.cols;
  double loss = 0;
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const std::span<const float> own(op.targets.address() + row * cols, cols);
    const std::size_t known =
        op.error != PointwiseError::sigmoid
            ? cols
            : static_cast<std::size_t>(std::ranges::count_if(own, [](float target) { return target >= 0; }));
    const Floats share = splat(1.0F / static_cast<float>((op.outputs.rows + op.other_rows) * known));
    Floats sums = splat(0);
    for (std::size_t col = 0; col < cols; col += kLanes) {
      const std::size_t at = row * cols + col;
      const std::size_t left = cols - col;
      const Floats outputs = load(op.outputs.data.address() + at, left);
      const Floats targets = load(op.targets.address() + at, left);
      const Floats difference = hn::Sub(outputs, targets);
      Floats errors = hn::Mul(difference, difference);
      Floats slopes = hn::Add(difference, difference);
      if (op.error == PointwiseError::sigmoid) {
        const Floats weights =
            op.positive_weights ? load(op.positive_weights.address() + col, left) : splat(1);
        errors = sigmoid_errors(outputs, targets, weights, slopes);
      } else if (op.error == PointwiseError::absolute) {
        errors = hn::Abs(difference);
        slopes = hn::IfThenElseZero(hn::Gt(errors, splat(0)), hn::CopySign(splat(1), difference));
      } else if (op.error == PointwiseError::huber) {
        slopes = hn::Min(hn::Max(difference, splat(-1)), splat(1));
        errors = hn::Mul(slopes, hn::NegMulAdd(splat(0.5F), slopes, difference));
      }
      sums = hn::Add(sums, hn::IfThenElseZero(hn::FirstN(kFloats, std::min(kLanes, left)), errors));
      if (op.gradient) store(hn::Mul(slopes, share), op.gradient.address() + at, left);
    }
    loss +=
        hn::GetLane(hn::SumOfLanes(kFloats, sums)) * (static_cast<double>(cols) / static_cast<double>(known));
  }
  return {.loss = loss / static_cast<double>(cols), .rows = rows.count};
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(softmax_rows);
HWY_EXPORT(pointwise_rows);

void add_up(std::size_t rows, std::uint64_t step, LossTotals& totals, Array<LossTotals>& scratch,
            FunctionRef<LossTotals(cpu::RowRange)> totals_of) {
  constexpr std::size_t kRows = 256;
  scratch.reset(divide_up(rows, kRows));
  parallel_ranges(rows, kRows, [&](std::size_t begin, std::size_t end) {
    scratch[begin / kRows] = totals_of({begin, end - begin});
  });
  for (const LossTotals& part : scratch) {
    totals.loss += part.loss;
    totals.rows += part.rows;
    totals.correct += part.correct;
  }
  if (totals.first_bad_step == 0 && !std::isfinite(totals.loss)) totals.first_bad_step = step;
}

}  // namespace

void cpu::run(const SoftmaxLoss& op, Array<LossTotals>& scratch) {
  add_up(op.logits.rows, op.step, *op.totals.address(), scratch, [&](RowRange rows) {
    thread_local Array<float> storage;
    return HWY_DYNAMIC_DISPATCH(softmax_rows)(op, rows, scratch_tile(storage, 1, op.logits.cols).data);
  });
}

void cpu::run(const PointwiseLoss& op, Array<LossTotals>& scratch) {
  add_up(op.outputs.rows, op.step, *op.totals.address(), scratch,
         [&](RowRange rows) { return HWY_DYNAMIC_DISPATCH(pointwise_rows)(op, rows); });
}

}  // namespace gnntrain
#endif
