#include "train/saved_run.h"

#include <algorithm>

#include "compute/cpu/cpu_backend.h"
#include "train/batch_estimate.h"
#include "train/run_folder.h"

namespace gnntrain {

TrainedModel read_trained_model(const std::filesystem::path& folder) {
  const SavedFiles files = find_saved_files(folder);
  return {files.model.string(), parse_encoding(MappedFile(files.encoding).text(), files.encoding.string()),
          read_safetensors(files.model)};
}

Experiment read_saved_experiment(config::Source source) {
  source.file = find_saved_files(source.file).config.string();
  Experiment as_saved = read_experiment({source.file});
  // These are the choices that were made for the training run's device and data.
  std::vector<std::string> overrides = {"runtime.features=auto", "runtime.gpu_cache=auto",
                                        "runtime.pushdown=auto"};
  if (as_saved.runtime.device != "cpu") overrides.emplace_back("runtime.device=auto");
  std::erase_if(overrides, [&](const std::string& ours) {
    const std::string key = ours.substr(0, ours.find('=') + 1);
    return std::ranges::any_of(source.overrides, [&](const std::string& given) {
      return given.starts_with(key) || given.starts_with("runtime=");
    });
  });
  source.overrides.insert(source.overrides.begin(), overrides.begin(), overrides.end());
  return read_experiment(source);
}

std::vector<float> weights_from(const TrainedModel& trained, const Experiment& experiment,
                                const Dataset& dataset, CarryFor purpose) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Parameters parameters(*backend);
  training_ops(experiment.model, model_shape(dataset), training_options(experiment, dataset), *backend,
               parameters);
  parameters.initialize(experiment.seed);
  return parameters.flatten(
      carry_over(trained, parameters.name(parameters.values().download()), experiment, dataset, purpose));
}

}  // namespace gnntrain
