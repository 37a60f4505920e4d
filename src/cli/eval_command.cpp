#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/number_text.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "cli/opened_run.h"
#include "dist/ranks.h"
#include "experiment/open_backend.h"
#include "infer/scorer.h"
#include "report/reports.h"
#include "report/saved_result.h"
#include "run/rank_agreement.h"
#include "run/run_folder.h"
#include "run/saved_run.h"

namespace gnntrain {
namespace {

// Those that the run itself was held to. One that is asked for now counts as missed.
void drop_bounds_on_training(OutputConfig& output, const std::filesystem::path& run) {
  const OutputConfig saved = read_experiment({find_saved_files(run).config.string()}).output;
  std::erase_if(output.require, [&](const auto& bound) {
    return (names_part(bound, "train.") || names_part(bound, "no_graph")) &&
           std::ranges::count(saved.require, bound) > 0;
  });
}

bool names_other_data(const std::string& word) {
  return word.starts_with("data.") && word.find(".path=") != word.npos;
}

// Gives `other` the files, the split and the rules of scoring of `own`. Each leaves out what either has seen.
void share_examples(OpenedRun& own, OpenedRun& other) {
  const Experiment& ours = own.experiment;
  Experiment& theirs = other.experiment;
  if (ours.task.kind != theirs.task.kind || ours.task.type != theirs.task.type ||
      ours.task.log_labels != theirs.task.log_labels)
    throw ConfigError({other.folder.string()}, "this run is for another task, so the two cannot be compared",
                      "name a run with the same task.type, task.label_transform and kind of examples");
  const DataConfig inputs = std::exchange(theirs.data, ours.data);
  theirs.data.edge_features = inputs.edge_features;
  theirs.data.pca = inputs.pca;
  theirs.data.normalize = inputs.normalize;
  if (!kind_of(ours.task).edges_are_examples) theirs.data.undirected = inputs.undirected;
  theirs.seed = ours.seed;
  theirs.runtime = ours.runtime;
  theirs.output.require.clear();
  theirs.task.metric = ours.task.metric;
  theirs.task.links = ours.task.links;
  if (own.decision.is_plain() || !theirs.task.threshold)
    theirs.task.positive_class = ours.task.positive_class;
  warn_if_unchecked(other.record, other.folder);
  for (OpenedRun* run : {&own, &other}) {
    if (!run->record) run->record.emplace();
  }
  own.record.value().trained_on.add(other.record.value().trained_on);
  other.record.value().trained_on.add(own.record.value().trained_on);
}

// `beside` is the other run, if two are compared.
Assessment score_run(OpenedRun& run, const OpenedRun* beside, Backend& backend, const Ranks& ranks) {
  TaskRequest request = task_request(run.experiment, ranks);
  if (beside != nullptr && beside->trained.encoding.time)
    request.trained_until = beside->trained.encoding.time->trained_until;
  run.load(request, backend);
  run.bind(backend);
  Scorer scorer(*run.model);
  const std::optional<Scores> val = scorer.score(Split::val);
  const std::optional<Scores> test = scorer.score(Split::test);
  return assess(*run.task, run.experiment.task.metric.value(), val, test, run.decision_for(val));
}

void add_other_run(OpenedRun& other, const OpenedRun& own, const std::string& name, Backend& backend,
                   Assessment& assessment) {
  const Assessment theirs = score_run(other, &own, backend, own.task->ranks());
  for (const Split side : {Split::val, Split::test}) {
    if (other.task->count(side) == own.task->count(side)) continue;
    throw DataError({other.folder.string()},
                    "this model finds other examples in the same files, so the two cannot be compared",
                    "name a run that was trained on the same kind of examples");
  }
  if (!assessment.judged())
    throw DataError("no held-out example is new to both models",
                    "compare them on newer data, or train both with one seed and split");
  assessment.add_rival("against", {name, "/against", "The model in " + name, theirs.val, theirs.test});
  // The lead of its own run is known by one metric only, so the present one goes by that too.
  const std::optional<SavedLead> then = read_lead_over_naive(result_path(other.folder));
  assessment.drift = {then ? std::optional(then->gain) : std::nullopt,
                      theirs.lead_over_naive(then ? then->metric : theirs.metric)};
}

}  // namespace

void run_eval(const EvalOptions& options) {
  const Ranks& ranks = join_ranks();
  std::unique_ptr<Backend> backend;
  OpenedRun run(run_to_score(source_of(options.words, "run folder")));
  const Experiment& experiment = run.experiment;
  warn_if_unchecked(run.record, run.folder);
  drop_bounds_on_training(run.experiment.output, run.folder);
  check_ranks_agree(ranks, experiment);
  std::unique_ptr<OpenedRun> other;
  if (!options.against.empty()) {
    // Like is compared with like: two held-out models, or two refitted ones.
    const bool is_refitted = held_out_run(run.folder).has_value();
    other = std::make_unique<OpenedRun>(is_refitted ? config::Source{options.against}
                                                    : run_to_score({options.against}));
    share_examples(run, *other);
  }
  backend = open_backend(experiment.runtime, experiment.train.precision, ranks);

  with_threads(experiment.runtime.thread_count(ranks.cpus()), [&] {
    Assessment assessment = score_run(run, other.get(), *backend, ranks);
    if (other) add_other_run(*other, run, options.against, *backend, assessment);
    if (!assessment.judged() && !options.probe)
      throw DataError("there is nothing to score: no example is held out that the model has not trained on",
                      "name new examples with labels, and add 'data.split={train: 0, val: 0}'");
    if (!ranks.is_first()) return;
    std::optional<Probe> probe;
    Scorer scorer(*run.model);
    if (options.probe)
      probe = run.task->probe(scorer, *open_strict_backend(experiment.runtime, ranks), experiment.data);
    run.task->check_files_unchanged();
    warn_if_naive_suffices(assessment);
    const DataCounts data = run.task->counts();
    if (data.train > 0 && std::ranges::any_of(options.words, names_other_data) && !other &&
        !kind_of(experiment.task).makes_examples(experiment.data))
      spdlog::info(
          "{} fall to training, and are not scored; to score all that are new, add 'data.split={{train: 0, "
          "val: 0}}'",
          counted(data.train, "example"));
    const std::string json = scores_json(assessment, data, probe);
    print_result(options.json ? json
                              : fmt::format("Scored {} of validation and {} of the test.\n\n{}",
                                            counted(data.val, "example"), grouped(data.test),
                                            assessment_text(std::nullopt, assessment)));
    if (probe && !options.json) {
      print_result(fmt::format("\nA ridge probe of the embeddings, with a penalty of {:.3g}:\n\n{}",
                               probe->penalty, scores_text(std::nullopt, probe->val, probe->test)));
    }
    check_requirements(experiment.output, result_numbers(json), "");
  });
}

}  // namespace gnntrain
