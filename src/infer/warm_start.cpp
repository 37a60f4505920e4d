#include "infer/warm_start.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "compute/cpu/cpu_backend.h"
#include "experiment/batch_estimate.h"
#include "infer/carry_over.h"
#include "run/run_folder.h"

namespace gnntrain {

std::filesystem::path warm_start_source(const std::filesystem::path& given) {
  const std::filesystem::path folder = given.has_parent_path() ? given.parent_path() : ".";
  std::error_code ignored;
  const bool is_of_a_run = given.filename() == model_path(folder).filename() &&
                           std::filesystem::exists(encoding_path(folder), ignored);
  return is_of_a_run ? folder : given;
}

WarmStart read_warm_start(const std::filesystem::path& source) {
  std::error_code ignored;
  const bool is_file =
      std::filesystem::is_regular_file(source, ignored) ||
      (source.extension() == ".safetensors" && !std::filesystem::is_directory(source, ignored));
  if (is_file) {
    WarmStart start = {read_state_dict(source), {.is_whole = false, .is_warm = true}};
    spdlog::warn(
        "{}: nothing is known of the examples that these weights were trained on, so gnntrain cannot check "
        "that "
        "none of them is scored as held out; give it the split that they were trained with",
        source.string());
    return start;
  }
  TrainedModel trained = read_trained_model(source);
  std::optional<RunRecord> record = read_record(source);
  warn_if_unchecked(record, source);
  WarmStart start = {std::move(trained), record ? *std::move(record) : RunRecord{.is_whole = false}};
  start.record.is_warm = true;
  return start;
}

std::vector<float> warm_start_weights(WarmStart start, const Experiment& experiment, const Task& task) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Parameters parameters(*backend);
  training_ops(experiment.model, task.shape(), training_options(experiment, task), *backend, parameters);
  parameters.initialize(experiment.seed);
  Tensors fresh = parameters.name(parameters.values().download());
  if (StateDict* given = std::get_if<StateDict>(&start.weights))
    return parameters.flatten(take_state_dict(std::move(*given), fresh, experiment, task));
  return parameters.flatten(carry_over(std::get<TrainedModel>(start.weights), std::move(fresh),
                                       experiment.model, task, CarryFor::warm_start));
}

}  // namespace gnntrain
