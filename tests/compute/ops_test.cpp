#include <bit>
#include <limits>

#include "base/parallel.h"
#include "doctor/op_cases.h"
#include "support/backends.h"

namespace gnntrain::testing {
namespace {

std::vector<std::vector<double>> results_on(std::size_t threads, const OpCase& op, OpShape shape) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Trial trial(*backend, shape);
  with_threads(threads, [&] { op.run(trial); });
  std::vector<std::vector<double>> results;
  for (const Comparison& comparison : trial.comparisons) results.push_back(comparison.actual);
  return results;
}

}  // namespace

TEST_CASE("every op matches a plain loop, at odd sizes, and writes nowhere else" * uses_gpu()) {
  for_each_backend([](Backend& backend) {
    for (const OpCase& op : op_cases()) CHECK(find_fault(backend, op) == "");
  });
}

TEST_CASE("a GPU sums the columns of more rows than it starts warps for" * uses_gpu()) {
  const auto op = std::ranges::find(op_cases(), std::string_view("epilogue backward"), &OpCase::name);
  for_each_backend([&](Backend& backend) { CHECK(find_fault(backend, *op, {8300, 1, 5}) == ""); });
}

TEST_CASE("every op gives the same bits on any number of threads") {
  for (const OpCase& op : op_cases()) {
    INFO(std::string(op.name));
    const OpShape shape = {2300, 37, 141};
    const auto alone = results_on(1, op, shape);
    CHECK((results_on(2, op, shape) == alone));
    CHECK((results_on(7, op, shape) == alone));
  }
}

TEST_CASE("the loss notes the first step at which a logit is not finite" * uses_gpu()) {
  for_each_backend([](Backend& backend) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    for (const float bad : {kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN()}) {
      Trial trial(backend, {});
      const DevicePtr<LossTotals> totals = trial.upload(std::vector<LossTotals>(1));
      const DevicePtr<std::int32_t> label = trial.upload(std::vector<std::int32_t>{0});
      for (std::uint64_t step = 1; step <= 4; ++step) {
        backend.run(SoftmaxLoss{
            {trial.upload(std::vector{1.0F, 2.0F, step >= 3 ? bad : 0}), 1, 3}, label, step, totals});
      }
      CHECK(trial.download(totals, 1)[0].first_bad_step == 3);
    }
  });
}

TEST_CASE("a pointwise loss notes an output that is not finite, even one on its target's side" * uses_gpu()) {
  for_each_backend([](Backend& backend) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    for (const PointwiseError error : {PointwiseError::sigmoid, PointwiseError::squared}) {
      for (const float bad : {kInfinity, -kInfinity, std::numeric_limits<float>::quiet_NaN()}) {
        Trial trial(backend, {});
        const DevicePtr<LossTotals> totals = trial.upload(std::vector<LossTotals>(1));
        const DevicePtr<float> target = trial.upload(std::vector{1.0F});
        for (std::uint64_t step = 1; step <= 3; ++step) {
          backend.run(PointwiseLoss{
              error, {trial.upload(std::vector{step >= 2 ? bad : 0}), 1, 1}, target, step, totals});
        }
        CHECK(trial.download(totals, 1)[0].first_bad_step == 2);
      }
    }
  });
}

TEST_CASE("dropout drops the share that was asked for") {
  constexpr std::uint32_t kNodes = 4000;
  for (const double rate : {0.05, 0.3, 0.5, 0.9}) {
    double kept = 0;
    for (std::uint32_t node = 0; node < kNodes; ++node) {
      for (const std::uint32_t word : kept_columns({1, 2}, keep_for_rate(rate), node, 0))
        kept += std::popcount(word);
    }
    const double count = 128.0 * kNodes;
    CHECK(std::abs(1 - kept / count - rate) < 4 * std::sqrt(rate * (1 - rate) / count));
  }
}

}  // namespace gnntrain::testing
