#include "tune/knobs.h"

#include <algorithm>

#include "train/batch_estimate.h"

namespace gnntrain {
namespace {

// `auto`, then those of `numbers` that are at least `least` and are not what `auto` means.
Knob numbered(const char* key, std::size_t automatic, std::size_t least,
              std::initializer_list<std::size_t> numbers) {
  Knob knob = {key, {"auto"}};
  for (const std::size_t number : numbers) {
    const std::string value = std::to_string(number);
    if (number != automatic && number >= least && std::ranges::count(knob.values, value) == 0)
      knob.values.push_back(value);
  }
  return knob;
}

}  // namespace

std::vector<Knob> knobs_for(const Experiment& experiment, const Dataset& dataset, std::size_t cpus) {
  const RuntimeConfig& runtime = experiment.runtime;
  const ModelShape shape = model_shape(dataset);
  const bool on_gpu = runtime.device != "cpu";
  const PipelineLimits limits = runtime.pipeline_limits(cpus, on_gpu);
  std::vector<Knob> knobs = {numbered("threads", cpus, 1, {cpus * 3 / 4, cpus / 2, cpus / 4})};
  if (!batches_repeat(experiment, dataset)) {
    knobs.push_back(numbered("prefetch", limits.slots - 1, 0, {0, 1, cpus / 2, 2 * cpus}));
    knobs.push_back(numbered("sampler_threads", limits.producers, 1, {cpus / 2, cpus / 4}));
  }
  if (can_push_down(experiment.model, shape)) {
    knobs.push_back({"pushdown", {"auto", runtime.pushdown.value_or(false) ? "false" : "true"}, true});
  }
  if (on_gpu && shape.dense_width() > 0) {
    knobs.push_back(
        {"features", {"auto", runtime.features == FeaturePlace::device ? "host" : "device"}, true});
    knobs.push_back({"gpu_cache", {"auto", runtime.has_cache() ? "0" : "25%"}, true});
  }
  return knobs;
}

RuntimeConfig runtime_with(const std::vector<Knob>& knobs, const Settings& settings) {
  std::vector<std::string> overrides;
  for (std::size_t knob = 0; knob < knobs.size(); ++knob)
    overrides.push_back(knobs[knob].key + '=' + settings[knob]);
  RuntimeConfig runtime;
  config::read({.file = "/dev/null", .overrides = overrides}, runtime);
  validate(runtime);
  return runtime;
}

}  // namespace gnntrain
