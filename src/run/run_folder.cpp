#include "run/run_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "dist/ranks.h"
#include "experiment/projections.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResult = "result.json";
constexpr std::string_view kModel = "model.safetensors";
constexpr std::string_view kUtilization = "utilization.json";
constexpr std::string_view kTrace = "trace.json";
constexpr std::string_view kMetrics = "metrics.jsonl";
constexpr std::string_view kEncoding = "encoding.json";

constexpr std::string_view kRecord = "run-record.json";
constexpr std::string_view kTrainedOn = "trained-on.safetensors";
constexpr std::string_view kCheckpoints = "checkpoint";
constexpr std::string_view kLastGood = "checkpoint/last-good.safetensors";
constexpr std::array<std::string_view, RunFolder::kCheckpointFiles> kSaves = {"checkpoint/0.safetensors",
                                                                              "checkpoint/1.safetensors"};
constexpr std::string_view kConfig = "config.yaml";
constexpr std::string_view kPrevious = "previous-run";
constexpr std::string_view kHeldOut = "held-out";
constexpr std::string_view kNoGraph = "no-graph";
constexpr std::string_view kDecision = "decision.json";
constexpr std::string_view kDiagnostics = "diagnostics.json";
constexpr std::string_view kExplanation = "explanation.json";
// Beside its config and its result, what a run needs to be used again.
constexpr std::array<std::string_view, 6> kModelFiles = {kModel,  kEncoding,  kPcaFile,
                                                         kRecord, kTrainedOn, kDecision};

// Checkpoints and the result go first, so that a run that is half gone never looks whole. The config goes
// last, so that what is left is still known for a run.
const std::vector<fs::path>& fixed_run_files() {
  static const std::vector<fs::path> files = [] {
    std::vector<fs::path> all = {kSaves[0], kSaves[1], kResult, fs::path(kHeldOut) / kResult};
    for (const std::string_view name : kModelFiles) all.insert(all.end(), {name, fs::path(kHeldOut) / name});
    for (const std::string_view name :
         {kSaves[0], kSaves[1], kResult, kDiagnostics, kExplanation, kMetrics, kLastGood})
      all.push_back(fs::path(kNoGraph) / name);
    for (const std::string_view name : kModelFiles) all.push_back(fs::path(kNoGraph) / name);
    all.insert(all.end(), {kUtilization, kTrace, kDiagnostics, kExplanation, kMetrics, kLastGood,
                           fs::path(kHeldOut) / kExplanation, fs::path(kNoGraph) / kConfig,
                           fs::path(kHeldOut) / kConfig, kConfig});
    return all;
  }();
  return files;
}

// Those, and before the configs the event files that there are, whose names hold a time.
std::vector<fs::path> run_files(const fs::path& folder) {
  std::vector<fs::path> events = event_file_names(folder);
  for (const fs::path& name : event_file_names(folder / kNoGraph)) events.push_back(kNoGraph / name);
  std::vector<fs::path> files = fixed_run_files();
  files.insert(std::ranges::find(files, fs::path(kMetrics)), events.begin(), events.end());
  return files;
}

// Tells a config.yaml that a run wrote from one of the user's own.
constexpr std::string_view kConfigMark = "# The resolved config of a gnntrain run.";

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool make_if_missing(const fs::path& path) {
  const bool missing = !is_there(path);
  make_folder(path);
  return missing;
}

void remove_if_empty(const fs::path& folder) noexcept { rmdir(folder.c_str()); }

void remove_inner_folders(const fs::path& folder) noexcept {
  remove_if_empty(folder / kNoGraph / kCheckpoints);
  for (const std::string_view name : {kCheckpoints, kHeldOut, kNoGraph}) remove_if_empty(folder / name);
}

void remove_checkpoints(const fs::path& folder) {
  for (const std::string_view name : {kSaves[0], kSaves[1], kLastGood}) {
    if (is_there(folder / name)) fs::remove(folder / name);
  }
  remove_if_empty(folder / kCheckpoints);
}

void remove_run(const fs::path& folder) {
  for (const fs::path& name : run_files(folder)) {
    if (is_there(folder / name)) fs::remove(folder / name);
  }
  remove_inner_folders(folder);
}

