// Matrices on a device, and their products by the ops of a linear layer.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/device_array.h"

namespace gnntrain {

// The back end must outlive it.
class OwnedMatrix {
 public:
  // All zeros.
  OwnedMatrix(Backend& backend, std::size_t rows, std::size_t cols);
  OwnedMatrix(Backend& backend, std::span<const float> values, std::size_t cols);

  DeviceMatrix view() const { return {values_.data(), values_.size() / cols_, cols_}; }
  std::vector<float> download() const { return values_.download(); }

 private:
  DeviceArray<float> values_;
  std::size_t cols_;
};

// output = left * right
void multiply(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output);
// output = transpose(left) * right
void multiply_transposed(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output);

}  // namespace gnntrain
