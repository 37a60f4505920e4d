#include "train/run_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "dist/ranks.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResult = "result.json";
constexpr std::string_view kModel = "model.safetensors";
constexpr std::string_view kUtilization = "utilization.json";
constexpr std::string_view kTrace = "trace.json";
constexpr std::string_view kMetrics = "metrics.jsonl";
constexpr std::string_view kEncoding = "encoding.json";
constexpr std::string_view kPca = "pca.safetensors";
constexpr std::string_view kCheckpoints = "checkpoint";
constexpr std::string_view kLastGood = "checkpoint/last-good.safetensors";
constexpr std::array<std::string_view, RunFolder::kCheckpointFiles> kSaves = {"checkpoint/0.safetensors",
                                                                              "checkpoint/1.safetensors"};
constexpr std::string_view kConfig = "config.yaml";
constexpr std::string_view kPrevious = "previous-run";

// Checkpoints and the result go first, so that a run that is half gone never looks whole.
constexpr std::array kFiles = {kSaves[0], kSaves[1], kResult, kModel,    kUtilization, kTrace,
                               kMetrics,  kEncoding, kPca,    kLastGood, kConfig};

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

void remove_run(const fs::path& folder) {
  for (const std::string_view name : kFiles) {
    if (is_there(folder / name)) fs::remove(folder / name);
  }
  remove_if_empty(folder / kCheckpoints);
}

// A complete run that is already there, from before a run that failed, is worth more than that one.
void set_aside(const fs::path& folder) {
  const fs::path previous = folder / kPrevious;
  if (is_there(previous / kResult) && !is_there(folder / kResult)) return remove_run(folder);
  if (!is_there(folder / kConfig)) return;
  remove_run(previous);
  for (const std::string_view name : kFiles) {
    if (!is_there(folder / name)) continue;
    make_folder((previous / name).parent_path());
    fs::rename(folder / name, previous / name);
  }
  remove_if_empty(folder / kCheckpoints);
}

// Throws unless the files of a run's names in `folder` are a run's. Returns whether there are any.
bool holds_run(const fs::path& folder) {
  const bool marked =
      is_there(folder / kConfig) && MappedFile(folder / kConfig).text().starts_with(kConfigMark);
  for (const std::string_view name : kFiles) {
    if (marked || !is_there(folder / name)) continue;
    throw ConfigError({(folder / name).string()},
                      "the run would overwrite this file, which is not part of an earlier run",
                      "move it, or choose another output.dir");
  }
  return marked;
}

void write_config(const fs::path& folder, std::string_view config) {
  write_file(folder / kConfig, fmt::format("{} Running it repeats the run.\n{}", kConfigMark, config));
}

void remove_drafts_in(const fs::path& folder) {
  remove_drafts(folder);
  remove_drafts(folder / kCheckpoints);
}

void write_weights(const fs::path& path, const Tensors& weights) {
  write_safetensors(path, weights, {{"format", "pt"}, {"gnntrain_format", "1"}});
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool overwrite)
    : path_(std::move(path)),
      writes_(ranks().is_first()),
      made_(writes_ && make_if_missing(path_)),
      lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!writes_) return;
  // Some network file systems cannot lock at all, which is no reason not to train.
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw ConfigError({path_.string()}, "another gnntrain process is writing this run folder",
                      "wait for it, or choose another output.dir");
  }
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
  if (made_) remove_if_empty(path_);
}

fs::path RunFolder::config_path() const { return path_ / kConfig; }
fs::path RunFolder::checkpoint_path(std::size_t file) const { return path_ / kSaves.at(file); }
bool RunFolder::is_complete() const { return is_there(path_ / kResult); }

void RunFolder::resume(std::string_view config, std::uint64_t epochs) {
  if (!writes_) return;
  remove_drafts_in(path_);
  write_config(path_, config);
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

void RunFolder::add_metrics(std::string_view line) {
  if (!writes_) return;
  if (!metrics_) throw std::logic_error("the run has not begun");
  metrics_->append(line);
}

void RunFolder::save_model(const Tensors& weights) const {
  if (writes_) write_weights(path_ / kModel, weights);
}

void RunFolder::save_pca(const Tensors& components) const {
  if (writes_) write_weights(path_ / kPca, components);
}

void RunFolder::save_utilization(std::string_view json) const {
  if (writes_) write_file(path_ / kUtilization, json);
}

void RunFolder::save_trace(std::string_view json) const {
  if (writes_) write_file(path_ / kTrace, json);
}

void RunFolder::complete(std::string_view result) const {
  if (!writes_) return;
  write_file(path_ / kResult, result);
  for (const std::string_view name : {kSaves[0], kSaves[1], kLastGood}) {
    if (is_there(path_ / name)) fs::remove(path_ / name);
  }
  remove_if_empty(path_ / kCheckpoints);
  remove_run(path_ / kPrevious);
  remove_if_empty(path_ / kPrevious);
}

fs::path RunFolder::save_last_good(const Tensors& weights) const {
  if (!writes_) return path_ / kLastGood;
  make_folder(path_ / kCheckpoints);
  write_weights(path_ / kLastGood, weights);
  return path_ / kLastGood;
}

fs::path pca_path(const fs::path& folder) { return folder / kPca; }
fs::path result_path(const fs::path& folder) { return folder / kResult; }

SavedFiles find_saved_files(const fs::path& folder) {
  if (!is_there(folder / kResult)) {
    const bool has_begun = is_there(folder / kConfig);
    throw DataError({folder.string()}, has_begun ? "this run is not finished" : "this is not a run folder",
                    has_begun ? "finish it with --resume" : "name the output.dir of a training run");
  }
  return {folder / kConfig, folder / kEncoding, folder / kModel};
}

}  // namespace gnntrain
