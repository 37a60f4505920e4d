// The figures that the text and the JSON of the report both give.
#pragma once

#include <optional>

#include "train/outcome.h"

namespace gnntrain {

inline double percent(double seconds, const Usage& usage) { return 100 * seconds / usage.wall; }

// With a GPU, it is busy by the device's clock and starved for the rest of the time.
StageUsage compute_stage(const Usage& usage);

// Only with a GPU. It is starved while the trainer waits for a batch, and blocked for the rest of the time.
std::optional<StageUsage> transfer_stage(const Usage& usage);

// Only with several ranks. It is busy while gradients are summed, which includes waiting for the last rank.
std::optional<StageUsage> sync_stage(const Usage& usage);

// While batches were being copied.
std::optional<double> gigabytes_per_second(const GpuUsage& gpu);
std::optional<double> cache_hit_rate(const Usage& usage);

}  // namespace gnntrain
