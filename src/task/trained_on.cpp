#include "task/trained_on.h"

#include <spdlog/spdlog.h>
#include <tbb/parallel_sort.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/parallel.h"
#include "base/random.h"

namespace gnntrain {
namespace {

std::uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace

bool TrainedOn::has(std::int64_t key) const { return std::ranges::binary_search(keys, key); }

void TrainedOn::add_keys(Array<std::int64_t> more) {
  more.resize(more.size() + keys.size());
  std::ranges::copy_backward(keys, more.end());
  tbb::parallel_sort(more);
  more.resize(more.size() - std::ranges::unique(more).size());
  keys = std::move(more);
}

void TrainedOn::add(const TrainedOn& other) {
  add_keys(Array<std::int64_t>::copy_of(other.keys));
  key_columns.insert(other.key_columns.begin(), other.key_columns.end());
  chance = std::max(chance, other.chance);
  for (const auto& [file, bits] : other.rows) {
    std::vector<std::int64_t>& own = rows[file];
    own.resize(std::max(own.size(), bits.size()));
    std::ranges::transform(bits, own, own.begin(), std::bit_or());
  }
}

Array<std::uint64_t> id_hashes(const Dataset& dataset, std::size_t type) {
  constexpr std::size_t kNodes = 4096;
  Array<std::uint64_t> hashes(dataset.graph.types()[type].count);
  parallel_ranges(hashes.size(), kNodes, [&](std::size_t begin, std::size_t end) {
    for (NodeId node = low_word(begin); node < end; ++node)
      hashes[node] = hash_of(type < dataset.ids.size() ? dataset.ids[type][node] : std::to_string(node));
  });
  return hashes;
}

EdgeKeys::EdgeKeys(const Dataset& dataset, std::size_t relation, std::uint64_t seed) : seed_(seed) {
  const auto& [name, source_type, target_type] = dataset.graph.relations()[relation];

  is_within_type_ = source_type == target_type;
  sources_ = id_hashes(dataset, source_type);
  targets_ = is_within_type_ ? sources_ : id_hashes(dataset, target_type);
}

std::int64_t EdgeKeys::operator()(NodeId source, NodeId target) const {
  std::array ends = {sources_[source], targets_[target]};
  if (is_within_type_ && ends[0] > ends[1]) std::swap(ends[0], ends[1]);
  return std::bit_cast<std::int64_t>(XXH3_64bits_withSeed(ends.data(), sizeof ends, seed_));
}

std::int64_t EdgeKeys::one_way(NodeId source, NodeId target) const {
  const std::array ends = {sources_[source], targets_[target]};
  return std::bit_cast<std::int64_t>(XXH3_64bits_withSeed(ends.data(), sizeof ends, ~seed_));
}

void warn_of_left_out(std::size_t count, std::size_t held_out, const char* examples) {
  if (count == 0) return;
  spdlog::warn(
      "the weights were trained on {} of the {} {} that this split holds out, so those are not scored", count,
      held_out, examples);
}

}  // namespace gnntrain
