// What a run measured. Times are in seconds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "compute/backend.h"
#include "gather/batch_feed.h"
#include "io/safetensors.h"
#include "nn/op_label.h"
#include "task/metrics/scores.h"

namespace gnntrain {

struct StageUsage {
  double busy = 0;     // Producers that work at once each count.
  double starved = 0;  // Waiting for the stage before.
  double blocked = 0;  // Waiting for room in the stage after.
  double cpu = 0;
  double serial = 0;  // The part of `cpu` that more threads would not have shortened.
};

// The clocks over a stretch of training. Evaluation is no part of it.
struct Usage {
  double wall = 0;
  double process_cpu = 0;
  std::uint64_t steps = 0;
  std::uint64_t examples = 0;
  StageUsage sample;
  StageUsage gather;
  StageUsage compute;  // The trainer: it is starved while it waits for a batch.
  double other = 0;    // The rest of the trainer's time: logs, progress and copies of the weights.
  std::uint64_t ready_at_steps = 0;  // Batches that were ready when a step began, over all steps.

  std::optional<GpuUsage> gpu;  // With one, the trainer is busy while it issues ops or waits for them.
  double transfer_cpu = 0;
  std::uint64_t cache_reads = 0;  // Of feature rows, where the GPU has a cache of them.
  std::uint64_t cache_misses = 0;
  std::uint64_t batches = 0;  // That were made.
  double sync = 0;  // The trainer's wait for the sum of the ranks' gradients. It is no part of `compute`.
  std::uint64_t gradient_bytes = 0;
  std::uint64_t shard_messages = 0;  // Between this rank and the owners of what it reads.
  std::uint64_t shard_bytes = 0;
  StageUsage read;      // Of streamed rows.
  StageUsage exchange;  // The producers' wait for the owners of sharded edges. It is no part of `sample`.
  std::uint64_t disk_faults = 0;  // Page faults that had to read from a disk.

  bool streams() const { return read.busy > 0; }
  // What was added since `earlier`.
  Usage since(const Usage& earlier) const;
};

// Sets the parts that the producers and the queue know.
void read_clocks(const BatchFeed& feed, Usage& usage);

struct TrainScores {
  double loss = 0;
  std::optional<double> accuracy;  // Where each node has one class.
};

struct EpochRecord {
  std::uint64_t epoch = 0;  // Counts from 1.
  std::uint64_t steps = 0;  // So far.
  TrainScores train;        // As the steps went, so with dropout.
  std::optional<Scores> val;
  Usage usage;
  double learning_rate = 0;  // Of its last step.
  Metric picked_by = Metric::accuracy;
};

struct OpUsage {
  OpLabel label;
  OpTime time;  // In a steady step.
};

struct RankUsage {
  Usage usage;  // In the steady state.
  std::size_t threads = 0;
  std::size_t peak_memory_bytes = 0;
  std::size_t feature_bytes = 0;  // The dense ones that it holds.
  std::size_t edge_bytes = 0;

  // With NCCL it is the GPU that waits.
  double waiting() const { return usage.sync + (usage.gpu ? usage.gpu->syncing : 0); }
};

struct Outcome {
  static constexpr std::uint64_t kWarmUpSteps = 3;

  std::size_t parameters = 0;
  std::uint64_t epochs = 0;  // These two count from the start, where `usage` counts from a resume.
  std::uint64_t steps = 0;
  bool fell_behind = false;  // Of train.pace.
  EpochRecord best;
  std::optional<Scores> test;
  Tensors statistics;  // The model's, in that epoch.

  std::size_t threads = 0;
  std::size_t cpus = 0;       // That the process may use.
  std::size_t producers = 0;  // The most batches made at once.
  std::size_t queue_capacity = 0;
  std::size_t batch_bytes = 0;  // Of the largest.
  Usage usage;
  Usage warm_up;  // The first steps, which touch memory for the first time.
  BatchShape batch;
  double setup_seconds = 0;  // Making the model, and whatever is computed once for all steps.
  double eval_seconds = 0;
  std::vector<OpUsage> ops;  // Empty for a run that ended in its warm-up.
  GpuSpans gpu_spans;
  // From the first step to the last, validation included.
  PageFaults page_faults;
  std::optional<double> throttled_seconds;
  std::vector<RankUsage> ranks;  // All else here that is measured is the first rank's, but for `examples`.

  std::size_t cores() const { return std::min(threads, cpus); }
  // The steady state, or the whole run if it had none.
  Usage settled() const { return usage.steps > warm_up.steps ? usage.since(warm_up) : usage; }

  // After the warm-up, if the run was longer than that.
  std::optional<double> examples_per_second() const;
};

}  // namespace gnntrain
