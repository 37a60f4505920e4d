#include <spdlog/spdlog.h>

#include "base/limits.h"
#include "base/number_text.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "experiment/open_backend.h"
#include "report/queue_model.h"
#include "tune/tune.h"

namespace gnntrain {
namespace {

class Tuner {
 public:
  explicit Tuner(Experiment given)
      : given_(std::move(given)), backend_(open_backend(given_.runtime, given_.train.precision)) {
    with_threads(available_cpus(), [&] { task_ = load_task(given_, task_request(given_)); });
  }

  std::string run() {
    const std::vector<Knob> knobs =
        knobs_for(quietly({}, [](const Experiment& each) { return each; }), *task_, available_cpus());
    const Settings best =
        find_best(knobs, [&](const Settings& settings) { return measure(knobs, settings); });
    const RuntimeConfig tuned = runtime_with(knobs, best);
    const Ceilings alone =
        quietly(tuned, [&](const Experiment& each) { return find_ceilings(each, *task_, *backend_); });

    std::string text =
        fmt::format("# On {} with {}, a step takes {} with these settings and {} with the config's.\n",
                    backend_->name(), counted(available_cpus(), "CPU"), duration_text(step_seconds(tuned)),
                    duration_text(step_seconds(given_.runtime)));
    text += "# No step can be faster than its slowest stage alone:\n";
    if (alone.producers) {
      text += fmt::format("#   sample and gather  {} ({:.0f}% of it sampling)\n",
                          duration_text(*alone.producers), 100 * alone.sample_share);
    }
    if (alone.transfer) text += fmt::format("#   transfer           {}\n", duration_text(*alone.transfer));
    text += fmt::format("#   compute            {}\nruntime:\n", duration_text(alone.compute));
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      text += fmt::format("  {}: {}{}\n", knobs[knob].key, best[knob],
                          knobs[knob].changes_rounding ? "  # changes rounding" : "");
    }
    return text;
  }

 private:
  // Returns `work(experiment)`, for the given experiment resolved with other settings.
  template <class Work>
  std::invoke_result_t<Work, const Experiment&> quietly(const RuntimeConfig& runtime, const Work& work) {
    const QuietLog quiet(spdlog::level::warn);  // Every trial would log its placement again.
    Experiment experiment = given_;
    experiment.runtime = runtime;
    with_threads(available_cpus(), [&] { experiment = resolved(experiment, *task_, *backend_); });
    return work(experiment);
  }

  double step_seconds(const RuntimeConfig& runtime) {
    return quietly(runtime, [&](const Experiment& each) { return time_step(each, *task_, *backend_); });
  }

  std::optional<double> measure(const std::vector<Knob>& knobs, const Settings& settings) {
    std::string name;
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      if (settings[knob] != "auto")
        name += fmt::format("{}{}={}", name.empty() ? "" : " ", knobs[knob].key, settings[knob]);
    }
    if (name.empty()) name = "all auto";
    try {
      const double seconds = step_seconds(runtime_with(knobs, settings));
      spdlog::info("{}: {} a step", name, duration_text(seconds));
      return seconds;
    } catch (const Error& error) {
      if (error.code() != ExitCode::usage && error.code() != ExitCode::resource) throw;
      spdlog::info("{}: {}", name, error.what());
      return std::nullopt;
    }
  }

  Experiment given_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<const Task> task_;
};

}  // namespace

void run_tune(const std::vector<std::string>& words) {
  print_result(Tuner(read_experiment(source_of(words))).run());
}

}  // namespace gnntrain
