#include "train/fingerprint.h"

#include <xxhash.h>

#include "base/parallel.h"
#include "io/file.h"
#include "train/projections.h"

namespace gnntrain {
namespace {

template <class... T>
std::uint64_t hash_all(std::span<const T>... arrays) {
  std::uint64_t hash = 0;
  ((hash = hash_bytes(bytes_of(arrays), hash)), ...);
  return hash;
}

}  // namespace

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  constexpr std::size_t kPiece = std::size_t{4} << 20;
  std::vector<std::uint64_t> pieces(divide_up(bytes.size(), kPiece) + 1, bytes.size());
  parallel_ranges(bytes.size(), kPiece, [&](std::size_t begin, std::size_t end) {
    pieces[begin / kPiece] = XXH3_64bits(bytes.data() + begin, end - begin);
  });
  return XXH3_64bits_withSeed(pieces.data(), pieces.size() * sizeof(std::uint64_t), seed);
}

Fingerprint fingerprint_of(const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  std::uint64_t edges = hash_all<EdgeOffset, NodeId>(graph.offsets(), graph.sources());
  if (!graph.weights().empty()) edges = hash_bytes(bytes_of<float>(graph.weights()), edges);
  if (!graph.times().empty()) edges = hash_bytes(bytes_of<Time>(graph.times()), edges);
  std::uint64_t features = 0;
  for (std::size_t type = 0; type < dataset.features.size(); ++type) {
    const auto& [dense, sparse, embedding] = dataset.features[type];
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
    features =
        features * kOdd + hash_all<float, Half, std::uint64_t, std::uint32_t, float>(
                              dense.floats, dense.halves, sparse.offsets, sparse.columns, sparse.values);
    if (embedding > 0 && type < dataset.ids.size()) {
      features += hash_all<char, std::uint64_t>(dataset.ids[type].bytes, dataset.ids[type].ends);
    }
  }
  std::uint64_t labels = hash_all<std::int32_t>(dataset.labels);
  for (const std::string& name : dataset.classes) labels = hash_bytes(name, labels);
  if (const Targets& targets = dataset.targets; targets.kind != LabelKind::one_class)
    labels ^= hash_all<std::uint8_t, double>(targets.flags, targets.numbers);
  const Split& split = dataset.split;
  const Links* links = dataset.links.get();
  return {{"edges", edges},
          {"features", dataset.pca ? dataset.pca->hash : features},
          {"labels", labels},
          {"split", links != nullptr ? hash_all<Link, Link, Link, Time, Time>(
                                           links->train.pairs, links->val.pairs, links->test.pairs,
                                           links->val.times, links->test.times)
                                     : hash_all<NodeId, NodeId, NodeId>(split.train, split.val, split.test)}};
}

}  // namespace gnntrain
