#include "dist/gradient_sum.h"

#include <spdlog/spdlog.h>

#include <array>
#include <numeric>
#include <optional>
#include <set>
#include <string>

#include "base/trace.h"
#include "dist/ranks.h"

namespace gnntrain {

GradientSum::GradientSum(Backend& backend, const Ranks& ranks) : backend_(&backend), ranks_(&ranks) {}

// Not before the first step, since evaluating a saved model needs none of it.
void GradientSum::connect() {
  struct Device {
    bool is_able = false;
    std::array<char, 16> uuid = {};
  };
  const std::optional<GpuInfo> gpu = backend_->gpu();
  std::string obstacle = backend_->obstacle_to_team();
  std::set<std::array<char, 16>> uuids;
  for (const Device& device : ranks_->gather(Device{obstacle.empty(), gpu.value_or(GpuInfo()).uuid})) {
    if (obstacle.empty() && !device.is_able) obstacle = "another rank cannot use NCCL";
    if (obstacle.empty() && !uuids.insert(device.uuid).second) obstacle = "some ranks share a GPU";
  }
  is_connected_ = true;
  is_on_gpu_ = gpu.has_value();
  sums_itself_ = obstacle.empty();
  if (!sums_itself_) {
    if (gpu) spdlog::warn("gradients are summed in the host's memory, which is slow: {}", obstacle);
    return;
  }
  backend_->join({ranks_->index(), ranks_->count(),
                  [ranks = ranks_](std::span<std::byte> bytes) { ranks->broadcast(bytes); },
                  [ranks = ranks_](std::span<float> values) { ranks->transport()->add_up(values).get(); },
                  [ranks = ranks_](const Error& error) { ranks->abort(error); }});
  spdlog::info("gradients are summed by NCCL");
}

void GradientSum::add_up(DevicePtr<float> values, std::size_t count) {
  if (ranks_->count() == 1) return;
  if (!is_connected_) connect();
  bytes_ += count * sizeof(float);
  if (sums_itself_) return backend_->add_up(values, count);
  std::span<float> sums(values.address(), count);
  if (is_on_gpu_) {
    on_host_.resize(count);
    sums = on_host_;
    backend_->download(values.as<const std::byte>(), std::as_writable_bytes(sums));
  }
  {
    const Span span("sync");
    const Stopwatch waiting;
    ranks_->transport()->add_up(sums).get();
    seconds_ += waiting.seconds();
  }
  if (is_on_gpu_) backend_->upload(std::as_bytes(sums), values.as<std::byte>());
}

std::pair<std::vector<std::uint32_t>, std::size_t> GradientSum::gather_rows(
    std::span<const std::uint32_t> own) {
  const Span span("sync");
  const Stopwatch waiting;
  std::vector<std::size_t> counts;
  std::vector<std::uint32_t> all = ranks_->concatenate(own, &counts);
  seconds_ += waiting.seconds();
  bytes_ += all.size() * sizeof(std::uint32_t);
  counts.resize(ranks_->index());
  return {std::move(all), std::accumulate(counts.begin(), counts.end(), std::size_t{0})};
}

}  // namespace gnntrain
