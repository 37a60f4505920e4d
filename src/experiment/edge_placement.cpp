#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/number_text.h"
#include "base/parallel.h"
#include "experiment/batch_estimate.h"
#include "experiment/placement.h"

namespace gnntrain {
namespace {

// Each of these three says why not, or nothing.
std::string obstacle_to_holding(const Experiment& experiment, const Task& task) {
  if (experiment.runtime.features != FeaturePlace::device) return "the features are not on the GPU";
  if (experiment.model.hops() == 0) return "the model reads no edges";
  if (!task.dataset().graph.is_plain()) return "the graph has several types";
  if (!task.dataset().edge_features.empty()) return "the edges have features";
  if (experiment.model.layer() == ModelType::gcn && !task.dataset().graph.weights().empty())
    return "the edges have weights";
  return {};
}

std::string obstacle_to_drawing(const Experiment& experiment, const Task& task, std::size_t hop) {
  if (task.traits().have_times) return "each example sees only the edges before its time";
  if (task.traits().hide_edges && !task.dataset().graph.weights().empty()) return "the links have weights";
  if (experiment.sampler.type != SamplerType::uniform) return "the GPU has only the uniform sampler";
  const Fanout fanout = experiment.sampler.fanout_at(hop, task.dataset().graph.relations()[0].name);
  if (fanout.value_or(UINT64_MAX) > NeighborDraw::kMostFanout)
    return fmt::format("the GPU draws at most {} neighbours of a node", NeighborDraw::kMostFanout);
  return {};
}

std::size_t numbered_hops(const Experiment& experiment) {
  return experiment.model.hops() - (experiment.runtime.pushdown.value_or(false) ? 1 : 0);
}

// The rows and entries of the largest hop that is numbered, if every node had the whole fan-out and a loop.
std::size_t most_spots(const Experiment& experiment, const Task& task) {
  const std::size_t targets =
      divide_up(schedule_of(experiment, task).largest_batch(), task.ranks().count()) * task.traits().nodes;
  std::size_t rows = targets;
  std::size_t spots = 0;
  for (std::size_t hop = 0; hop < numbered_hops(experiment); ++hop) {
    const std::size_t fanout =
        experiment.sampler.fanout_at(hop, task.dataset().graph.relations()[0].name).value();
    spots = std::max(spots, rows * (fanout + 2) + 1);
    rows = std::min(rows * (fanout + 1), targets + task.dataset().graph.node_count());
  }
  return spots;
}

std::string obstacle_to_drawing_all(const Experiment& experiment, const Task& task) {
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    if (std::string obstacle = obstacle_to_drawing(experiment, task, hop); !obstacle.empty()) return obstacle;
  }
  const NodeFeatures& features = task.dataset().features[0];
  if (features.sparse.width + features.embedding > 0)
    return "the nodes have sparse features or learned vectors";
  if (most_spots(experiment, task) > DrawHop::kMostSpots) return "a batch is too large";
  return {};
}

PipelineLimits limits_of(const Experiment& experiment) {
  return experiment.runtime.pipeline_limits(thread_budget(), true);
}

std::size_t drawing_bytes(const Experiment& experiment, const Task& task) {
  constexpr std::size_t kSpotBytes = 200;  // Scratch memory, and two rooms for all hops, with headroom.
  return kSpotBytes * most_spots(experiment, task) * limits_of(experiment).slots;
}

bool cpu_keeps_up(const Experiment& experiment, const Task& task) {
  // What a producer makes in the time of the shortest step whose hops a GPU draws. Beside an H100 the CPU won
  // at half as many, and the GPU at twice.
  constexpr std::size_t kSpotsInAStep = 6000;
  return most_spots(experiment, task) <= kSpotsInAStep * limits_of(experiment).producers;
}

// Why the CPU draws the hops that are numbered, or nothing.
std::string reason_for_host(const Experiment& experiment, const Task& task) {
  const std::optional<SamplingPlace> asked = experiment.runtime.sampling;
  if (asked == SamplingPlace::host) return "runtime.sampling is host";
  if (std::string obstacle = obstacle_to_drawing_all(experiment, task); !obstacle.empty()) return obstacle;
  return !asked && cpu_keeps_up(experiment, task) ? "its threads should keep up" : "";
}

// Why `auto` keeps something of this size off the GPU, or nothing.
std::string lack_of_room(const Experiment& experiment, std::size_t bytes, std::size_t room) {
  if (bytes <= room || experiment.runtime.sampling == SamplingPlace::device) return {};
  return fmt::format("the GPU would need {}, and has {} to spare", bytes_text(bytes), bytes_text(room));
}

}  // namespace

void check_sampling(const Experiment& experiment, const Task& task) {
  if (experiment.runtime.sampling != SamplingPlace::device) return;
  std::string obstacle = obstacle_to_holding(experiment, task);
  if (obstacle.empty()) obstacle = obstacle_to_drawing_all(experiment, task);
  if (obstacle.empty()) return;
  throw ConfigError(experiment.runtime.origin.of("sampling"),
                    "the GPU cannot draw every hop, because " + obstacle, "set runtime.sampling to auto");
}

bool gpu_would_draw_all(const Experiment& experiment, const Task& task) {
  return obstacle_to_holding(experiment, task).empty() && numbered_hops(experiment) > 0 &&
         reason_for_host(experiment, task).empty();
}

bool place_edges(FeatureGatherer& gatherer, Backend& backend, const Experiment& experiment, const Task& task,
                 const EdgeWeighting& weighting) {
  const std::size_t hops = experiment.model.hops();
  if (hops == 0) return false;
  const bool pushdown = experiment.runtime.pushdown.value_or(false);
  const std::size_t room = room_on(backend.gpu().value(), experiment, task, pushdown);
  const std::size_t bytes = task.dataset().graph.node_count() * (sizeof(EdgeOffset) + 2 * sizeof(float)) +
                            task.dataset().graph.edge_count() * sizeof(NodeId);
  std::string reason = obstacle_to_holding(experiment, task);
  if (reason.empty()) reason = lack_of_room(experiment, bytes, room);
  if (!reason.empty()) {
    spdlog::info("the edges stay on the host: {}", reason);
    return false;
  }
  gatherer.hold_adjacency(backend, weighting);

  const bool draws_last = pushdown && obstacle_to_drawing(experiment, task, hops - 1).empty();
  if (draws_last) {
    const Fanout fanout = experiment.sampler.fanout_at(hops - 1, task.dataset().graph.relations()[0].name);
    gatherer.draw_reduced_hop(low_word(fanout.value()), experiment.sampler.replace);
  }
  if (!draws_last || hops > 1) reason = reason_for_host(experiment, task);
  if (reason.empty()) reason = lack_of_room(experiment, bytes + drawing_bytes(experiment, task), room);
  if (reason.empty()) {
    spdlog::info("the GPU holds the edges too, and draws every hop");
    return numbered_hops(experiment) > 0;
  }
  spdlog::info("the GPU holds the edges too, but the CPU draws {}: {}",
               draws_last ? "the inner hops" : "every hop", reason);
  return false;
}

}  // namespace gnntrain
