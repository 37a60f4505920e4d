#include "train/feature_placement.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "train/batch_estimate.h"
#include "train/hot_rows.h"

namespace gnntrain {
namespace {

std::size_t resident_bytes(const Experiment& experiment, const Dataset& dataset, bool pushdown) {
  const FeatureTable table = host_table(dataset.features[0].dense);
  const bool has_second_table = pushdown && can_reduce_once(experiment, dataset);
  return table.rows * (table.row_bytes() + (has_second_table ? table.width * sizeof(float) : 0));
}

FeaturePlace choose_place(const Experiment& experiment, const Dataset& dataset, const GpuInfo& gpu,
                          bool pushdown) {
  const std::size_t bytes = resident_bytes(experiment, dataset, pushdown);
  const std::size_t room = room_on(gpu, experiment, dataset, pushdown);
  spdlog::info("runtime.features is {}: they take {}, and the GPU has {} to spare",
               bytes <= room ? "device" : "host", megabytes(bytes), megabytes(room));
  return bytes <= room ? FeaturePlace::device : FeaturePlace::host;
}

// The bytes of a cache for features on the host: all the room there is, unless pushdown sends less.
std::size_t choose_cache(const Experiment& experiment, const Dataset& dataset, const GpuInfo& gpu,
                         bool may_push_down) {
  if (may_push_down && (experiment.runtime.pushdown || can_reduce_once(experiment, dataset))) return 0;
  const FeatureTable table = host_table(dataset.features[0].dense);
  std::size_t room = room_on(gpu, experiment, dataset, false);
  if (const std::size_t evaluation = estimate_evaluation_bytes(experiment, dataset); evaluation <= room / 2)
    room -= evaluation;
  const std::size_t rows = std::min(table.rows, room / table.row_bytes());
  if (rows == 0 || batches_repeat(experiment, dataset)) return 0;
  if (may_push_down) {
    const HotRows hot = find_hot_rows(experiment, dataset, rows);
    const auto row_bytes = static_cast<double>(table.row_bytes());
    // A row has an id and a place, and an edge a source and a weight.
    const double with_cache = hot.rows_missed * row_bytes + 8 * (hot.rows_read + hot.last_edges);
    const double with_pushdown =
        hot.inner_rows * (row_bytes + static_cast<double>(table.width * sizeof(float)));
    spdlog::info("runtime.gpu_cache is {}: a batch sends about {} with a cache, and {} with pushdown",
                 with_cache < with_pushdown ? "on" : "off", megabytes(static_cast<std::size_t>(with_cache)),
                 megabytes(static_cast<std::size_t>(with_pushdown)));
    if (with_cache >= with_pushdown) return 0;
  }
  return rows * table.row_bytes();
}

void fill_cache(ResidentFeatures& resident, const Experiment& experiment, const Dataset& dataset) {
  const FeatureTable table = host_table(dataset.features[0].dense);
  const std::size_t rows = experiment.runtime.gpu_cache.value_or(CacheSize{}).rows_of(table);
  if (rows == 0) {
    if (experiment.runtime.has_cache())
      spdlog::warn("runtime.gpu_cache is too small for one row, and only turns pushdown off");
    return;
  }
  if (rows == table.rows)
    spdlog::info("the cache holds every row; runtime.features=device would spare the CPU more");
  const HotRows hot = find_hot_rows(experiment, dataset, rows);
  resident.hold_rows(hot.nodes);
  spdlog::info(
      "the GPU caches {} of {} feature rows ({}), which are about {:.0f}% of those that a batch reads", rows,
      table.rows, megabytes(rows * table.row_bytes()), 100 * (1 - hot.rows_missed / hot.rows_read));
}

}  // namespace

std::string megabytes(std::size_t bytes) {
  const double amount = static_cast<double>(bytes) / (1 << 20);
  if (amount < 0.1) return fmt::format("{:.0f} KB", amount * 1024);
  return fmt::format("{:.{}f} MB", amount, amount < 10 ? 1 : 0);
}

// A fifth is left for batches in flight and for what the estimate misses.
std::size_t room_on(const GpuInfo& gpu, const Experiment& experiment, const Dataset& dataset, bool pushdown) {
  const std::size_t usable = gpu.free_bytes / 5 * 4;
  return usable - std::min(usable, estimate_working_bytes(experiment, dataset, pushdown));
}

void choose_placement(Experiment& experiment, const Dataset& dataset, const GpuInfo& gpu,
                      bool may_push_down) {
  RuntimeConfig& runtime = experiment.runtime;
  if (model_shape(dataset).dense_width() == 0 || !dataset.graph.is_plain()) {
    spdlog::info("runtime.features is host: {}",
                 dataset.graph.is_plain()
                     ? "there are no dense features to keep on the GPU"
                     : "the features of a graph with several types travel with each batch");
    runtime.features = FeaturePlace::host;
    runtime.gpu_cache = CacheSize{};
    return;
  }
  if (!runtime.features) {
    runtime.features =
        runtime.has_cache() ? FeaturePlace::host : choose_place(experiment, dataset, gpu, may_push_down);
  }
  if (!runtime.gpu_cache) {
    const bool on_host = runtime.features == FeaturePlace::host;
    runtime.gpu_cache = CacheSize{on_host ? choose_cache(experiment, dataset, gpu, may_push_down) : 0};
  }
  if (runtime.has_cache()) runtime.pushdown = false;
}

bool features_fit(const Experiment& experiment, const Dataset& dataset, const GpuInfo& gpu) {
  const bool pushdown = can_push_down(experiment.model, model_shape(dataset));
  const std::size_t bytes = resident_bytes(experiment, dataset, pushdown);
  return dataset.graph.is_plain() && bytes > 0 && bytes <= room_on(gpu, experiment, dataset, pushdown);
}

void fill_resident(ResidentFeatures& resident, const Experiment& experiment, const Dataset& dataset,
                   const FeatureGatherer& gatherer) {
  if (model_shape(dataset).dense_width() == 0) return;
  if (experiment.runtime.features != FeaturePlace::device) return fill_cache(resident, experiment, dataset);
  resident.hold_all_rows();
  if (gatherer.has_reduced_all()) resident.hold_reduced(gatherer.reduced_table(0));
}

}  // namespace gnntrain
