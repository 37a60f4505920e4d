// Labels that are not one class for each node.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/array.h"

namespace gnntrain {

enum class LabelKind { one_class, flags, number };

inline constexpr std::uint8_t kNoFlag = 2;

// How a number in the data becomes what the model learns to put out, and back.
struct TargetScale {
  bool log = false;
  double mean = 0;
  double deviation = 1;
  bool stops_at_zero = false;

  double transformed(double number) const { return log ? std::log(number) : number; }
  float output_for(double number) const {
    return static_cast<float>((transformed(number) - mean) / deviation);
  }
  double number_for(float output) const {
    const double value = output * deviation + mean;
    if (log) return std::exp(value);
    return stops_at_zero && value < 0 ? 0 : value;
  }
};

// Each labelled node has a row in the array of its kind. Only `scale` depends on the split.
struct Targets {
  LabelKind kind = LabelKind::one_class;
  SharedArray<std::uint8_t> flags;  // A 0, a 1 or kNoFlag for each label.
  SharedArray<double> numbers;      // As the data have them.
  TargetScale scale;

  // Sets `row` to what the model should put out for `node`; a label that is missing is -1.
  void write(std::size_t node, std::span<float> row) const {
    if (kind == LabelKind::number) {
      row[0] = scale.output_for(numbers[node]);
    } else {
      std::ranges::transform(
          flags.subspan(node * row.size(), row.size()), row.begin(),
          [](std::uint8_t flag) { return flag == kNoFlag ? -1.0F : static_cast<float>(flag); });
    }
  }
};

}  // namespace gnntrain
