#pragma once

#include <span>
#include <string>
#include <vector>

#include "inspect/feature_groups.h"

namespace gnntrain {

// Some examples of any task, in an order that has nothing to do with their labels.
struct LabelledSample {
  static constexpr std::size_t kMostExamples = 5000;

  std::vector<std::vector<FeatureValue>> rows;
  std::vector<double> labels;
  bool are_numbers = false;  // Otherwise each value is a class.
};

// The columns, or single features, from which the label can be read off. Each is described as by its group.
std::vector<std::string> find_giveaways(const LabelledSample& sample, std::span<const FeatureGroup> groups);

std::uint64_t hash_of(std::span<const FeatureValue> values);

}  // namespace gnntrain