bool has_mark(const fs::path& folder) {
  return is_there(folder / kConfig) && MappedFile(folder / kConfig).text().starts_with(kConfigMark);
}

[[noreturn]] void refuse_foreign(const fs::path& file) {
  throw ConfigError({file.string()}, "the run would overwrite this file, which is not part of an earlier run",
                    "move it, or choose another output.dir");
}

// A complete run that is already there is from before one that failed or was rejected, and is worth more than
// that one. Files there without a config are from a move that was cut short, which this finishes.
void set_aside(const fs::path& folder) {
  const fs::path previous = folder / kPrevious;
  if (!is_there(folder / kConfig)) return;
  if (has_mark(previous) && is_there(previous / kResult)) return remove_run(folder);
  if (has_mark(previous)) remove_run(previous);
  for (const fs::path& name : run_files(folder)) {
    if (is_there(folder / name) && is_there(previous / name)) refuse_foreign(previous / name);
  }
  for (const fs::path& name : run_files(folder)) {
    if (!is_there(folder / name)) continue;
    make_folder((previous / name).parent_path());
    fs::rename(folder / name, previous / name);
  }
  remove_inner_folders(folder);
}

// Throws unless the files of a run's names in `folder` are a run's. Returns whether there are any.
bool holds_run(const fs::path& folder) {
  if (has_mark(folder)) return true;
  for (const fs::path& name : run_files(folder)) {
    if (is_there(folder / name)) refuse_foreign(folder / name);
  }
  return false;
}

void write_config(const fs::path& folder, std::string_view config) {
  write_file(folder / kConfig, fmt::format("{} Running it repeats the run.\n{}", kConfigMark, config));
}

void remove_drafts_in(const fs::path& folder) {
  remove_drafts(folder);
  remove_drafts(folder / kCheckpoints);
  remove_drafts(folder / kHeldOut);
}

void write_weights(const fs::path& path, const Tensors& tensors, const StreamedTensors& streamed) {
  write_safetensors(path, tensors, {{"format", "pt"}, {"gnntrain_format", "1"}}, streamed);
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool overwrite, const Ranks& ranks)
    : path_(std::move(path)), writes_(ranks.is_first()), made_(writes_ && make_if_missing(path_)) {
  if (!writes_) return;
  lock_.emplace(path_, "output.dir");

  if (holds_run(path_) && !overwrite) {
    throw ConfigError(
        {path_.string()},
        fmt::format("the run folder holds {} run",
                    is_there(path_ / kResult) ? "a finished" : "an unfinished"),
        is_there(path_ / kResult)
            ? "add --overwrite to replace it, or choose another output.dir"
            : "add --resume to go on with it or --overwrite to replace it, or choose another output.dir");
  }
}

RunFolder::~RunFolder() {
  lock_.reset();
  if (made_) remove_if_empty(path_);
}

fs::path RunFolder::config_path() const { return path_ / kConfig; }
fs::path RunFolder::checkpoint_path(std::size_t file) const { return path_ / kSaves.at(file); }
bool RunFolder::is_complete() const { return is_there(path_ / kResult); }

void RunFolder::resume(const std::optional<std::string>& config, std::uint64_t epochs) {
  if (!writes_) return;
  remove_drafts_in(path_);
  if (config) write_config(path_, *config);
  keep_events_until(path_, epochs);
  if (is_there(path_ / kMetrics)) {
    const std::string lines(MappedFile(path_ / kMetrics).text());
    std::size_t end = 0;
    for (; epochs > 0 && lines.find('\n', end) != std::string::npos; --epochs)
      end = lines.find('\n', end) + 1;
    fs::resize_file(path_ / kMetrics, end);
  }
  metrics_.emplace(path_ / kMetrics);
}

void RunFolder::begin(std::string_view config, std::string_view encoding) {
  if (!writes_) return;
  remove_drafts_in(path_);
  set_aside(path_);
  write_config(path_, config);
  write_file(path_ / kEncoding, encoding);
  metrics_.emplace(path_ / kMetrics);
}

