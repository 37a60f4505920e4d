#include "cli/eval_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "dataset/load.h"
#include "dist/ranks.h"
#include "report/json_reports.h"
#include "report/saved_result.h"
#include "report/text_reports.h"
#include "train/learner.h"
#include "train/open_backend.h"
#include "train/rank_agreement.h"
#include "train/run_folder.h"
#include "train/saved_run.h"

namespace gnntrain {
namespace {

// Sums of their squares must fit in a float.
constexpr float kLargestEmbedding = 1e14F;

DenseFeatures embeddings_of(Learner& learner, std::size_t type, std::span<const NodeId> nodes) {
  std::size_t width = 0;
  Array<float> values;
  learner.predictor()
      .make_inference(type, nodes, ModelOutput::embeddings)
      ->run([&](std::size_t first, ConstMatrix rows) {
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

// A model for links has seen no labels, so they are read now, with their own split if they have one.
Probe probe_embeddings(Learner& learner, Experiment experiment, Dataset dataset) {
  if (const std::shared_ptr<const Links> links = dataset.links) {
    experiment.task = {};
    experiment.data.split.reset();
    dataset = load_dataset(experiment.data, experiment.seed, data_use(experiment));
    resolve(experiment.task, dataset);
    if (dataset.labelled_type != links->source_type && dataset.labelled_type != links->target_type) {
      throw ConfigError(
          "the labelled nodes are at neither end of the links, so the model gives them no vectors",
          "leave out --probe");
    }
  }
  return run_probe(
      *open_strict_backend(experiment), dataset, experiment.task,
      [&](std::span<const NodeId> nodes) { return embeddings_of(learner, dataset.labelled_type, nodes); });
}

// Those that the run itself was held to. One that is asked for now counts as missed.
void drop_bounds_on_training(OutputConfig& output, const std::filesystem::path& run) {
  const OutputConfig saved = read_experiment({find_saved_files(run).config.string()}).output;
  std::erase_if(output.require, [&](const auto& bound) {
    return bound.first.starts_with("train.") && std::ranges::count(saved.require, bound) > 0;
  });
}

}  // namespace

void run_eval(const EvalOptions& options) {
  join_ranks();
  const config::Source source = source_of(options.words, "run folder");
  const TrainedModel trained = read_trained_model(source.file);
  Experiment experiment = read_saved_experiment(source);
  if (options.probe && experiment.data.rows)
    throw ConfigError("--probe needs labelled nodes, and this model is for rows", "leave it out");
  const std::optional<RunRecord> record = read_record(source.file);
  warn_if_unchecked(record, source.file);
  drop_bounds_on_training(experiment.output, source.file);
  check_ranks_agree(experiment);
  const std::unique_ptr<Backend> backend = open_backend(experiment);
  with_threads(experiment.runtime.thread_count(ranks().cpus()), [&] {
    const Dataset dataset = load_for_model(experiment, trained, record, true);
    if (ranks().count() > 1) check_ranks_agree(fingerprint_of(dataset));
    resolve(experiment, dataset, *backend);
    Learner learner(experiment, dataset, *backend);
    learner.parameters().values().write(0, weights_from(trained, experiment, dataset, CarryFor::prediction));
    const auto score = [&](Side side) {
      return dataset.examples(side) == 0 ? std::nullopt
                                         : std::optional(learner.predictor().make_evaluator(side)());
    };
    const std::optional<Scores> val = score(Side::val);
    const std::optional<Scores> test = score(Side::test);
    std::optional<LinkProtocol> protocol;
    if (dataset.links) protocol = describe_protocol(*dataset.links, experiment.task.links, experiment.seed);
    if (!ranks().is_first()) return;
    std::optional<Probe> probe;
    if (options.probe) probe = probe_embeddings(learner, experiment, dataset);
    check_files_unchanged(dataset);
    const std::string json = scores_json(val, test, protocol, probe);
    print_result(options.json ? json : scores_text(std::nullopt, val, test) + protocol_text(protocol));
    if (probe && !options.json) {
      print_result(fmt::format("\nA ridge probe of the embeddings, with a penalty of {:.3g}:\n\n{}",
                               probe->penalty, scores_text(std::nullopt, probe->val, probe->test)));
    }
    check_requirements(experiment.output, result_numbers(json), "");
  });
}

}  // namespace gnntrain
