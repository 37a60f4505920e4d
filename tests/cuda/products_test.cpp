// Matrix products, whose algorithm is chosen once for many numbers of rows.
#include <algorithm>

#include "cuda/emulated.h"
#include "doctor/op_cases.h"
#include "support/backends.h"

namespace gnntrain::testing {
namespace {

const OpCase& op_named(std::string_view name) { return *std::ranges::find(op_cases(), name, &OpCase::name); }

constexpr std::array kProducts = {"linear",
                                  "linear backward, no gate",
                                  "linear with heads",
                                  "linear, stored in bfloat16",
                                  "linear backward, stored in bfloat16",
                                  "linear backward with heads, bfloat16"};

std::vector<double> results_of(Backend& backend, const OpCase& op, const OpShape& shape) {
  Trial trial(backend, shape);
  op.run(trial);
  std::vector<double> results;
  for (const Comparison& comparison : trial.comparisons)
    results.insert(results.end(), comparison.actual.begin(), comparison.actual.end());
  return results;
}

}  // namespace

TEST_CASE("batches of about one size share a search for each product's algorithm") {
  const Emulated gpu;
  const auto searches_for = [&](std::size_t rows) {
    const std::size_t before = stand_in::counters().algorithm_searches;
    CHECK(find_fault(*gpu.backend, op_named("linear backward, no gate"), {rows, 5, 6}) == "");
    return stand_in::counters().algorithm_searches - before;
  };
  CHECK(searches_for(130) > 0);
  for (const std::size_t rows : {128U, 141U, 158U}) CHECK(searches_for(rows) == 0);
  CHECK(searches_for(260) > 0);
}

TEST_CASE("a product is right even if cuBLAS refuses the algorithm of one like it") {
  const Emulated gpu({.algorithms_fit_one_shape = true});
  for (const char* name : kProducts) CHECK(find_fault(*gpu.backend, op_named(name), {40, 8, 8}) == "");
}

TEST_CASE("a product over no rows, which cuBLAS refuses, gives a weight's gradient of zeros") {
  const Emulated gpu;
  Trial trial(*gpu.backend, {});
  const LinearTerm term = {trial.random(1, 4).device.slice(0, 0), trial.random(4, 3).device,
                           trial.random(4, 3).device};
  gpu.backend->run(LinearBackward{{&term, 1}, {trial.random(1, 3).device.slice(0, 0)}});
  CHECK((trial.download(term.weight_gradient.data, 12) == std::vector<float>(12)));
}

TEST_CASE("the heads of a long product are multiplied one by one, rightly" * uses_gpu()) {
  for_each_gpu([](Backend& gpu) {
    for (const char* name : {"linear with heads", "linear backward with heads, bfloat16"})
      CHECK(find_fault(gpu, op_named(name), {3100, 3, 2}) == "");
  });
}

TEST_CASE("on a real GPU, a product of any number of rows is right, with the same bits whatever came before" *
          uses_gpu()) {
  if (!finds_gpu()) return;
  std::vector<OpShape> shapes;
  for (std::size_t rows = 1; rows < 5000; rows += 1 + rows / 7) {
    shapes.push_back({rows, 64, 48});
    shapes.push_back({rows, 21, rows % 2 == 0 ? 1U : 47U});
  }
  const auto one = load_cuda_module().open_device(0, Precision::fp32);
  const auto other = load_cuda_module().open_device(0, Precision::fp32);
  for (const char* name : kProducts) {
    const OpCase& op = op_named(name);
    if (op.is_bf16() && !one->has_bf16()) continue;
    for (auto shape = shapes.rbegin(); shape != shapes.rend(); ++shape)
      CHECK(find_fault(*one, op, *shape) == "");
    for (const OpShape& shape : shapes) CHECK((results_of(*other, op, shape) == results_of(*one, op, shape)));
  }
}

}  // namespace gnntrain::testing
