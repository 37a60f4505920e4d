#include "dist/shard_agreement.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dist/rank_names.h"
#include "io/file.h"
#include "io/mappings.h"

namespace gnntrain {
namespace {

constexpr const char* kGiveSameFiles = "give every host the same files and data settings";

struct RowsSeen {
  std::uint64_t hash = 0;
  std::uint64_t are_lacking = 0;
};

// Some rows of the table, and the rank that owns them all.
struct SampledRows {
  Share rows;
  std::size_t owner = 0;
};

std::string shape_text(const Graph& graph, std::span<const NodeFeatures> features) {
  std::vector<std::string> shapes;
  for (std::size_t type = 0; type < features.size(); ++type) {
    const DenseFeatures& dense = features[type].dense;
    shapes.push_back(fmt::format("{} x {} float{}", graph.types()[type].count, dense.width,
                                 dense.halves.empty() ? 32 : 16));
  }
  return fmt::format("{}", fmt::join(shapes, ", "));
}

std::vector<SampledRows> sample_of_rows(std::size_t rows, std::size_t row_bytes, std::size_t ranks) {
  constexpr std::size_t kRuns = 256;
  constexpr std::size_t kRunBytes = 16 << 10;
  const std::size_t runs_of_a_rank = divide_up(kRuns, ranks);
  std::vector<SampledRows> sample;
  for (std::size_t owner = 0; owner < ranks; ++owner) {
    const Share owned = share_of(rows, owner, ranks);
    for (std::size_t run = 0; run < runs_of_a_rank; ++run) {
      const Share part = share_of(owned.count, run, runs_of_a_rank);
      if (part.count > 0)
        sample.push_back(
            {{owned.first + part.first, std::min(part.count, divide_up(kRunBytes, row_bytes))}, owner});
    }
  }
  return sample;
}

bool is_filler(float value) { return !std::isfinite(value); }
bool is_filler(Half value) { return (value.bits & 0x7C00U) == 0x7C00U; }

template <class T>
RowsSeen look_at(std::span<const T> values) {
  const std::string_view bytes = bytes_of<T>(values);
  const bool are_lacking = bytes.find_first_not_of('\0') == std::string_view::npos ||
                           std::ranges::any_of(values, [](T value) { return is_filler(value); });
  const RowsSeen seen = {XXH3_64bits(bytes.data(), bytes.size()), are_lacking ? 1U : 0U};
  release_mapped_pages(bytes);
  return seen;
}

template <class T>
void compare_rows(std::span<const T> table, std::size_t width, const NodeType& type, const Ranks& ranks) {
  if (table.empty()) return;
  const std::vector<SampledRows> sample = sample_of_rows(type.count, width * sizeof(T), ranks.count());
  std::vector<RowsSeen> own;
  own.reserve(sample.size());
  for (const SampledRows& each : sample)
    own.push_back(look_at(table.subspan(each.rows.first * width, each.rows.count * width)));
  const std::vector<RowsSeen> all = ranks.concatenate<RowsSeen>(own);
  for (std::size_t at = 0; at < all.size(); ++at) {
    const auto& [rows, owner] = sample[at % sample.size()];
    if (all[at].are_lacking != 0 || all[at].hash == all[owner * sample.size() + at % sample.size()].hash)
      continue;
    const std::size_t other = at / sample.size();
    throw DataError(fmt::format("{} have different data, in their features: see rows {} to {} of type {}",
                                name_ranks(ranks, std::min(owner, other), std::max(owner, other)), rows.first,
                                rows.end() - 1, type.name),
                    kGiveSameFiles);
  }
}

}  // namespace

void check_shards_agree(const Graph& graph, std::span<const NodeFeatures> features, const Ranks& ranks) {
  if (ranks.count() == 1) return;
  const std::vector<std::string> shapes = gather_texts(ranks, shape_text(graph, features));
  for (std::size_t rank = 1; rank < shapes.size(); ++rank) {
    if (shapes[rank] == shapes[0]) continue;
    throw DataError(fmt::format("{} have different data, in their features: {} against {}",
                                name_ranks(ranks, 0, rank), shapes[0], shapes[rank]),
                    kGiveSameFiles);
  }
  for (std::size_t type = 0; type < features.size(); ++type) {
    const DenseFeatures& dense = features[type].dense;
    compare_rows<float>(dense.floats, dense.width, graph.types()[type], ranks);
    compare_rows<Half>(dense.halves, dense.width, graph.types()[type], ranks);
  }
}

}  // namespace gnntrain