void RunFolder::write_events() {
  if (!writes_) return;
  events_.emplace(path_);
  if (is_there(path_ / kMetrics)) events_->add(MappedFile(path_ / kMetrics).text());
  if (const fs::path baseline = path_ / kNoGraph; is_complete() && is_there(baseline / kMetrics))
    TensorBoardLog(baseline).add(MappedFile(baseline / kMetrics).text());
}

void RunFolder::add_metrics(std::string_view line) {
  if (!writes_) return;
  if (!metrics_) throw std::logic_error("the run has not begun");
  metrics_->append(line);
  if (events_) events_->add(line);
}

void RunFolder::save_model(const StreamedTensors& weights) const {
  if (writes_) write_weights(path_ / kModel, {}, weights);
}

void RunFolder::save_pca(const Tensors& components) const {
  if (writes_) write_weights(path_ / kPcaFile, components, {});
}

void RunFolder::save_utilization(std::string_view json) const {
  if (writes_) write_file(path_ / kUtilization, json);
}

void RunFolder::save_diagnostics(std::string_view json) const {
  if (writes_) write_file(path_ / kDiagnostics, json);
}

void RunFolder::save_trace(std::string_view json) const {
  if (writes_) write_file(path_ / kTrace, json);
}

void RunFolder::keep_held_out(std::string_view config, std::string_view result) const {
  if (!writes_) return;
  const fs::path folder = held_out_path(path_);
  make_folder(folder);
  write_config(folder, config);
  for (const std::string_view name : kModelFiles) {
    if (is_there(path_ / name)) write_file(folder / name, MappedFile(path_ / name).text());
  }
  // The checkpoints go before the result comes, so that one which is found after that is the refit's.
  remove_checkpoints(path_);
  write_file(folder / kResult, result);
}

void RunFolder::begin_refit(std::string_view encoding) const {
  if (!writes_) return;
  remove_drafts_in(path_);
  write_file(path_ / kEncoding, encoding);
}

void RunFolder::complete(std::string_view result) const {
  if (!writes_) return;
  write_file(path_ / kResult, result);
  remove_checkpoints(path_);
}

void RunFolder::accept() const {
  if (!writes_ || !has_mark(path_ / kPrevious)) return;
  remove_run(path_ / kPrevious);
  remove_if_empty(path_ / kPrevious);
}

fs::path RunFolder::save_last_good(const StreamedTensors& weights) const {
  if (!writes_) return path_ / kLastGood;
  make_folder(path_ / kCheckpoints);
  write_weights(path_ / kLastGood, {}, weights);
  return path_ / kLastGood;
}

fs::path result_path(const fs::path& folder) { return folder / kResult; }

fs::path record_path(const fs::path& folder) { return folder / kRecord; }

fs::path trained_on_path(const fs::path& folder) { return folder / kTrainedOn; }

fs::path model_path(const fs::path& folder) { return folder / kModel; }

fs::path encoding_path(const fs::path& folder) { return folder / kEncoding; }

fs::path decision_path(const fs::path& folder) { return folder / kDecision; }

fs::path explanation_path(const fs::path& folder) { return folder / kExplanation; }

fs::path no_graph_path(const fs::path& folder) { return folder / kNoGraph; }

fs::path held_out_path(const fs::path& folder) { return folder / kHeldOut; }

std::optional<fs::path> held_out_run(const fs::path& folder) {
  return is_there(folder / kHeldOut / kResult) ? std::optional(folder / kHeldOut) : std::nullopt;
}

std::optional<fs::path> earlier_run(const fs::path& folder) {
  return is_there(folder / kPrevious / kResult) ? std::optional(folder / kPrevious) : std::nullopt;
}

SavedFiles find_saved_files(const fs::path& folder) {
  if (!is_there(folder / kResult)) {
    if (const std::optional<fs::path> earlier = earlier_run(folder)) {
      throw DataError(
          {folder.string()}, "this run is not finished",
          fmt::format("name {}, which has the model that it was to replace, or finish it with --resume",
                      earlier->string()));
    }
    const bool has_begun = is_there(folder / kConfig);
    throw DataError({folder.string()}, has_begun ? "this run is not finished" : "this is not a run folder",
                    has_begun ? "finish it with --resume" : "name the output.dir of a training run");
  }
  return {folder / kConfig, folder / kEncoding, folder / kModel};
}

}  // namespace gnntrain
