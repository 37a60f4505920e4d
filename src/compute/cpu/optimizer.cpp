#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.h"
#include "compute/cpu/ops.h"
#include "compute/cpu/tile.h"
#include "compute/optimizer_rates.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/optimizer.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

// What decays with no gradient to hold it up ends among the subnormals, where some CPUs are a
// hundred times slower, and rounding keeps it there.
HWY_INLINE Floats flushed(Floats values) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(values), splat(std::numeric_limits<float>::min())), values);
}

// Calls `update` with the places of some gradients and of their weights, and with how many of them follow.
template <class Update>
HWY_INLINE void for_each_vector(const OptimizerStep& op, std::size_t begin, std::size_t end,
                                const Update& update) {
  constexpr std::size_t kAhead = 12;
  const std::uint32_t* rows = op.rows.address();
  if (rows == nullptr) {
    for (std::size_t at = begin; at < end; at += kLanes) update(at, at, end - at);
    return;
  }
  const std::size_t cols = op.cols;
  for (std::size_t row = begin / cols, stop = end / cols; row < stop; ++row) {
    const std::size_t later = rows[std::min(row + kAhead, stop - 1)] * cols;
    for (const float* table :
         {op.weights.address(), op.uses_first_moments() ? op.first_moments.address() : nullptr,
          op.second_moments.address()}) {
      if (table != nullptr) __builtin_prefetch(table + later);
    }
    for (std::size_t col = 0; col < cols; col += kLanes)
      update(row * cols + col, rows[row] * cols + col, cols - col);
  }
}

void sgd(const OptimizerStep& op, std::size_t begin, std::size_t end) {
  const OptimizerRates rates = optimizer_rates(op);
  const Floats rate = splat(rates.step);
  const Floats decay = splat(rates.decay);
  const Floats momentum = splat(rates.first_kept);
  for_each_vector(op, begin, end, [&](std::size_t at, std::size_t place, std::size_t left) HWY_ATTR {
    const Floats weight = load(op.weights.address() + place, left);
    const Floats gradient = hn::MulAdd(decay, weight, load(op.gradients.address() + at, left));
    const Floats velocity = hn::MulAdd(momentum, load(op.first_moments.address() + place, left), gradient);
    store(flushed(velocity), op.first_moments.address() + place, left);
    store(flushed(hn::NegMulAdd(rate, velocity, weight)), op.weights.address() + place, left);
  });
}

// Adam, RMSprop and Adagrad.
void adaptive(const OptimizerStep& op, std::size_t begin, std::size_t end) {
  const OptimizerRates rates = optimizer_rates(op);
  const Floats decay = splat(rates.decay);
  const Floats shrink = splat(rates.shrink);
  const Floats rate = splat(rates.step);
  const Floats unbias = splat(rates.unbias);
  const bool has_first = op.uses_first_moments();
  for_each_vector(op, begin, end, [&](std::size_t at, std::size_t place, std::size_t left) HWY_ATTR {
    const Floats weight = load(op.weights.address() + place, left);
    const Floats gradient = hn::MulAdd(decay, weight, load(op.gradients.address() + at, left));
    Floats first = gradient;
    if (has_first) {
      first = hn::MulAdd(splat(rates.first_kept), load(op.first_moments.address() + place, left),
                         hn::Mul(splat(rates.first_added), gradient));
      store(flushed(first), op.first_moments.address() + place, left);
    }
    const Floats second =
        hn::MulAdd(splat(rates.second_kept), load(op.second_moments.address() + place, left),
                   hn::Mul(hn::Mul(splat(rates.second_added), gradient), gradient));
    const Floats direction = hn::Div(first, hn::MulAdd(hn::Sqrt(second), unbias, splat(rates.epsilon)));
    store(flushed(second), op.second_moments.address() + place, left);
    store(flushed(hn::NegMulAdd(rate, direction, hn::Mul(weight, shrink))), op.weights.address() + place,
          left);
  });
}

void ftrl(const OptimizerStep& op, std::size_t begin, std::size_t end) {
  const OptimizerRates rates = optimizer_rates(op);
  const Floats l1 = splat(static_cast<float>(op.l1));
  for_each_vector(op, begin, end, [&](std::size_t at, std::size_t place, std::size_t left) HWY_ATTR {
    const Floats weight = load(op.weights.address() + place, left);
    const Floats gradient = hn::MulAdd(splat(rates.decay), weight, load(op.gradients.address() + at, left));
    const Floats squares = hn::MulAdd(gradient, gradient, load(op.second_moments.address() + place, left));
    const Floats rate = hn::Div(splat(rates.step), hn::Sqrt(hn::Add(squares, splat(kFtrlStart))));
    const Floats z =
        hn::Sub(hn::Add(load(op.first_moments.address() + place, left), gradient), hn::Div(weight, rate));
    const Floats cut = hn::Min(hn::Max(z, hn::Neg(l1)), l1);
    store(cut, op.first_moments.address() + place, left);
    store(flushed(squares), op.second_moments.address() + place, left);
    store(flushed(hn::Mul(hn::Sub(cut, z), rate)), op.weights.address() + place, left);
  });
}

void update_weights(const OptimizerStep& op, std::size_t begin, std::size_t end) {
  if (op.type == OptimizerType::ftrl) return ftrl(op, begin, end);
  return op.type == OptimizerType::sgd ? sgd(op, begin, end) : adaptive(op, begin, end);
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(update_weights);

// In double precision, since the gradients that need clipping are those whose squares may overflow.
double sum_of_squares(const float* values, std::size_t count) {
  std::array<double, 8> sums = {};
  std::size_t at = 0;
  for (; at + sums.size() <= count; at += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += static_cast<double>(values[at + lane]) * values[at + lane];
  }
  for (; at < count; ++at) sums[0] += static_cast<double>(values[at]) * values[at];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

void cpu::run(const ClipGradients& op, Array<double>& scratch) {
  const std::size_t grain = rows_per_task(1);
  float* gradients = op.gradients.address();
  scratch.reset(divide_up(op.count, grain));
  parallel_ranges(op.count, grain, [&](std::size_t begin, std::size_t end) {
    scratch[begin / grain] = sum_of_squares(gradients + begin, end - begin);
  });
  const double norm = std::sqrt(std::accumulate(scratch.begin(), scratch.end(), 0.0));
  const auto scale = static_cast<float>(op.max_norm / (norm + kClipEpsilon));
  if (scale >= 1) return;
  parallel_ranges(op.count, grain, [&](std::size_t begin, std::size_t end) {
    for (float& gradient : std::span(gradients + begin, end - begin)) gradient *= scale;
  });
}

void cpu::run(const OptimizerStep& op) {
  constexpr std::size_t kScatteredRows = 1024;
  parallel_ranges(op.count, op.rows ? kScatteredRows * op.cols : rows_per_task(1),
                  [&](std::size_t begin, std::size_t end) {
                    HWY_DYNAMIC_DISPATCH(update_weights)(op, begin, end);
                  });
}

}  // namespace gnntrain
#endif
