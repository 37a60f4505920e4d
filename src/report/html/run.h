// What a run's folder says. Any figure may be missing: the run may be unfinished.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/html/trust.h"
#include "report/html/utilization.h"
#include "task/metrics/metric.h"

namespace gnntrain::html {

struct SplitScores {
  std::map<Metric, double> values;

  Figure operator[](Metric metric) const {
    return values.contains(metric) ? Figure(values.at(metric)) : Figure();
  }
};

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
  Metric metric = Metric::accuracy;
  std::vector<Epoch> history;

  // Without a result, these are of the best epoch so far.
  Figure best_epoch;
  SplitScores train, val, test;
  SplitScores low, high;   // The ends of the test's intervals.
  SplitScores popularity;  // These five are of the test too.
  SplitScores counting, recency, naive, no_graph;
  Trust trust;
  Figure refit_epochs;
  bool is_sampled = false;  // Its evaluation.

  std::string device;
  Figure epochs, steps, parameters, nodes, edges, features, classes;
  Figure load_seconds, train_seconds, eval_seconds, total_seconds, examples_per_second, peak_memory_mb;
  TrainerShares last_epoch;
  std::optional<Utilization> utilization;
};

}  // namespace gnntrain::html
