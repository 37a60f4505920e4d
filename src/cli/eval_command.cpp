#include "cli/eval_command.h"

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
    print_result(options.json ? scores_json(val, test) : scores_text(std::nullopt, val, test));
  });
}

}  // namespace gnntrain
