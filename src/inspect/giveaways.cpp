// A feature gives the label away if examples that are next to each other in its order agree in their labels
// far more than random pairs do. That holds for a copy under any renaming or rescaling, and needs no model.
#include "inspect/giveaways.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gnntrain {
namespace {

constexpr double kMostDisagreement = 0.05;  // As a share of that of random pairs.

class GiveawayFinder {
 public:
  explicit GiveawayFinder(const LabelledSample& sample)
      : rows_(sample.rows), labels_(sample.labels), are_ranks_(sample.are_numbers) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (const auto& [feature, value] : rows_[i]) columns_[feature].emplace_back(i, value);
    }
    if (!are_ranks_) return;
    std::vector<double> sorted = labels_;
    std::ranges::sort(sorted);
    for (double& label : labels_)
      label = static_cast<double>(std::ranges::lower_bound(sorted, label) - sorted.begin());
  }

  std::vector<std::string> run(std::span<const FeatureGroup> groups) const {
    std::vector<std::string> names;
    for (const FeatureGroup& group : groups) {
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

  // How much the labels of consecutive examples differ, in all.
  double disagreement(std::span<const std::size_t> order) const {
    double sum = 0;
    for (std::size_t i = 1; i < order.size(); ++i) {
      const double difference = labels_[order[i]] - labels_[order[i - 1]];
      sum += are_ranks_ ? std::abs(difference) : difference != 0 ? 1 : 0;
    }
    return sum;
  }

  // Ties keep the sample's order, so a key that says nothing scores as random pairs do.
  bool tells(const std::vector<double>& keys) const {
    std::vector<std::size_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    const double at_random = disagreement(order);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
    return at_random > 0 && disagreement(order) <= kMostDisagreement * at_random;
  }

  bool column_tells(const Column& column) const {
    constexpr std::size_t kFewestExamples = 10;
    if (column.size() < kFewestExamples) return false;
    std::vector<double> keys(rows_.size());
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

  const std::vector<std::vector<FeatureValue>>& rows_;
  std::vector<double> labels_;
  bool are_ranks_;
  std::map<std::size_t, Column> columns_;
};

}  // namespace

std::vector<std::string> find_giveaways(const LabelledSample& sample, std::span<const FeatureGroup> groups) {
  return GiveawayFinder(sample).run(groups);
}

std::uint64_t hash_of(std::span<const FeatureValue> values) {
  std::uint64_t hash = 0;
  for (const auto& [feature, value] : values)
    hash = XXH3_64bits_withSeed(&value, sizeof value, hash + feature + 1);
  return hash;
}

}  // namespace gnntrain
