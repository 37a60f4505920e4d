// Whole runs with train.precision: bf16. The emulated units let any CPU make them.
#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "base/vector_unit.h"
#include "doctor/random_dataset.h"
#include "doctor/training_cases.h"
#include "support/backends.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/model_rig.h"
#include "support/numbers.h"
#include "support/training_run.h"

namespace gnntrain::testing {
namespace {

Experiment in_bf16(Experiment experiment) {
  experiment.train.precision = Precision::bf16;
  return experiment;
}

std::unique_ptr<Backend> cpu_with_bf16() {
  return native_bf16_units().empty() ? make_cpu_backend(Bf16Unit::emulated_avx512) : make_cpu_backend();
}

}  // namespace

TEST_CASE("bfloat16 learns what float32 does, with other bits, and threads change none of them") {
  const LogCapture quiet;
  const Dataset dataset = random_dataset({.nodes = 3000, .edges = 12'000, .dense_width = 6});
  Experiment experiment = small_experiment();
  experiment.train.batch_size = 500;
  const Run strict(experiment, dataset);
  const Run rounded(in_bf16(experiment), dataset, 1, cpu_with_bf16().get());
  CHECK((rounded.model() != strict.model()));
  CHECK(rounded.outcome.test.value().loss == doctest::Approx(strict.outcome.test.value().loss).epsilon(0.01));
  CHECK((Run(in_bf16(experiment), dataset, 5, cpu_with_bf16().get()).model() == rounded.model()));
}

TEST_CASE("in bfloat16 every model's outputs and gradients are near those in float32, on typed graphs too") {
  const std::unique_ptr<Backend> cpu = cpu_with_bf16();
  const Dataset plain = random_dataset({.nodes = 60, .edges = 400, .dense_width = 6});
  const std::vector<NodeId> targets = {4, 19, 0, 7, 59};
  for (const Dataset& dataset : {plain, with_more_types(plain)}) {
    for (const NamedModel& model :
         model_variants({.layers = 3, .hidden = 24, .activation = Activation::gelu})) {
      if (model.config.type == ModelType::gcn && !dataset.graph.is_plain()) continue;
      INFO(model.name, ", types: ", dataset.graph.types().size());
      const auto results = [&](bool bf16) {
        ModelRig rig(*cpu, dataset, model.config,
                     {.hops = aggregating_first(3),
                      .pushdown = can_push_down(model.config, shape_of(dataset)),
                      .bf16 = bf16});
        rig.sample(targets, 3);
        const Network::Output output = rig.training.forward(rig.batch, 0, 1);
        const std::vector<float> factors = Numbers(1).floats(output.values.size());
        cpu->upload(std::as_bytes(std::span(factors)), output.gradient.data.as<std::byte>());
        rig.training.backward(rig.batch);
        return std::array{rig.download(output.values), rig.parameters.gradients().download(),
                          rig.infer(targets, {.rows = 7})};
      };
      const auto strict = results(false);
      const auto rounded = results(true);
      for (std::size_t part = 0; part < strict.size(); ++part) {
        double error = 0;
        double size = 0;
        for (std::size_t at = 0; at < strict[part].size(); ++at) {
          error += std::pow(rounded[part][at] - strict[part][at], 2);
          size += std::pow(strict[part][at], 2);
        }
        CAPTURE(part);
        CHECK(error > 0);
        // Rounding can change which neighbour is the largest, and so where a gradient goes.
        CHECK(std::sqrt(error / size) < (model.config.aggregator == Reduction::max ? 0.2 : 0.05));
      }
    }
  }
}

TEST_CASE("a GPU trains in bfloat16 by every way that features reach it" * uses_gpu()) {
  const LogCapture quiet;
  for_each_gpu([](Backend& backend) {
    for (const TrainingCase& training : training_cases())
      CHECK(find_fault(backend, training, Precision::bf16) == "");
  });
}

TEST_CASE("a CPU without bfloat16 says so, and gives the bits of float32") {
  const Dataset dataset = random_dataset({.nodes = 200, .edges = 800, .dense_width = 6});
  std::size_t tried = 0;
  for_each_vector_unit([&] {
    if (!native_bf16_units().empty()) return;
    const LogCapture log;
    CHECK((Run(in_bf16(small_experiment()), dataset).model() == Run(small_experiment(), dataset).model()));
    CHECK(contains(log.text(), "neither AVX512-BF16 nor AMX, so the run uses float32"));
    ++tried;
  });
  CHECK(tried > 0);
}

}  // namespace gnntrain::testing
