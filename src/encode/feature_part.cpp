#include "encode/feature_part.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "base/random.h"
#include "io/spill.h"

namespace gnntrain {
namespace {

constexpr std::size_t kTileRows = 1024;

std::size_t row_count(const DenseFeatures& dense) {
  return (dense.floats.size() + dense.halves.size()) / dense.width;
}

std::size_t row_count(const SparseFeatures& sparse) { return sparse.offsets.size() - 1; }

void copy_row(const DenseFeatures& dense, std::size_t row, float* out) {
  if (dense.halves.empty()) {
    std::ranges::copy(dense.floats.subspan(row * dense.width, dense.width), out);
  } else {
    std::ranges::transform(dense.halves.subspan(row * dense.width, dense.width), out,
                           [](Half half) { return to_float(half); });
  }
}

DenseFeatures join_dense(std::span<const DenseFeatures> parts, std::size_t nodes) {
  if (parts.empty()) return {};
  if (parts.size() == 1 && row_count(parts[0]) == nodes) return parts[0];
  std::size_t width = 0;
  for (const DenseFeatures& part : parts) width += part.width;
  const SpillArray<float> floats(nodes * width);
  parallel_ranges(nodes, kTileRows, [&](std::size_t begin, std::size_t end) {
    std::size_t first = 0;
    for (const DenseFeatures& part : parts) {
      const std::size_t last = std::min(end, row_count(part));
      for (std::size_t row = begin; row < last; ++row) copy_row(part, row, &floats[row * width + first]);
      first += part.width;
    }
  });
  return {width, floats.share()};
}

SparseFeatures join_sparse(std::span<const SparseFeatures> parts, std::size_t nodes) {
  if (parts.empty()) return {};
  if (parts.size() == 1 && row_count(parts[0]) == nodes) return parts[0];
  std::size_t width = 0;
  std::size_t entries = 0;
  for (const SparseFeatures& part : parts) {
    width += part.width;
    entries += part.columns.size();
  }
  if (width > std::numeric_limits<std::uint32_t>::max()) {
    throw DataError(fmt::format("there are {} sparse features, which is more than 32 bits can number", width),
                    "hash the largest columns into fewer buckets");
  }
  Array<std::uint64_t> offsets(nodes + 1);
  Array<std::uint32_t> columns(entries);
  Array<float> values(entries);
  std::size_t filled = 0;
  for (std::size_t row = 0; row < nodes; ++row) {
    std::size_t first = 0;
    for (const SparseFeatures& part : parts) {
      if (row < row_count(part)) {
        for (std::size_t entry = part.offsets[row]; entry < part.offsets[row + 1]; ++entry) {
          columns[filled] = static_cast<std::uint32_t>(first + part.columns[entry]);
          values[filled++] = part.values[entry];
        }
      }
      first += part.width;
    }
    offsets[row + 1] = filled;
  }
  return {width, std::move(offsets), std::move(columns), std::move(values)};
}

}  // namespace

FeaturePart matrix_part(NodeFeatures values, Recipe recipe, Normalize method) {
  const Scaling scaling = normalize(values, method);
  recipe.row_normalized = method == Normalize::row;
  recipe.mean.assign(scaling.mean.begin(), scaling.mean.end());
  recipe.deviation.assign(scaling.deviation.begin(), scaling.deviation.end());
  return {std::move(values), std::move(recipe)};
}

NodeFeatures sparse_if_mostly_zero(DenseFeatures dense) {
  const std::size_t entries =
      dense.floats.size() - static_cast<std::size_t>(std::ranges::count(dense.floats, 0.0F));
  if (4 * entries > dense.floats.size()) return {.dense = std::move(dense)};
  return {.sparse = to_sparse(dense)};
}

SparseFeatures to_sparse(const DenseFeatures& dense) {
  const std::size_t rows = row_count(dense);
  Array<std::uint64_t> offsets(rows + 1);
  Array<std::uint32_t> columns;
  Array<float> values;
  Array<float> cells(dense.width);
  for (std::size_t row = 0; row < rows; ++row) {
    copy_row(dense, row, cells.data());
    for (std::uint32_t column = 0; column < dense.width; ++column) {
      if (cells[column] == 0) continue;
      columns.push_back(column);
      values.push_back(cells[column]);
    }
    offsets[row + 1] = values.size();
  }
  return {dense.width, std::move(offsets), std::move(columns), std::move(values)};
}

DenseFeatures to_dense(const SparseFeatures& sparse) {
  const std::size_t rows = row_count(sparse);
  Array<float> floats(rows * sparse.width);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t entry = sparse.offsets[row]; entry < sparse.offsets[row + 1]; ++entry) {
      floats[row * sparse.width + sparse.columns[entry]] = sparse.values[entry];
    }
  }
  return {sparse.width, std::move(floats)};
}

