// A feature gives the label away if nodes that are next to each other in its order agree in their labels far
// more than random pairs do. That holds for a copy under any renaming or rescaling, and needs no model.
#include "inspect/leaks.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "inspect/feature_groups.h"
#include "inspect/label_view.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostSampled = 5000;
constexpr std::size_t kMostSampledValues = 20'000'000;
constexpr double kMostDisagreement = 0.05;  // As a share of that of random pairs.
constexpr std::size_t kMostReported = 5;

std::uint64_t hash_of(std::span<const FeatureValue> values) {
  std::uint64_t hash = 0;
  for (const auto& [feature, value] : values)
    hash = XXH3_64bits_withSeed(&value, sizeof value, hash + feature + 1);
  return hash;
}

// In an order that has nothing to do with their labels, however the table is sorted.
std::vector<NodeId> sample_nodes(const Dataset& dataset) {
  const auto& [train, val, test] = dataset.split;
  std::vector<std::pair<std::uint64_t, NodeId>> keyed;
  for (const std::vector<NodeId>* side : {&train, &val, &test}) {
    for (const NodeId node : *side) keyed.emplace_back(XXH3_64bits(&node, sizeof node), node);
  }
  const std::size_t width = dataset.features[dataset.labelled_type].dense.width;
  std::vector<NodeId> nodes(std::min({keyed.size(), kMostSampled, kMostSampledValues / (width + 1)}));
  std::ranges::partial_sort(keyed, keyed.begin() + std::ssize(nodes));
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = keyed[i].second;
  return nodes;
}

class GiveawayFinder {
 public:
  explicit GiveawayFinder(const Dataset& dataset)
      : dataset_(dataset), nodes_(sample_nodes(dataset)), labels_(dataset, nodes_), rows_(nodes_.size()) {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      read_row(dataset.features[dataset.labelled_type], nodes_[i], rows_[i]);
      for (const auto& [feature, value] : rows_[i]) columns_[feature].emplace_back(i, value);
    }
  }

  std::vector<std::string> run() const {
    std::vector<std::string> names;
    for (const FeatureGroup& group : feature_groups(dataset_, dataset_.labelled_type)) {
      const std::size_t before = names.size();
      for (auto own = columns_.lower_bound(group.first);
           own != columns_.lower_bound(group.first + group.width); ++own) {
        if (column_tells(own->second)) names.push_back(group.describe(own->first));
      }
      if (group.width == 1 || (group.kind != PartKind::category && names.size() > before) ||
          !group_tells(group))
        continue;
      names.resize(before);
      names.push_back(group.describe());
    }
    return names;
  }

 private:
  using Column = std::vector<std::pair<std::size_t, float>>;

  // Ties keep the sample's order, so a key that says nothing scores as random pairs do.
  bool tells(const std::vector<double>& keys) const {
    std::vector<std::size_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    const double at_random = labels_.disagreement(order);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
    return at_random > 0 && labels_.disagreement(order) <= kMostDisagreement * at_random;
  }

  bool column_tells(const Column& column) const {
    constexpr std::size_t kFewestNodes = 10;
    if (column.size() < kFewestNodes) return false;
    std::vector<double> keys(nodes_.size());
    for (const auto& [i, value] : column) keys[i] = value;
    return tells(keys);
  }

  bool group_tells(const FeatureGroup& group) const {
    std::vector<double> keys;
    for (const std::vector<FeatureValue>& row : rows_) {
      const auto from = [&](std::size_t first) {
        return std::ranges::lower_bound(row, first, {}, &FeatureValue::feature);
      };
      keys.push_back(static_cast<double>(hash_of({from(group.first), from(group.first + group.width)})));
    }
    return tells(keys);
  }

  const Dataset& dataset_;
  std::vector<NodeId> nodes_;
  LabelView labels_;
  std::vector<std::vector<FeatureValue>> rows_;
  std::map<std::size_t, Column> columns_;
};

std::vector<std::uint64_t> row_hashes(const Dataset& dataset, const std::vector<NodeId>& nodes) {
  constexpr std::size_t kGrain = 4096;
  std::vector<std::uint64_t> hashes(nodes.size());
  parallel_ranges(nodes.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    std::vector<FeatureValue> row;
    for (std::size_t i = begin; i < end; ++i) {
      read_row(dataset.features[dataset.labelled_type], nodes[i], row);
      hashes[i] = hash_of(row);
    }
  });
  return hashes;
}

// With few possible rows, repeats are bound to happen and mean nothing.
void find_repeated_rows(const Dataset& dataset, std::vector<std::string>& leaks) {
  std::vector<std::uint64_t> trained = row_hashes(dataset, dataset.split.train);
  std::ranges::sort(trained);
  trained.erase(std::ranges::unique(trained).begin(), trained.end());
  if (2 * trained.size() <= dataset.split.train.size()) return;
  const auto is_repeat = [&](std::uint64_t hash) {
    return hash != hash_of({}) && std::ranges::binary_search(trained, hash);
  };
  const auto val = std::ranges::count_if(row_hashes(dataset, dataset.split.val), is_repeat);
  const auto test = std::ranges::count_if(row_hashes(dataset, dataset.split.test), is_repeat);
  if (val + test == 0) return;
  leaks.push_back(
      fmt::format("{} of {} validation nodes and {} of {} test nodes have exactly the features of a training "
                  "node; if they are copies, remove them or keep them on one side",
                  val, dataset.split.val.size(), test, dataset.split.test.size()));
}

}  // namespace

std::vector<std::string> find_leaks(const Dataset& dataset) {
  std::vector<std::string> leaks = GiveawayFinder(dataset).run();
  const std::size_t count = leaks.size();
  leaks.resize(std::min(count, kMostReported));
  for (std::string& leak : leaks)
    leak += " gives the label away; leave it out, unless it is known before the label is";
  if (count > kMostReported)
    leaks.push_back(fmt::format("{} more features give the label away", count - kMostReported));
  find_repeated_rows(dataset, leaks);
  return leaks;
}

}  // namespace gnntrain
