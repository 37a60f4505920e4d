// What a run's folder says. Any figure may be missing: the run may be unfinished, or from an older release.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "report/html/utilization.h"

namespace gnntrain::html {

struct SplitScores {
  Figure loss, accuracy, f1_macro, f1_micro, auc, average_precision, rmse, mae, r2;
};

// A column of scores, by its name in the run's files.
struct Measure {
  const char* name;
  Figure SplitScores::*value;
  bool more_is_better = true;
};

inline constexpr Measure kLoss = {"loss", &SplitScores::loss, false};
inline constexpr Measure kAccuracy = {"accuracy", &SplitScores::accuracy};
inline constexpr Measure kMeasures[] = {kLoss,
                                        kAccuracy,
                                        {"f1_macro", &SplitScores::f1_macro},
                                        {"f1_micro", &SplitScores::f1_micro},
                                        {"auc", &SplitScores::auc},
                                        {"average_precision", &SplitScores::average_precision},
                                        {"rmse", &SplitScores::rmse, false},
                                        {"mae", &SplitScores::mae, false},
                                        {"r2", &SplitScores::r2}};

struct Epoch {
  double number = 0;
  SplitScores train, val;
};

// A dotted key, and its value as one line of YAML.
struct Setting {
  std::string key, value;
};

enum class Status { completed, unfinished, diverged };

struct Run {
  std::filesystem::path folder;  // As the user gave it.
  std::string name;
  std::size_t number = 0;  // Its place among several runs, from 1; 0 if it is alone.
  Status status = Status::unfinished;

  std::vector<Setting> settings;
  Measure metric = kAccuracy;
  std::vector<Epoch> history;

  // Without a result, these are of the best epoch so far.
  Figure best_epoch;
  SplitScores train, val, test;

  std::string device;
  Figure epochs, steps, parameters, nodes, edges, features, classes;
  Figure load_seconds, train_seconds, eval_seconds, total_seconds, examples_per_second, peak_memory_mb;
  TrainerShares last_epoch;
  std::optional<Utilization> utilization;
};

}  // namespace gnntrain::html
