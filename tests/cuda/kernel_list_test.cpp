// The launches and bytes that the back end counts.
#include <doctest/doctest.h>

#include "cuda/emulated.h"
#include "doctor/op_cases.h"
#include "doctor/operands.h"

namespace gnntrain::testing {

TEST_CASE("every launch of every op is listed, and changes no more bytes than it is counted to write") {
  const Emulated gpu({.counts_changes = true});
  for (const OpCase& op : op_cases()) {
    INFO(std::string(op.name));
    Trial trial(*gpu.backend, {13, 9, 47});
    const stand_in::Counters before = stand_in::counters();
    KernelUsage sum;
    for (const KernelUsage& kernel : gpu.backend->list_kernels([&] { op.run(trial); })) {
      sum.launches += kernel.launches;
      sum.bytes_read += kernel.bytes_read;
      sum.bytes_written += kernel.bytes_written;
    }
    const std::size_t changed = stand_in::counters().changed_bytes - before.changed_bytes;
    CHECK(sum.launches == stand_in::counters().launches - before.launches);
    CHECK(sum.bytes_read > 0);
    CHECK(changed > 0);
    CHECK(changed <= sum.bytes_written);
  }
}

TEST_CASE("a layer's bytes are counted for each pass over them, and its time without gaps") {
  const Emulated gpu({.kernel_seconds = 1e-6, .issue_seconds = 1e-5});
  Trial trial(*gpu.backend, {});
  const DeviceMatrix input = trial.random(10, 6).device;
  const DeviceMatrix sums = trial.random(2, 6).device;
  const DeviceMatrix output = trial.random(2, 8).device;
  const SparseRows edges = {2, 5, trial.upload(std::vector<std::uint32_t>{0, 2, 5}),
                            trial.upload(std::vector<std::uint32_t>{0, 9, 1, 9, 3}),
                            trial.random(1, 5).device.data};
  const std::array terms = {LinearTerm{sums, trial.random(6, 8).device},
                            LinearTerm{input.slice(0, 2), trial.random(6, 8).device}};
  const Epilogue bias = {trial.random(1, 8).device.data};
  const std::vector<KernelUsage> kernels = gpu.backend->list_kernels([&] {
    gpu.backend->run(Aggregate{edges, input, {}, sums});
    gpu.backend->run(Linear{terms, bias, output});
  });

  const auto expect = [&](std::size_t index, const std::string& name, std::size_t launches, std::size_t read,
                          std::size_t written) {
    const KernelUsage& kernel = kernels.at(index);
    CHECK(kernel.name == name);
    CHECK(kernel.launches == launches);
    CHECK(kernel.bytes_read == sizeof(float) * read);
    CHECK(kernel.bytes_written == sizeof(float) * written);
    CHECK(kernel.seconds * 1e6 == doctest::Approx(static_cast<double>(launches)).epsilon(0.01));
  };
  CHECK(kernels.size() == 3);
  expect(0, "aggregate", 1, 3 + 5 + 5 + 30, 12);  // Offsets, columns, weights, and a row for each edge.
  expect(1, "matrix product", 2, 12 + 48 + 12 + 48 + 16, 16 + 16);  // The second adds to the first.
  expect(2, "epilogue", 1, 16 + 8, 16);
}

}  // namespace gnntrain::testing
