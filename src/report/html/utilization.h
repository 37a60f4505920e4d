// What utilization.json says. Times are in seconds.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gnntrain::html {

class Field;

using Figure = std::optional<double>;

struct TrainerShares {
  Figure computing, waiting, other, syncing;
};

struct StageTimes {
  std::string name;
  Figure busy, starved, blocked, cpu;
};

struct Suggestion {
  std::vector<std::string> overrides;
  Figure speedup;
  bool changes_results = false;
  bool changes_rounding = false;
  std::string why;
};

struct OpCost {
  std::string name;
  Figure seconds, share, gflops, gigabytes_per_second;
};

struct Span {
  std::string name;
  double start = 0;
  double seconds = 0;
};

struct Track {
  std::string name;
  std::vector<Span> spans;
};

struct Hop {
  Figure edges, nodes;
};

struct Utilization {
  std::string bottleneck, verdict, gpu_outlook;
  std::vector<std::string> findings;
  std::vector<Suggestion> advice;

  bool steady = false;  // Whether the next three leave the warm-up out.
  Figure wall, steps;
  std::vector<StageTimes> stages;

  Figure warm_up_wall, warm_up_steps;
  TrainerShares trainer;
  Figure threads, cpus, cpu_share, gpu_share, queue_capacity, queue_depth;
  Figure launches_per_step, copy_gigabytes_per_second, cache_hit_rate;
  Figure minor_faults, major_faults, throttled_seconds;
  std::vector<Hop> hops;
  std::vector<TrainerShares> ranks;
  Figure messages_per_step, bytes_per_step;
  std::vector<OpCost> ops;

  double timeline_seconds = 0;
  std::vector<Track> tracks;
};

// These throw DataError.
TrainerShares read_trainer_shares(const Field& trainer);
Utilization read_utilization(const Field& file);

}  // namespace gnntrain::html
