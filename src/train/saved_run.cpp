#include "train/saved_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "compute/cpu/cpu_backend.h"
#include "dataset/table_schema.h"
#include "train/batch_estimate.h"
#include "train/migration.h"
#include "train/run_folder.h"

namespace gnntrain {
namespace {

// One file may be both a node table and, by a foreign key, an edge table. Its new rows bring their edges.
void let_edges_follow_nodes(DataConfig& data, const DataConfig& saved,
                            const std::vector<std::string>& overrides) {
  if (data.path || saved.path || !data.has_graph() || !saved.has_graph()) return;
  const TableSchema before = schema_of(saved);
  const TableSchema now = schema_of(data);
  const auto follow = [&](const std::string& section, EdgeTableConfig& edges) {
    if (std::ranges::any_of(overrides, [&](const std::string& given) {
          return given.starts_with(section + ".path=") || given.starts_with(section + '=');
        }))
      return;
    for (const TableSchema::Nodes& old : before.nodes) {
      const auto nodes = std::ranges::find(now.nodes, old.name, &TableSchema::Nodes::name);
      if (nodes == now.nodes.end() || old.config->path != edges.path || nodes->config->path == edges.path)
        continue;
      spdlog::info("{} were read from the table of {}, and so come from its new one too", section,
                   old.section);
      edges.path = nodes->config->path;
      edges.format = nodes->config->format;
      return;
    }
  };
  if (data.edges) follow("data.edges", *data.edges);
  if (!data.edge_types) return;
  for (auto& [name, edges] : *data.edge_types) follow("data.edge_types." + name, edges);
}

void warn_of_training_keys(const std::vector<std::string>& overrides) {
  for (const std::string& given : overrides) {
    const std::string key = given.substr(0, given.find('='));
    const bool is_used =
        key == "train.batch_size" || key == "train.precision" || key.starts_with("output.require");
    if (!is_used && (key.starts_with("train.") || key.starts_with("output.") || key.ends_with("dropout")))
      spdlog::warn("{} has no effect: it applies to training only", key);
  }
}

}  // namespace

TrainedModel read_trained_model(const std::filesystem::path& folder) {
  const SavedFiles files = find_saved_files(folder);
  return {files.model.string(), parse_encoding(MappedFile(files.encoding).text(), files.encoding.string()),
          read_safetensors(files.model)};
}

Experiment read_saved_experiment(config::Source source) {
  source.file = find_saved_files(source.file).config.string();
  const Experiment as_saved = read_experiment({source.file});
  warn_of_training_keys(source.overrides);
  // These are the choices that were made for the training run's device and data.
  std::vector<std::string> overrides = {"runtime.features=auto", "runtime.gpu_cache=auto",
                                        "runtime.pushdown=auto", "runtime.sampling=auto"};
  if (as_saved.runtime.device != "cpu") overrides.emplace_back("runtime.device=auto");
  if (as_saved.train.eval_every.when == EvalEvery::When::never)
    overrides.emplace_back("train.eval_every=end");
  std::erase_if(overrides, [&](const std::string& ours) {
    const std::string key = ours.substr(0, ours.find('=') + 1);
    const std::string section = ours.substr(0, ours.find('.')) + '=';
    return std::ranges::any_of(source.overrides, [&](const std::string& given) {
      return given.starts_with(key) || given.starts_with(section);
    });
  });
  source.overrides.insert(source.overrides.begin(), overrides.begin(), overrides.end());
  Experiment experiment = read_experiment(source);
  if (needs_migration(as_saved)) migrate(experiment, std::filesystem::path(source.file).parent_path());
  let_edges_follow_nodes(experiment.data, as_saved.data, source.overrides);
  return experiment;
}

Dataset load_for_model(const Experiment& experiment, const TrainedModel& trained,
                       const std::optional<RunRecord>& record, bool needs_labels) {
  Dataset dataset =
      load_data(experiment, {&trained.encoding, record ? &record->trained_on : nullptr}, needs_labels);
  Profile profile = record ? record->profile : Profile();
  // Edges that are hidden, or that the model does not read, say nothing of the data.
  if (experiment.model.hops() == 0 || (needs_labels && (dataset.links || dataset.rows)))
    profile.reached.clear();
  warn_if_unlike(dataset, trained.encoding, profile);
  return dataset;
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
