// The folder that a run writes. It touches only files of its own names.
//
// A run that replaces another moves that one's files into previous-run/ and removes them only once it is
// complete and accepted itself, so a failure loses nothing.
//
// Of several ranks, the first alone claims it and writes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "dist/ranks.h"
#include "io/file.h"
#include "io/folder_lock.h"
#include "io/safetensors.h"
#include "run/tensorboard_log.h"

namespace gnntrain {

class RunFolder {
 public:
  static constexpr std::size_t kCheckpointFiles = 2;

  // Claims the folder, but writes nothing in it. Throws ConfigError if another process has claimed it, or
  // if it holds an earlier run that is not to be overwritten.
  RunFolder(std::filesystem::path path, bool overwrite, const Ranks& ranks = kOneRank);
  // Removes the folder again if it was made for nothing.
  ~RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path config_path() const;
  std::filesystem::path checkpoint_path(std::size_t file) const;
  bool is_complete() const;

  // In this order. `resume` takes the place of `begin`, and drops the metrics of later epochs.
  void begin(std::string_view config, std::string_view encoding);
  void resume(const std::optional<std::string>& config, std::uint64_t epochs);
  // From now on TensorBoard gets the metrics too, and at once those that it lacks. A finished run may ask.
  void write_events();
  void save_pca(const Tensors& components) const;
  void add_metrics(std::string_view line);
  void save_model(const StreamedTensors& weights) const;
  void save_utilization(std::string_view json) const;
  void save_diagnostics(std::string_view json) const;
  void save_trace(std::string_view json) const;
  // For a refit, these two come next, and then `save_pca` and `save_model` again. The first makes a finished
  // run of its own of what there is, and removes the checkpoints.
  void keep_held_out(std::string_view config, std::string_view result) const;
  void begin_refit(std::string_view encoding) const;
  void complete(std::string_view result) const;  // Removes the checkpoints.
  void accept() const;                           // Removes the run that it replaces.

  // For a run that failed. Returns the file's path.
  std::filesystem::path save_last_good(const StreamedTensors& weights) const;

 private:
  std::filesystem::path path_;
  bool writes_;
  bool made_;
  std::optional<FolderLock> lock_;
  std::optional<LineFile> metrics_;
  std::optional<TensorBoardLog> events_;
};

std::filesystem::path result_path(const std::filesystem::path& folder);
std::filesystem::path model_path(const std::filesystem::path& folder);
std::filesystem::path encoding_path(const std::filesystem::path& folder);
std::filesystem::path decision_path(const std::filesystem::path& folder);
std::filesystem::path explanation_path(const std::filesystem::path& folder);
// That of the run which --baseline adds.
std::filesystem::path no_graph_path(const std::filesystem::path& folder);
std::filesystem::path record_path(const std::filesystem::path& folder);
std::filesystem::path trained_on_path(const std::filesystem::path& folder);

// That of the first, held-out run, if this one is refitted or is being so.
std::optional<std::filesystem::path> held_out_run(const std::filesystem::path& folder);
std::filesystem::path held_out_path(const std::filesystem::path& folder);

// The folder of the finished run that this one was to replace, if that is still there.
std::optional<std::filesystem::path> earlier_run(const std::filesystem::path& folder);

struct SavedFiles {
  std::filesystem::path config;
  std::filesystem::path encoding;
  std::filesystem::path model;
};

// Throws DataError unless the folder holds a finished run.
SavedFiles find_saved_files(const std::filesystem::path& folder);

}  // namespace gnntrain
