#include <bit>
#include <cmath>
#include <limits>

#include "base/half.h"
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

TEST_CASE("every unit for bfloat16 is right, whether this CPU has it or emulates it") {
  std::vector<Bf16Unit> units = native_bf16_units();
  units.insert(units.end(), {Bf16Unit::emulated_avx512, Bf16Unit::emulated_amx});
  for (const Bf16Unit unit : units) {
    CAPTURE(unit);
    for (const OpCase& op : op_cases()) {
      if (op.is_bf16()) CHECK(find_fault(*make_cpu_backend(unit), op) == "");
    }
  }
}

TEST_CASE("float32 factors are rounded to the nearest bfloat16, ties to even, on every back end" *
          uses_gpu()) {
  const std::vector<float> given = {1 + 0x1p-8F, 1 + 0x3p-8F, 1 + 0x1.1p-8F, -3.14159F, 0x1.FFp0F, 1e-30F};
  const std::vector<float> rounded = {1, 1 + 0x1p-6F, 1 + 0x1p-7F, -3.140625F, 2, to_float(to_bf16(1e-30F))};
  for_each_backend([&](Backend& backend) {
    Trial trial(backend, {});
    const LinearTerm term = {ConstMatrix{trial.upload(given), given.size(), 1},
                             {trial.upload(std::vector{1.0F}), 1, 1}};
    const MixedMatrix output = trial.rounded(given.size(), 1, true).device;
    backend.run(Linear{{&term, 1}, {}, output, true});
    std::vector<float> actual;
    for (const Bf16 value : trial.download(output.data.as<Bf16>(), given.size()))
      actual.push_back(to_float(value));
    CHECK(actual == rounded);
  });
  CHECK(std::isnan(to_float(to_bf16(std::bit_cast<float>(0x7FFFFFFFU)))));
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
    for (const PointwiseError error : {PointwiseError::sigmoid, PointwiseError::squared,
                                       PointwiseError::absolute, PointwiseError::huber}) {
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

TEST_CASE("an evaluation's tables are used again, and never two at once") {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const DevicePtr<std::byte> first = cpu->allocate_anywhere(2 * kHugePage);
  const DevicePtr<std::byte> second = cpu->allocate_anywhere(2 * kHugePage);
  CHECK(first.address() != second.address());
  *first.address() = std::byte{7};
  cpu->release(first, 2 * kHugePage);
  const DevicePtr<std::byte> again = cpu->allocate_anywhere(2 * kHugePage);
  CHECK(*again.address() == std::byte{7});
  cpu->release(again, 2 * kHugePage);
  cpu->release(second, 2 * kHugePage);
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
