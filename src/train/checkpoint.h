// All that a run needs to go on from between two steps, with the bits of one that never stopped. Batches and
// dropout follow from the seed and the step, so no generator has a state to save.
//
// Saves take turns between two files, so a damaged one leaves the one before it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dataset/fingerprint.h"
#include "io/safetensors.h"
#include "run/run_folder.h"
#include "task/stint.h"
#include "train/outcome.h"

namespace gnntrain {

struct Position {
  std::uint64_t steps = 0;
  std::uint64_t epochs = 0;  // That are finished.
  std::uint64_t evaluations_since_best = 0;
  EpochRecord best;           // Without its usage, in a checkpoint.
  std::vector<Stint> stints;  // From step 0 on. A checkpoint of release 0.1.0 has none.
};

struct Checkpoint {
  Position position;
  LossTotals loss;  // Of the epoch so far.
  Fingerprint data;
  StreamedTensors weights;
  StreamedTensors best_weights;  // Empty within the first epoch.
  StreamedTensors first_moments;
  StreamedTensors second_moments;  // Empty for SGD.
  std::size_t file = 0;            // Which of the two.
};

void save_checkpoint(const Checkpoint& checkpoint, const RunFolder& folder);

// The latest that is whole, with a warning for one that is not; none if the folder has none. Throws DataError
// if all are damaged, or if one is from a later release.
std::optional<Checkpoint> load_checkpoint(const RunFolder& folder);

}  // namespace gnntrain
