#include "cli/eval_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/cpu_limits.h"
#include "base/parallel.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "report/json_reports.h"
#include "report/text_reports.h"
#include "train/learner.h"
#include "train/open_backend.h"
#include "train/saved_run.h"

namespace gnntrain {
namespace {

// Sums of their squares must fit in a float.
constexpr float kLargestEmbedding = 1e14F;

DenseFeatures embeddings_of(Learner& learner, std::span<const NodeId> nodes) {
  std::size_t width = 0;
  Array<float> values;
  learner.make_inference(nodes, ModelOutput::embeddings)->run([&](std::size_t first, ConstMatrix rows) {
    if (first == 0) values = Array<float>(nodes.size() * (width = rows.cols));
    learner.backend().download(rows.data.as<const std::byte>(),
                               std::as_writable_bytes(std::span(&values[first * width], rows.size())));
  });
  if (!std::ranges::all_of(values, [](float value) { return std::abs(value) < kLargestEmbedding; })) {
    throw DataError("some embeddings are too large for a probe",
                    "look for a feature that is far larger than any in training");
  }
  return {width, std::move(values)};
}

}  // namespace

void run_eval(const EvalOptions& options) {
  const config::Source source = source_of(options.words, "run folder");
  const TrainedModel trained = read_trained_model(source.file);
  Experiment experiment = read_saved_experiment(source);
  const std::unique_ptr<Backend> backend = open_backend(experiment);
  with_threads(experiment.runtime.thread_count(available_cpus()), [&] {
    const Dataset dataset = load_data(experiment, &trained.encoding);
    resolve(experiment, dataset, *backend);
    Learner learner(experiment, dataset, *backend);
    learner.parameters().values().write(0, weights_from(trained, experiment, dataset, CarryFor::prediction));
    const auto score = [&](const std::vector<NodeId>& nodes) {
      return nodes.empty() ? std::nullopt : std::optional(learner.make_evaluator(nodes, 0).run());
    };
    const std::optional<Scores> val = score(dataset.split.val);
    const std::optional<Scores> test = score(dataset.split.test);
    std::optional<Probe> probe;
    if (options.probe) {
      probe = run_probe(*open_strict_backend(experiment), dataset, experiment.task,
                        [&](std::span<const NodeId> nodes) { return embeddings_of(learner, nodes); });
    }
    if (options.json) return print_result(scores_json(val, test, probe));
    print_result(scores_text(std::nullopt, val, test));
    if (probe) {
      print_result(fmt::format("\nA ridge probe of the embeddings, with a penalty of {:.3g}:\n\n{}",
                               probe->penalty, scores_text(std::nullopt, probe->val, probe->test)));
    }
  });
}

}  // namespace gnntrain
