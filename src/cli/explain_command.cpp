#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "cli/opened_run.h"
#include "compute/cpu/cpu_backend.h"
#include "report/explanation_reports.h"
#include "run/run_folder.h"

namespace gnntrain {
namespace {

// It is of the run as it was saved, so that the report may show it.
void keep_explanation(const std::string& json, const config::Source& source) {
  if (!std::ranges::all_of(source.overrides,
                           [](const std::string& each) { return each.starts_with("runtime"); }))
    return;
  try {
    write_file(explanation_path(source.file), json);
  } catch (const ResourceError& error) {
    spdlog::warn("the explanation is not kept for the report: {}", error.what());
  }
}

}  // namespace

// The model is bound to the data again for each change, which a GPU would take longer over than it saves.
void run_explain(const ExplainOptions& options) {
  config::Source source = source_of(options.words, "run folder");
  PredictionOptions asked = {.at = options.at};
  const bool examples_are_new = options.id && prepare_to_predict(source, asked);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  OpenedRun run(options.id ? source : run_to_score(source));
  run.experiment.runtime = {.threads = run.experiment.runtime.threads,
                            .memory_limit = run.experiment.runtime.memory_limit};
  run.experiment.runtime.pushdown = false;
  with_threads(run.experiment.runtime.thread_count(available_cpus()), [&] {
    TaskRequest request = task_request(run.experiment);
    request.predicts = options.id.has_value();
    request.examples_are_new = examples_are_new;
    run.load(request, *backend);
    run.bind(*backend);
    asked.decision = decision_as_asked(*run.task, run.decision);
    ChangedInputs inputs(*run.model, *run.task, run.request);
    const auto print = [&](const auto& explanation) {
      run.task->check_files_unchanged();
      print_result(options.json ? explanation_json(explanation) : explanation_text(explanation));
    };
    if (options.id)
      return print(
          explain_example(inputs, {.id = *options.id, .target = options.target}, asked, options.top));
    const RunExplanation explanation = explain_run(inputs, asked.decision);
    print(explanation);
    keep_explanation(explanation_json(explanation), source);
  });
}

}  // namespace gnntrain
