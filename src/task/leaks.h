// Signs that scores would be too good to hold for new examples.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "encode/encoding.h"
#include "encode/feature_part.h"

namespace gnntrain {

struct Leaks {
  std::string sought;              // Completes "looked for ...".
  std::vector<std::string> found;  // A sentence for each.
};

// The features [first, first + width) of a type, counting its dense ones first, and the user's columns that
// they come from.
struct FeatureGroup {
  PartKind kind = PartKind::matrix;
  std::size_t first = 0;
  std::size_t width = 0;
  std::vector<std::string> columns;
  std::vector<std::string> values;  // What each feature of a category or set stands for.

  // Such as "column 'size'", and for one of its features "'red' in column 'color'".
  std::string describe() const;
  std::string describe(std::size_t feature) const;
};

// In ascending order of `first`.

std::vector<FeatureGroup> feature_groups(const TypeEncoding& own);

// Some examples of any task, in an order that has nothing to do with their labels.
struct LabelledSample {
  static constexpr std::size_t kMostExamples = 5000;

  std::vector<std::vector<FeatureValue>> rows;
  std::vector<double> labels;
  bool are_numbers = false;  // Otherwise each value is a class.
};

// The columns, or single features, from which the label can be read off. Each is described as by its group.
std::vector<std::string> find_giveaways(const LabelledSample& sample, std::span<const FeatureGroup> groups);

// Adds a sentence for the first few of those. `what` is "label", or the like.
void report_giveaways(std::vector<std::string> names, std::string_view what, std::vector<std::string>& leaks);

// Places below `count` for a sample of examples this wide, in an order that has nothing to do with the
// data's.
std::vector<std::size_t> shuffled_places(std::size_t count, std::size_t width);

}  // namespace gnntrain
