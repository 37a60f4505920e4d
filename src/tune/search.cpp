#include <algorithm>
#include <set>

#include "experiment/batch_estimate.h"
#include "tune/tune.h"

namespace gnntrain {
namespace {

constexpr double kClearlyFaster = 0.95;

bool beats(std::optional<double> challenger, std::optional<double> holder) {
  return challenger && (!holder || *challenger < kClearlyFaster * *holder);
}

}  // namespace

Settings find_best(const std::vector<Knob>& knobs, const Measure& measure) {
  Settings best;
  for (const Knob& knob : knobs) best.push_back(knob.values.front());
  std::optional<double> best_seconds = measure(best);
  std::set<Settings> tried = {best};
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      for (const std::string& value : knobs[knob].values) {
        Settings other = best;
        other[knob] = value;
        if (!tried.insert(other).second || !beats(measure(other), best_seconds)) continue;
        best_seconds = measure(best);
        const std::optional<double> again = measure(other);
        if (!beats(again, best_seconds)) continue;
        best = other;
        best_seconds = again;
        changed = true;
      }
    }
  }
  return best;
}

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

std::vector<Knob> knobs_for(const Experiment& experiment, const Task& task, std::size_t cpus) {
  const RuntimeConfig& runtime = experiment.runtime;
  const ModelShape shape = task.shape();
  const bool on_gpu = runtime.device != "cpu";
  const PipelineLimits limits = runtime.pipeline_limits(cpus, on_gpu);
  std::vector<Knob> knobs = {numbered("threads", cpus, 1, {cpus * 3 / 4, cpus / 2, cpus / 4})};
  if (!batches_repeat(experiment, task)) {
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
