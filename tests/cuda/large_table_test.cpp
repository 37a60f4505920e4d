#include <doctest/doctest.h>

#include "base/half.h"
#include "doctor/trial.h"
#include "support/backends.h"

namespace gnntrain::testing {

// Only the ends are ever touched, which costs the stand-in next to nothing.
TEST_CASE("a GPU follows the last of over 2^31 edges to the last of over 2^32 feature values" * uses_gpu()) {
  constexpr std::size_t kWidth = 132;
  constexpr std::uint32_t kNodes = (std::size_t{1} << 32) / kWidth + 9;
  constexpr std::uint64_t kEdges = (std::uint64_t{1} << 31) + 5;
  for_each_gpu([](Backend& gpu) {
    if (gpu.gpu().value().free_bytes < std::size_t{20} << 30) {
      MESSAGE("left out on ", gpu.gpu().value().model, ", which has under 20 GB free");
      return;
    }
    DeviceArray<Half> halves(gpu);
    DeviceArray<std::uint64_t> offsets(gpu);
    DeviceArray<std::uint32_t> sources(gpu);
    const FeatureTable table = {halves.reset_exactly(kNodes * kWidth).as<const std::byte>(), kNodes, kWidth,
                                true};
    const NeighborDraw draw = {
        .offsets = offsets.reset_exactly(2), .sources = sources.reset_exactly(kEdges), .fanout = 1};
    halves.write((kNodes - 1) * kWidth, std::vector(kWidth, to_half(42)));
    offsets.write(0, std::vector{kEdges - 1, kEdges});
    sources.write(kEdges - 1, std::vector{kNodes - 1});

    Trial trial(gpu, {});
    const auto last = trial.upload(std::vector{kNodes - 1});
    const auto zero_and_one = trial.upload(std::vector<std::uint32_t>{0, 1});
    const DeviceMatrix output = trial.random(3, kWidth).device;
    gpu.run(GatherRows{table, {}, last, output.slice(0, 1)});
    gpu.run(
        ReduceRows{{1, 1, zero_and_one, last, trial.upload(std::vector{1.0F})}, table, output.slice(1, 1)});
    gpu.run(DrawAndReduce{draw, zero_and_one, table, output.slice(2, 1)});
    CHECK(trial.download(output.data, output.size()) == std::vector<float>(output.size(), 42));
  });
}

}  // namespace gnntrain::testing
