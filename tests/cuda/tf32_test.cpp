#include <doctest/doctest.h>

#include "compute/cpu/cpu_backend.h"
#include "cuda/emulated.h"
#include "doctor/numbers.h"
#include "doctor/training_cases.h"

namespace gnntrain::testing {

// The doctor allows 0.01. Sixty seeds take minutes, so each case gets a few, and needs a wide margin.
TEST_CASE("the doctor's trainings are steady, whichever products use TF32 and however it rounds") {
  const LogCapture quiet;
  for (const TrainingCase& training : training_cases()) {
    const std::vector<double> on_cpu = training_losses(*make_cpu_backend(), training);
    const unsigned seeds = training.experiment.model.norm == Norm::none ? 2 : 8;
    for (unsigned seed = 0; seed < seeds; ++seed) {
      INFO(training.name, ", seed ", seed);
      const stand_in::Scope scope({.tf32_seed = seed, .tf32_truncates = seed % 2 == 0});
      CHECK(worst_error(training_losses(*cuda::open_device(0, Precision::tf32), training), on_cpu) < 0.002);
    }
  }
}

}  // namespace gnntrain::testing