NodeFeatures join_features(std::vector<FeaturePart> parts, std::size_t nodes) {
  std::vector<DenseFeatures> dense;
  std::vector<SparseFeatures> sparse;
  for (FeaturePart& part : parts) {
    if (part.values.dense.width > 0) dense.push_back(std::move(part.values.dense));
    if (part.values.sparse.width > 0) sparse.push_back(std::move(part.values.sparse));
  }
  return {join_dense(dense, nodes), join_sparse(sparse, nodes)};
}

SparseFeatures multi_hot(std::size_t width, Array<std::uint64_t> offsets, Array<std::uint32_t> columns,
                         PartKind kind) {
  std::size_t begin = 0;
  std::size_t kept = 0;
  for (std::size_t row = 1; row < offsets.size(); ++row) {
    const std::span<std::uint32_t> members(columns.data() + begin, offsets[row] - begin);
    std::ranges::sort(members);
    for (const std::uint32_t member : members) {
      if (kept == offsets[row - 1] || member != columns[kept - 1]) columns[kept++] = member;
    }
    begin = std::exchange(offsets[row], kept);
  }
  columns.resize(kept);
  Array<float> weights(kept);
  for (std::size_t row = 1; row < offsets.size(); ++row) {
    const std::span<float> own(weights.data() + offsets[row - 1], weights.data() + offsets[row]);
    if (!own.empty()) std::ranges::fill(own, kind == PartKind::text ? word_weight(own.size()) : 1);
  }
  return {width, std::move(offsets), std::move(columns), std::move(weights)};
}

void read_row(const NodeFeatures& features, std::size_t node, std::vector<FeatureValue>& row) {
  row.clear();
  const DenseFeatures& dense = features.dense;
  const SparseFeatures& sparse = features.sparse;
  for (std::size_t column = 0; column < dense.width; ++column) {
    const std::size_t at = node * dense.width + column;
    const float value = dense.halves.empty() ? dense.floats[at] : to_float(dense.halves[at]);
    if (value != 0) row.push_back({column, value});
  }
  if (sparse.width == 0) return;
  for (std::size_t at = sparse.offsets[node]; at < sparse.offsets[node + 1]; ++at) {
    if (sparse.values[at] != 0) row.push_back({dense.width + sparse.columns[at], sparse.values[at]});
  }
}

std::uint64_t hash_of(std::span<const FeatureValue> values) {
  std::uint64_t hash = 0;
  for (const auto& [feature, value] : values)
    hash = XXH3_64bits_withSeed(&value, sizeof value, hash + feature + 1);
  return hash;
}

FeaturePart degree_part(const Graph& graph, std::size_t type) {
  constexpr std::size_t kExact = 16;
  constexpr std::size_t kWidth = 48;
  std::vector<Adjacency> reaching;
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    if (graph.relations()[relation].target_type == type) reaching.push_back(graph.adjacency(relation));
  }
  Array<std::uint64_t> offsets(1);
  Array<std::uint32_t> columns;
  for (NodeId node = 0; node < graph.types()[type].count; ++node) {
    std::size_t degree = 0;
    for (const Adjacency& adjacency : reaching) degree += adjacency.degree(node);
    // Beyond the exact ones, each doubling has four steps.
    const std::size_t doublings = std::bit_width(degree / kExact);
    const std::size_t step =
        doublings == 0 ? degree : kExact + 4 * (doublings - 1) + (degree >> (doublings + 1)) % 4;
    columns.push_back(low_word(std::min(step, kWidth - 1)));
    offsets.push_back(columns.size());
  }
  return {{.sparse = multi_hot(kWidth, std::move(offsets), std::move(columns))}, {PartKind::degree}};
}

NodeFeatures reorder_rows(const NodeFeatures& features, std::span<const std::uint32_t> order) {
  const auto& [dense, sparse, embedding] = features;
  const SpillArray<float> floats(order.size() * dense.width);
  Array<std::uint64_t> offsets(1);
  Array<std::uint32_t> columns;
  Array<float> values;
  for (std::size_t row = 0; row < order.size(); ++row) {
    if (dense.width > 0) copy_row(dense, order[row], &floats[row * dense.width]);
    if (sparse.width == 0) continue;
    for (std::size_t at = sparse.offsets[order[row]]; at < sparse.offsets[order[row] + std::size_t{1}];
         ++at) {
      columns.push_back(sparse.columns[at]);
      values.push_back(sparse.values[at]);
    }
    offsets.push_back(columns.size());
  }
  NodeFeatures result = {.dense = {dense.width, floats.share()}, .embedding = embedding};
  if (sparse.width > 0)
    result.sparse = {sparse.width, std::move(offsets), std::move(columns), std::move(values)};
  return result;
}

}  // namespace gnntrain
