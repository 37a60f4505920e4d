#include "task/leaks.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "encode/encoding.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

// A feature gives the label away if examples that are next to each other in its order agree in their labels
// far more than random pairs do. That holds for a copy under any renaming or rescaling, and needs no model.
constexpr double kMostDisagreement = 0.05;  // As a share of that of random pairs.

class GiveawayFinder {
 public:
  explicit GiveawayFinder(const LabelledSample& sample)
      : rows_(sample.rows), labels_(sample.labels), are_ranks_(sample.are_numbers) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (const auto& [feature, value] : rows_[i]) columns_[feature].emplace_back(i, value);
    }
    least_disagreement_ = static_cast<double>(std::set(labels_.begin(), labels_.end()).size()) - 1;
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
      names.push_back(group.columns.size() > 1 ? needed_columns(group) : group.describe());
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
    // Even a copy of the label changes between classes, which in a small table is much of the whole.
    constexpr double kClearGap = 8;
    const double least =
        at_random >= least_disagreement_ + kClearGap && !are_ranks_ ? least_disagreement_ : 0;
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
    return at_random > 0 && disagreement(order) - least <= kMostDisagreement * (at_random - least);
  }

  bool column_tells(const Column& column) const {
    constexpr std::size_t kFewestExamples = 10;
    if (column.size() < kFewestExamples) return false;
    std::vector<double> keys(rows_.size());
    for (const auto& [i, value] : column) keys[i] = value;
    return tells(keys);
  }

  bool group_tells(const FeatureGroup& group, const std::set<std::size_t>& ignored = {}) const {
    std::vector<double> keys;
    std::vector<FeatureValue> own;
    for (const std::vector<FeatureValue>& row : rows_) {
      const auto from = [&](std::size_t first) {
        return std::ranges::lower_bound(row, first, {}, &FeatureValue::feature);
      };
      own.assign(from(group.first), from(group.first + group.width));
      std::erase_if(own, [&](const FeatureValue& value) { return ignored.contains(value.feature); });
      keys.push_back(static_cast<double>(hash_of(own)));
    }
    return tells(keys);
  }

  // Of several columns that tell together, those without which they would not.
  std::string needed_columns(const FeatureGroup& group) const {
    constexpr std::size_t kMostTried = 64;
    if (group.columns.size() != group.width || group.width > kMostTried) return group.describe();
    std::set<std::size_t> ignored;
    std::vector<std::string> needed;
    for (std::size_t index = 0; index < group.width; ++index) {
      ignored.insert(group.first + index);
      if (group_tells(group, ignored)) continue;
      ignored.erase(group.first + index);
      needed.push_back(quote(group.columns[index]));
    }
    return fmt::format("the combination of the columns {}", fmt::join(needed, ", "));
  }

  const std::vector<std::vector<FeatureValue>>& rows_;
  std::vector<double> labels_;
  bool are_ranks_;
  double least_disagreement_ = 0;
  std::map<std::size_t, Column> columns_;
};

}  // namespace

std::string FeatureGroup::describe() const {
  if (columns.empty()) return "the feature matrix";
  return columns.size() == 1 ? "column " + quote(columns[0]) : "the 0/1 columns together";
}

std::string FeatureGroup::describe(std::size_t feature) const {
  const std::size_t index = feature - first;
  if (columns.size() == width) return "column " + quote(columns[index]);
  if (values.size() == width) return fmt::format("{} in {}", quote(values[index]), describe());
  return fmt::format("element {} of {}", index, describe());
}

std::vector<FeatureGroup> feature_groups(const TypeEncoding& own) {
  std::vector<FeatureGroup> groups;
  for (const PartEncoding& part : own.parts) {
    const Recipe& recipe = part.recipe;
    groups.push_back({recipe.kind, part.first - (part.sparse ? own.embedding : 0), part.width, recipe.columns,
                      recipe.values});
  }
  std::ranges::sort(groups, {}, &FeatureGroup::first);
  return groups;
}

std::vector<std::string> find_giveaways(const LabelledSample& sample, std::span<const FeatureGroup> groups) {
  return GiveawayFinder(sample).run(groups);
}

std::vector<std::size_t> shuffled_places(std::size_t count, std::size_t width) {
  constexpr std::size_t kMostSampledValues = 20'000'000;
  const std::size_t wanted =
      std::min({count, LabelledSample::kMostExamples, kMostSampledValues / (width + 1)});
  const auto hash = [](std::size_t value) { return XXH3_64bits(&value, sizeof value); };
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < wanted; ++at) {
    const std::size_t first = at * count / wanted;
    places.push_back(first + hash(at) % ((at + 1) * count / wanted - first));
  }
  std::ranges::sort(places, {}, [&](std::size_t place) { return hash(~place); });
  return places;
}

void report_giveaways(std::vector<std::string> names, std::string_view what,
                      std::vector<std::string>& leaks) {
  constexpr std::size_t kMostReported = 5;
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostReported));
  for (const std::string& name : names)
    leaks.push_back(fmt::format("{0} gives the {1} away; leave it out, unless it is known before the {1} is",
                                name, what));
  if (count > kMostReported)
    leaks.push_back(fmt::format("{} more features give the {} away", count - kMostReported, what));
}

}  // namespace gnntrain
