// Each command, and the options that its command line gives it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "inspect/starter_config.h"
#include "task/prediction_file.h"

namespace gnntrain {

struct TrainOptions {
  std::vector<std::string> words;  // The config and the KEY=VALUE overrides, in any order.
  std::string warm_start;          // A run folder, or empty.
  bool report_utilization = false;
  bool trace = false;
  bool json = false;
  bool resume = false;
  bool overwrite = false;
  bool print_config = false;
  bool baseline = false;
};

void run_train(const TrainOptions& options);

struct EvalOptions {
  std::vector<std::string> words;  // The run folder and the KEY=VALUE overrides, in any order.
  bool json = false;
  bool probe = false;
  std::string against;  // Another run folder, or empty.
};

void run_eval(const EvalOptions& options);

struct PredictOptions {
  std::vector<std::string> words;
  PredictionOptions file;

  std::string pairs;
  std::string ids;  // A file, `-`, or empty for all.
};

void run_predict(const PredictOptions& options);

struct ExplainOptions {
  std::vector<std::string> words;
  std::optional<std::string> id;
  std::optional<std::string> target;
  std::optional<std::string> at;
  std::size_t top = 10;
  bool json = false;
};

void run_explain(const ExplainOptions& options);

struct SweepOptions {
  std::vector<std::string> words;  // The config and the KEY=VALUE overrides for every run.
  std::vector<std::string> grid;
  std::uint64_t seeds = 1;
  std::optional<std::size_t> random;  // How many settings to draw.
  std::filesystem::path out;
};

void run_sweep(const SweepOptions& options);

// `words` are the config and any KEY=VALUE overrides.
void run_tune(const std::vector<std::string>& words);

// Sizes that are given replace the preset's.
struct GenerateOptions {
  std::string preset;
  std::string out;
  std::optional<std::uint64_t> nodes;
  std::optional<std::uint64_t> edges;
  std::optional<std::uint64_t> features;
  std::optional<std::uint64_t> classes;
  std::optional<std::uint64_t> rows;
  std::uint64_t seed = 0;
  bool overwrite = false;
};

std::string preset_names();

void run_generate(const GenerateOptions& options);

struct ReportOptions {
  std::vector<std::filesystem::path> runs;
  std::filesystem::path out;
};

void run_report(const ReportOptions& options);

// Having no GPU is no failure. Throws TrainingError if one gives wrong results or cannot be checked.
// If `is_quick`, it leaves out the checks at the size of a real step.
void run_doctor(bool is_quick);

// The commands that look at data and train nothing.

void run_init(const std::vector<std::string>& paths, const StarterOptions& options);

// `words` are the config and the KEY=VALUE overrides, in any order.
void run_check(const std::vector<std::string>& words);
void run_prepare(const std::vector<std::string>& words, const std::filesystem::path& examples);

// Runs the command that the arguments, without the program's name, ask for. Throws ConfigError if they
// make no sense.
void run_command_line(std::vector<std::string> arguments);

}  // namespace gnntrain
