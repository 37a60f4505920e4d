#include "run/saved_run.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "dataset/table_schema.h"
#include "encode/encoding.h"
#include "io/file.h"
#include "nn/layers/layer.h"
#include "run/run_folder.h"

namespace gnntrain {
namespace {

void reuse_choices(RuntimeConfig& given, const RuntimeConfig& saved) {
  if (!given.device) given.device = saved.device;
  if (given.features || given.gpu_cache || given.pushdown) return;
  given.features = saved.features;
  given.gpu_cache = saved.gpu_cache;
  given.pushdown = saved.pushdown;
}

// Those that followed from the data.
void reuse_settled(Experiment& given, const Experiment& saved) {
  if (!given.model.overlap) given.model.overlap = saved.model.overlap;
  kind_of(given.task).keep_settled(given.task, saved.task);
  unless_set(given.model.origin, "pool", given.model.pool, saved.model.pool);
  if (!given.task.candidates) given.task.candidates = saved.task.candidates;
  if (std::exchange(given.train.follows_data, false)) given.train.epochs = saved.train.epochs;
  if (given.model.chooses_windows() && saved.model.history) given.model.history = saved.model.history;
  if (!std::exchange(given.sampler.follows_data, false)) return;
  given.sampler.fanout = saved.sampler.fanout;
  for (const auto& entry : saved.sampler.edge_types) {
    if (std::ranges::count(std::views::keys(given.sampler.edge_types), entry.first) == 0)
      given.sampler.edge_types.push_back(entry);
  }
}

// Whether it was saved before edges had features or ages.
bool has_bare_edges(const Experiment& saved) { return !saved.data.origin.has("edge_features"); }

// Whether the run predicts links, and was saved before they had defaults of their own.
bool has_general_defaults(const Experiment& saved) {
  return saved.task.meets(config::Need::links) && !saved.model.origin.has("overlap");
}

// It split any graph's links at random unless it was told otherwise.
void keep_random_split(Experiment& experiment) {
  if (!experiment.data.split) experiment.data.split.emplace();
}

void keep_defaults_of(const Experiment& saved, Experiment& given) {
  unless_set(given.task.origin, "loss", given.task.loss, saved.task.loss);
  if (!given.model.origin.has("type")) {
    given.model.type = saved.model.type;
    unless_set(given.model.origin, "layers", given.model.layers, saved.model.layers);
    unless_set(given.model.origin, "hidden", given.model.hidden, saved.model.hidden);
    unless_set(given.train.origin, "lr", given.train.lr, saved.train.lr);
    unless_set(given.train.origin, "batch_size", given.train.batch_size, saved.train.batch_size);
    unless_set(given.train.origin, "patience", given.train.patience, saved.train.patience);
  }
  keep_random_split(given);
}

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
      if (nodes == now.nodes.end() || edges.path.empty() || old.config->path != edges.path ||
          old.config->format.table != edges.format.table || nodes->config->path == edges.path)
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

// A saved config spells out every key that its release had.
bool needs_migration(const Experiment& saved) { return !saved.model.origin.has("scale_sums"); }

void migrate(Experiment& experiment, const std::filesystem::path& folder) {
  const std::filesystem::path file = encoding_path(folder);
  const Encoding encoding = parse_encoding(MappedFile(file).text(), file.string());
  ModelConfig& model = experiment.model;
  model.scale_sums = false;
  if (!encoding.relations.empty() && layer_type(model).attends) model.self_loops = false;
  if (!experiment.task.positive_class && encoding.label_kind == LabelKind::one_class &&
      encoding.classes.size() == 2)
    experiment.task.positive_class = encoding.classes[1];
}

bool continue_run(Experiment& given, const std::filesystem::path& saved_path, bool with_data) {
  Experiment saved = read_experiment({saved_path.string()});
  const bool is_migrated = needs_migration(saved);
  if (is_migrated) {
    migrate(saved, saved_path.parent_path());
    migrate(given, saved_path.parent_path());
  }
  // A run that goes on keeps what it began with.
  if (has_bare_edges(saved)) saved.data.edge_features = false;
  unless_set(given.data.origin, "edge_features", given.data.edge_features, saved.data.edge_features);
  const bool keeps_defaults = has_general_defaults(saved);
  if (keeps_defaults) {
    keep_random_split(saved);
    keep_defaults_of(saved, given);
  }
  reuse_choices(given.runtime, saved.runtime);
  reuse_settled(given, saved);
  if (std::exchange(given.seed_is_random, false)) given.seed = saved.seed;
  if (!given.task.metric) given.task.metric = saved.task.metric;
  if (!given.task.positive_class) given.task.positive_class = saved.task.positive_class;
  saved.runtime = given.runtime;
  saved.output = given.output;
  saved.train.max_time = given.train.max_time;
  saved.data.cache = given.data.cache;
  saved.data.cache_dir = given.data.cache_dir;
  if (!with_data) saved.data = given.data;

  auto before = config::to_values(saved);
  auto now = config::to_values(given);
  for (const auto& [key, value] : before) now.try_emplace(key, "unset");
  std::vector<std::string> changes;
  for (const auto& [key, value] : now) {
    const std::string& old = before.try_emplace(key, "unset").first->second;
    if (old != value) changes.push_back(fmt::format("{} was {} and is now {}", key, old, value));
  }
  if (changes.empty()) return is_migrated || keeps_defaults;
  throw ConfigError({saved_path.string()},
                    fmt::format("this is another run than the one to resume: {}", fmt::join(changes, "; ")),
                    "restore those settings, or start again with --overwrite or another output.dir");
}

void check_same_data(const Fingerprint& before, const Fingerprint& now, const std::filesystem::path& folder,
                     const char* since) {
  const std::string changed = changed_parts(before, now);
  if (changed.empty()) return;
  throw DataError(
      {folder.string()}, fmt::format("the data have changed since {}, in their {}", since, changed),
      "restore the files and the data settings, or start again with --overwrite or another output.dir");
}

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
  std::vector<std::string> overrides = {"runtime.features=auto", "runtime.graph=auto",
                                        "runtime.gpu_cache=auto", "runtime.pushdown=auto",
                                        "runtime.sampling=auto"};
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
  if (has_bare_edges(as_saved)) experiment.data.edge_features = false;
  if (has_general_defaults(as_saved)) keep_random_split(experiment);
  let_edges_follow_nodes(experiment.data, as_saved.data, source.overrides);
  return experiment;
}

std::unique_ptr<Task> load_to_resume(const Experiment& experiment, TaskRequest request,
                                     const std::filesystem::path& folder) {
  const std::filesystem::path file = encoding_path(folder);
  const Encoding saved = parse_encoding(MappedFile(file).text(), file.string());
  // Only tables have cells.
  const auto has_columns = [](const TypeEncoding& type) {
    return std::ranges::any_of(type.parts,
                               [](const PartEncoding& part) { return !part.recipe.columns.empty(); });
  };
  request.data.use.resumes =
      saved.format != kEncodingFormat && (!experiment.data.path || saved.own || has_columns(saved.types[0]));
  if (request.data.use.resumes) request.data.use.saved = &saved;
  return load_task(experiment, request, folder);
}

std::unique_ptr<Task> load_for_model(const Experiment& experiment, TaskRequest& request,
                                     const Encoding& saved, const std::optional<RunRecord>& record) {
  request.data.use.saved = &saved;
  request.data.use.needs_labels &= !request.predicts;
  request.trained_on = record ? &record->trained_on : nullptr;
  std::unique_ptr<Task> task = load_task(experiment, request);
  Profile profile = record ? record->profile : Profile();
  // Edges that are hidden, or that the model does not read, say nothing of the data.
  if (experiment.model.hops() == 0 || (!request.predicts && task->traits().hide_edges))
    profile.reached.clear();
  warn_if_unlike(task->dataset(), task->own_features(), saved, profile);
  return task;
}

}  // namespace gnntrain
