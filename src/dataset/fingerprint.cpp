#include "dataset/fingerprint.h"

#include <xxhash.h>

#include "base/parallel.h"
#include "dist/feature_shards.h"
#include "dist/ranks.h"
#include "io/file.h"

namespace gnntrain {
namespace {

constexpr std::size_t kPiece = std::size_t{4} << 20;

std::vector<std::uint64_t> hash_pieces(std::string_view bytes) {
  std::vector<std::uint64_t> pieces(divide_up(bytes.size(), kPiece));
  parallel_ranges(bytes.size(), kPiece, [&](std::size_t begin, std::size_t end) {
    pieces[begin / kPiece] = XXH3_64bits(bytes.data() + begin, end - begin);
    release_mapped_pages(bytes.substr(begin, end - begin));
  });
  return pieces;
}

std::uint64_t hash_of_pieces(std::vector<std::uint64_t> pieces, std::size_t bytes, std::uint64_t seed) {
  pieces.push_back(bytes);
  return XXH3_64bits_withSeed(pieces.data(), pieces.size() * sizeof(std::uint64_t), seed);
}

// As hash_bytes of every rank's bytes end to end. A rank hashes the pieces that start among its own bytes,
// and is sent the rest of the last.
std::uint64_t hash_shared_bytes(std::string_view own, std::uint64_t seed, const Ranks& ranks) {
  const std::vector<std::size_t> sizes = ranks.gather(own.size());
  const std::size_t first = std::accumulate(sizes.data(), sizes.data() + ranks.index(), std::size_t{0});
  const std::string_view head = own.substr(0, round_up(first, kPiece) - first);
  std::vector<std::size_t> counts;
  const std::vector<char> heads = ranks.concatenate<char>(head, &counts);
  const std::string_view following =
      std::string_view(heads.data(), heads.size())
          .substr(std::accumulate(counts.data(), counts.data() + ranks.index() + 1, std::size_t{0}));
  own.remove_prefix(head.size());
  std::vector<std::uint64_t> pieces = hash_pieces(own);
  if (const std::size_t rest = own.size() % kPiece; rest > 0) {
    pieces.back() =
        hash_pieces(std::string(own.substr(own.size() - rest)).append(following.substr(0, kPiece - rest)))[0];
  }
  return hash_of_pieces(ranks.concatenate<std::uint64_t>(pieces),
                        std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}), seed);
}

}  // namespace

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return hash_of_pieces(hash_pieces(bytes), bytes.size(), seed);
}

std::uint64_t hash_tensor(const StreamedTensor& tensor, std::uint64_t seed) {
  static_assert(kPiece == StreamedTensor::kPieceBytes);
  std::vector<std::uint64_t> pieces;
  tensor.for_each_piece([&](std::size_t, std::span<const float> piece) {
    pieces.push_back(XXH3_64bits(piece.data(), piece.size_bytes()));
  });
  return hash_of_pieces(std::move(pieces), tensor.size() * sizeof(float), seed);
}

namespace {

std::uint64_t hash_features(const NodeFeatures& features, std::uint64_t seed) {
  return seed ^ hash_all<float, Half, std::uint64_t, std::uint32_t, float>(
                    features.dense.floats, features.dense.halves, features.sparse.offsets,
                    features.sparse.columns, features.sparse.values);
}

}  // namespace

Fingerprint fingerprint_of(const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  std::uint64_t edges = hash_all<EdgeOffset, NodeId>(graph.offsets(), graph.sources());
  if (!graph.weights().empty()) edges = hash_bytes(bytes_of<float>(graph.weights()), edges);
  if (!graph.times().empty()) edges = hash_bytes(bytes_of<Time>(graph.times()), edges);
  for (const EdgeFeatures& own : dataset.edge_features) {
    if (own.values.width() > 0)
      edges = hash_bytes(bytes_of<EdgeId>(graph.ids()), hash_features(own.values, edges));
  }
  for (const WholeGraphs::Members& members : dataset.graphs.members)
    edges = hash_bytes(bytes_of<NodeId>(members.nodes), hash_bytes(bytes_of<NodeId>(members.offsets), edges));
  std::uint64_t features =
      dataset.graphs.features.width() > 0 ? hash_features(dataset.graphs.features, 0) : 0;
  for (std::size_t type = 0; type < dataset.features.size(); ++type) {
    const auto& [dense, sparse, embedding] = dataset.features[type];
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
    const auto hash_dense = [&](std::string_view bytes, std::uint64_t seed) {
      return dataset.shards ? hash_shared_bytes(bytes, seed, dataset.shards->ranks())
                            : hash_bytes(bytes, seed);
    };
    std::uint64_t own =
        hash_dense(bytes_of<Half>(dense.halves), hash_dense(bytes_of<float>(dense.floats), 0));
    for (const std::string_view bytes :
         {bytes_of<std::uint64_t>(sparse.offsets), bytes_of<std::uint32_t>(sparse.columns),
          bytes_of<float>(sparse.values)})
      own = hash_bytes(bytes, own);
    features = features * kOdd + own;
    if (embedding > 0 && type < dataset.ids.size()) {
      features += hash_all<char, std::uint64_t>(dataset.ids[type].bytes, dataset.ids[type].ends);
    }
  }
  std::uint64_t labels = hash_all<std::int32_t>(dataset.labels);
  for (const std::string& name : dataset.classes) labels = hash_bytes(name, labels);
  if (const Targets& targets = dataset.targets; targets.kind != LabelKind::one_class)
    labels ^= hash_all<std::uint8_t, double>(targets.flags, targets.numbers);
  const TimedExamples& examples = dataset.timed.examples;
  if (!examples.times.empty()) {
    labels = hash_bytes(bytes_of<Time>(examples.times), labels);
    for (const SharedArray<NodeId>& nodes : examples.nodes)
      labels = hash_bytes(bytes_of<NodeId>(nodes), labels);
    for (const SharedArray<Time>& times : dataset.timed.node_times)
      edges = hash_bytes(bytes_of<Time>(times), edges);
    labels ^= hash_all<NodeId, std::uint8_t>(dataset.timed.events.items, dataset.timed.events.counts);
    // Only words are sparse here, and their values follow from the columns.
    features ^= hash_all<float, std::uint64_t, std::uint32_t>(
        examples.features.dense.floats, examples.features.sparse.offsets, examples.features.sparse.columns);
  }
  const SplitIds& split = dataset.split;
  return {{"edges", edges},
          {"features", dataset.pca ? dataset.pca->hash : features},
          {"labels", labels},
          {"split", hash_all<NodeId, NodeId, NodeId>(split.train, split.val, split.test)}};
}

std::string changed_parts(const Fingerprint& before, const Fingerprint& now) {
  std::string changed;
  for (const auto& [part, hash] : now) {
    if (!before.contains(part) || before.at(part) != hash) changed += (changed.empty() ? "" : ", ") + part;
  }
  return changed;
}

}  // namespace gnntrain
