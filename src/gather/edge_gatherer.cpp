#include "gather/edge_gatherer.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "encode/ages.h"
#include "sample/pack.h"

namespace gnntrain {
namespace {

using BagValue = std::pair<std::uint32_t, float>;

// Keeps the largest value of each column, among `rows` rows that are 0 where they have none.
void keep_largest(std::vector<BagValue>& values, std::size_t first, std::size_t rows) {
  std::sort(values.begin() + static_cast<std::ptrdiff_t>(first), values.end());
  std::size_t kept = first;
  for (std::size_t at = first, start = first; at < values.size(); ++at) {
    if (at + 1 < values.size() && values[at + 1].first == values[at].first) continue;
    if (values[at].second > 0 || at + 1 - start == rows) values[kept++] = values[at];
    start = at + 1;
  }
  values.resize(kept);
}

}  // namespace

// Says which edges make each row of the result.
class EdgeGatherer::Terms {
 public:
  Terms(const SampledEdges& drawn, EdgeUse use) : edges(drawn), use_(use) {}

  std::size_t rows() const { return use_ == EdgeUse::each ? edges.sources.size() : edges.rows(); }
  bool takes_largest() const { return use_ == EdgeUse::largest; }

  // For each row that the node's edges make, calls `add(row, entry, weight)` for its terms and then `end()`.
  // A loop that attention adds has the mean of the edges that take part.
  template <class Add, class End>
  void of_node(std::size_t node, const Add& add, const End& end) const {
    const std::size_t first = edges.offsets[node];
    const std::size_t last = edges.offsets[node + 1];
    for (std::size_t entry = first; entry < last; ++entry) {
      if (edges.ids[entry] != kNoEdge) {
        use_ == EdgeUse::each ? add(entry, entry, 1.0F) : add(node, entry, edges.weights[entry]);
      } else if (use_ == EdgeUse::each) {
        const float count = std::accumulate(&edges.weights[first], &edges.weights[entry], 0.0F);
        for (std::size_t other = first; other < entry; ++other) {
          if (edges.weights[other] != 0) add(entry, other, 1 / count);
        }
      }
      if (use_ == EdgeUse::each) end();
    }
    if (use_ != EdgeUse::each) end();
  }

  const SampledEdges& edges;

 private:
  EdgeUse use_;
};

void EdgeGatherer::add_dense(const Terms& terms, std::span<const Time> times, std::span<float> out) const {
  constexpr std::size_t kNodes = 1024;
  constexpr std::size_t kAhead = 16;
  const SampledEdges& edges = terms.edges;
  const std::size_t width = features_.dense_width();
  const std::size_t ages = width - store_.dense_width();
  parallel_ranges(edges.rows(), kNodes, [&](std::size_t begin, std::size_t end) {
    std::vector<float> own(width);
    std::size_t made = 0;  // Of the terms of the present row.
    for (std::size_t node = begin; node < end; ++node) {
      const auto add = [&](std::size_t row, std::size_t entry, float weight) {
        const EdgeId later = edges.ids[std::min(entry + kAhead, edges.ids.size() - 1)];
        if (later != kNoEdge) store_.prefetch(low_word(later));
        float* const total = &out[row * width];
        float* const to = made++ == 0 && weight == 1 ? total : own.data();
        if (ages > 0) write_age(span_between(edges.times[entry], times[node]) / features_.age_unit, to);
        store_.read(low_word(edges.ids[entry]), to + ages);
        for (std::size_t col = 0; col < width && to != total; ++col)
          total[col] = terms.takes_largest() ? std::max(total[col], to[col]) : total[col] + weight * to[col];
      };
      terms.of_node(node, add, [&] { made = 0; });
    }
  });
}

SparseSlices EdgeGatherer::add_bags(const Terms& terms, BatchBuffer& buffer) const {
  const SparseFeatures& sparse = features_.values.sparse;
  thread_local std::vector<BagValue> storage;
  std::vector<BagValue>& values = storage;
  values.clear();
  SparseSlices bags = {buffer.add<std::uint32_t>(terms.rows() + 1)};
  std::uint32_t* offset = buffer.host(bags.offsets).data();
  *offset = 0;
  std::size_t made = 0;
  const auto add = [&](std::size_t /*row*/, std::size_t entry, float weight) {
    const EdgeId id = terms.edges.ids[entry];
    for (std::size_t at = sparse.offsets[id]; at < sparse.offsets[id + 1]; ++at)
      values.emplace_back(sparse.columns[at], weight * sparse.values[at]);
    ++made;
  };
  const auto end = [&] {
    if (terms.takes_largest()) keep_largest(values, *offset, made);
    made = 0;
    *++offset = low_word(values.size());
  };
  for (std::size_t node = 0; node < terms.edges.rows(); ++node) terms.of_node(node, add, end);
  if (values.size() > UINT32_MAX)
    throw ResourceError("a batch's edges have too many values", "lower train.batch_size or sampler.fanout");
  bags.columns = buffer.add<std::uint32_t>(values.size());
  bags.weights = buffer.add<float>(values.size());
  std::ranges::transform(values, buffer.host(bags.columns).begin(), &BagValue::first);
  std::ranges::transform(values, buffer.host(bags.weights).begin(), &BagValue::second);
  return bags;
}

void EdgeGatherer::gather(const LevelNeeds& needs, const SampledEdges& edges, std::span<const Time> times,
                          Block& block, BatchBuffer& buffer) const {
  if (features_.width() == 0) return;
  const Terms terms(edges, needs.edge_features);
  EdgeInputs& inputs = block.features = {buffer.add<float>(terms.rows() * features_.dense_width())};
  std::ranges::fill(buffer.host(inputs.dense), 0.0F);
  if (inputs.dense.count > 0) add_dense(terms, times, buffer.host(inputs.dense));
  if (const std::size_t width = features_.values.sparse.width; width > 0) {
    inputs.bags = add_bags(terms, buffer);
    if (needs.transposed_edge_features) inputs.by_column = add_transposed(buffer, inputs.bags, width);
  }
  if (!needs.edge_targets) return;
  const std::span<std::uint32_t> targets =
      buffer.host(inputs.targets = buffer.add<std::uint32_t>(edges.sources.size()));
  for (std::uint32_t row = 0; row < edges.rows(); ++row)
    std::fill(targets.begin() + edges.offsets[row], targets.begin() + edges.offsets[row + 1], row);
}

}  // namespace gnntrain
