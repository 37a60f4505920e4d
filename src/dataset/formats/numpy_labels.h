// Class labels and splits from NumPy arrays. Every fault is a DataError; rows count from 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/array.h"
#include "dataset/dataset.h"
#include "io/npy.h"

namespace gnntrain {

struct ClassLabels {
  Array<std::int32_t> labels;        // An index into `classes`, or kUnlabelled.
  std::vector<std::string> classes;  // The values that occur, ascending, as text.
  Targets targets;                   // As in a Dataset.
};

// Whole numbers of any type, as a list, a column or a row. NaN or a negative number means unlabelled.
ClassLabels read_class_labels(const NpyArray& array);

// The same for values from the file `name`, each of which is whole or NaN.
ClassLabels class_labels(std::span<const double> values, const std::string& name);

// How many splits a side has: PyG keeps several as the columns of a mask.
std::size_t count_masks(const NpyArray& side, std::size_t nodes);

// Each side is a list of node numbers, or a mask with an entry for each node. Nodes without a label
// are dropped with a warning. No node may be on two sides, and `train` may not end up empty.
SplitIds read_split(const NpyArray& train, const std::optional<NpyArray>& val,
                    const std::optional<NpyArray>& test, std::span<const std::int32_t> labels,
                    std::size_t index = 0);

}  // namespace gnntrain
