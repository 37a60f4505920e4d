// Large arrays cost nothing until they are touched, so these tests lay out huge ones and touch little.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compute/cpu/cpu_backend.h"
#include "gather/full_neighborhood.h"
#include "sample/neighbor_sampler.h"
#include "sample/pack.h"
#include "support/graphs.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

template <class T>
struct Untouched {
  explicit Untouched(std::size_t count) : bytes(count * sizeof(T)) {
    void* block =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(block != MAP_FAILED);
    madvise(block, bytes, MADV_NOHUGEPAGE);
    values = {static_cast<T*>(block), count};
    array = {values, std::shared_ptr<void>(block, [size = bytes](void* start) { munmap(start, size); })};
  }

  std::size_t pages_touched() const {
    std::vector<unsigned char> resident(divide_up(bytes, static_cast<std::size_t>(getpagesize())));
    REQUIRE(mincore(values.data(), bytes, resident.data()) == 0);
    return static_cast<std::size_t>(
        std::count_if(resident.begin(), resident.end(), [](auto page) { return page & 1; }));
  }

  std::size_t bytes;
  std::span<T> values;
  SharedArray<T> array;
};

}  // namespace

TEST_CASE("the last of over 2^32 edges leads to the last of over 2^32 feature values") {
  constexpr std::size_t kNodes = 70'000;
  constexpr std::size_t kWidth = 65'537;
  constexpr std::size_t kEdges = kNodes * kWidth;
  const Untouched<NodeId> sources(kEdges);
  const Untouched<float> table(kNodes * kWidth);
  std::vector<EdgeOffset> offsets;
  for (std::size_t node = 0; node <= kNodes; ++node) offsets.push_back(node * kWidth);
  offsets[kNodes - 1] = kEdges - 1;
  sources.values.back() = kNodes - 1;
  table.values.back() = 42;
  const Graph graph({{"node", kNodes}}, {{"edge"}}, shared(offsets), sources.array);

  const EdgeWeighting weighting(graph, Reduction::mean);
  const BatchPlan plan = {{.dense = true, .reduced = true}};
  NeighborSampler sampler({&graph, &weighting, {}, plan});
  const Neighborhood& neighborhood = sampler.sample(0, std::vector<NodeId>{kNodes - 1}, 0);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Batch batch(*backend);
  Array<float> scratch;
  pack_structure(graph, plan, neighborhood, batch);
  FeatureGatherer(graph, {{.dense = {kWidth, table.array}}}).gather(plan, neighborhood, batch, scratch);
  CHECK(batch.buffer.host(batch.types[0].dense.floats).back() == 42);
  CHECK(batch.buffer.host(batch.blocks[0][0].reduced.floats).back() == 42);
}

TEST_CASE("sampling a node with ten million neighbours reads only those it draws") {
  constexpr std::size_t kDegree = 10'000'000;
  for (const std::uint64_t fanout : {10U, 200U}) {
    const Untouched<NodeId> sources(kDegree);
    const Graph graph({{"node", 1}}, {{"edge"}}, shared<EdgeOffset>({0, kDegree}), sources.array);
    const EdgeWeighting weighting(graph, Reduction::mean);
    NeighborSampler sampler({&graph, &weighting, {.fanout = {fanout}}, {{.edges = true}, {}}});
    CHECK(sampler.sample(0, std::vector<NodeId>{0}, 0).hops[0][0].drawn == fanout);
    CHECK(sources.pages_touched() <= fanout);
  }
}

TEST_CASE("exact inference takes a hub in a chunk of its own, and never copies its neighbours' features") {
  constexpr std::size_t kDegree = 10'000'000;
  const Untouched<NodeId> sources(kDegree + 2);
  const Graph graph({{"node", 3}}, {{"edge"}}, shared<EdgeOffset>({0, 1, kDegree + 1, kDegree + 2}),
                    sources.array);
  const EdgeWeighting weighting(graph, Reduction::sum);
  const FeatureGatherer gatherer(graph, {{.dense = {1, shared<float>({1, 0, 0})}}});
  FullNeighborhood neighborhood(graph, weighting, gatherer, {{.reduced = true}}, first_nodes(3), {});
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Batch batch(*backend);
  CHECK(neighborhood.fill(0, 0, 0, batch) == 1);
  CHECK(neighborhood.fill(0, 0, 1, batch) == 1);
  CHECK(batch.buffer.bytes() < 1000);
  CHECK(batch.buffer.host(batch.blocks[0][0].reduced.floats)[0] == kDegree);
}

}  // namespace gnntrain::testing
