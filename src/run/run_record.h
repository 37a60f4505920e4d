// What a run remembers of its data. `eval`, `predict`, `--resume`, `--warm-start` and `sweep` go by it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "dataset/fingerprint.h"
#include "dataset/likeness.h"
#include "experiment/experiment.h"
#include "task/task.h"
#include "task/trained_on.h"

namespace gnntrain {

struct RunRecord {
  Fingerprint data;
  std::vector<std::string> files;  // That the data were read from.
  Profile profile;
  TrainedOn trained_on;  // Through any warm starts too.
  bool is_whole = true;  // False if the weights go back to a file, or to a run without a record.
  bool is_warm = false;  // The run began from another's weights.
};

// The record of a run on `task`. `earlier` is that of its first weights, and empty if those are random.
RunRecord make_record(const Experiment& experiment, const Task& task, Fingerprint data, RunRecord earlier);

void save_record(const RunRecord& record, const std::filesystem::path& folder);

// None for a run of release 0.1.0. Throws DataError if it is damaged.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);

// Warns, unless the record names all that the weights in `folder` were trained on.
void warn_if_unchecked(const std::optional<RunRecord>& record, const std::filesystem::path& folder);

}  // namespace gnntrain
