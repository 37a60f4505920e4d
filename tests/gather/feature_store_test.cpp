#include "gather/feature_store.h"

#include <doctest/doctest.h>

#include "compute/cpu/cpu_backend.h"
#include "support/graphs.h"
#include "support/values.h"

namespace gnntrain::testing {

TEST_CASE("a store gathers the rows of the last level that reads them, and sums rows where they lie") {
  const FeatureStore store(NodeFeatures{{2, shared(std::vector<float>{0, 1, 10, 11, 20, 21, 30, 31})}});
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Batch batch(*backend);
  const std::vector<NodeId> nodes = {3, 1, 2};
  NodeRows rows = {.nodes = batch.buffer.add_copy(nodes.data(), nodes.size()), .counts = {2, 3}};
  store.gather({{.dense = true}, {}}, nodes, false, rows, batch.buffer);
  CHECK(values_of(batch.buffer.host(rows.dense.floats)) == std::vector<float>{30, 31, 10, 11});

  const SampledEdges edges = {.offsets = Array<std::uint32_t>::copy_of(std::array{0U, 2U, 2U}),
                              .sources = Array<NodeId>::copy_of(std::array{1U, 3U}),
                              .weights = Array<float>::copy_of(std::array{0.5F, 2.0F}),
                              .degrees = Array<std::uint32_t>(2)};
  std::vector<float> sums(4, -1);
  Array<float> scratch;
  store.reduce(edges, {DevicePtr(sums.data()), 2, 2}, scratch);
  CHECK(sums == std::vector<float>{65, 67.5, 0, 0});
}

}  // namespace gnntrain::testing
