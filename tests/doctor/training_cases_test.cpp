#include "doctor/training_cases.h"

#include <doctest/doctest.h>

#include "base/parallel.h"
#include "doctor/op_cases.h"
#include "support/backends.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"
#include "support/watched_backend.h"

namespace gnntrain::testing {

TEST_CASE("a GPU trains as the CPU does in each placement" * uses_gpu()) {
  const LogCapture quiet;
  for_each_gpu([](Backend& gpu) {
    with_threads(2, [&] {
      for (const TrainingCase& training : training_cases())
        CHECK(find_fault(gpu, training, Precision::fp32) == "");
    });
  });
}

TEST_CASE("a GPU trains each task as the CPU does" * uses_gpu()) {
  const LogCapture quiet;
  const ScratchFolder folder;
  for_each_gpu([&](Backend& gpu) {
    with_threads(2, [&] {
      for (const TrainingCase& training : task_cases(folder.path()))
        CHECK(find_fault(gpu, training, Precision::fp32) == "");
    });
  });
}

TEST_CASE("a real GPU trains as the CPU does with TF32, and gives the same bits each time" * uses_gpu()) {
  if (!finds_gpu()) return;
  const LogCapture quiet;
  const std::unique_ptr<Backend> gpu = load_cuda_module().open_device(0, Precision::tf32);
  for (const TrainingCase& training : training_cases()) {
    std::vector<double> alone;
    with_threads(1, [&] { alone = training_losses(*gpu, training); });
    with_threads(8, [&] {
      CHECK(find_fault(*gpu, training, Precision::tf32) == "");
      CHECK(training_losses(*gpu, training) == alone);
    });
  }
}

TEST_CASE("the CPU is right at the doctor's full size too") {
  for (const OpCase& op : op_cases()) CHECK(find_fault(*make_cpu_backend(), op, kLargeShape) == "");
}

TEST_CASE("the doctor's checks find a back end that skips the optimizer") {
  WatchedBackend backend;
  backend.skips_optimizer = true;
  CHECK(contains(find_fault(backend, op_cases().back()), "ftrl at 1 x 1 x 1 has an error of"));
  for (const TrainingCase& training : training_cases()) {
    CHECK(contains(find_fault(backend, training, Precision::tf32), "away from the CPU's"));
  }
  const LogCapture quiet;
  const ScratchFolder folder;
  for (const TrainingCase& training : task_cases(folder.path())) {
    INFO(training.name);
    CHECK(contains(find_fault(backend, training, Precision::fp32), "away from the CPU's"));
  }
}

}  // namespace gnntrain::testing
