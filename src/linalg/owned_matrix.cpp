#include "linalg/owned_matrix.h"

namespace gnntrain {

OwnedMatrix::OwnedMatrix(Backend& backend, std::size_t rows, std::size_t cols)
    : values_(backend), cols_(cols) {
  values_.reset_exactly(rows * cols);
  values_.reset_to_zeros(rows * cols);
}

OwnedMatrix::OwnedMatrix(Backend& backend, std::span<const float> values, std::size_t cols)
    : values_(backend), cols_(cols) {
  values_.upload(values);
}

void multiply(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output) {
  const LinearTerm term = {left, right};
  backend.run(Linear{{&term, 1}, {}, output});
}

// That is the gradient of a weight, which counts only for its shape.
void multiply_transposed(Backend& backend, ConstMatrix left, ConstMatrix right, DeviceMatrix output) {
  const LinearTerm term = {.input = left, .weight = output, .weight_gradient = output};
  backend.run(LinearBackward{{&term, 1}, {right}});
}

}  // namespace gnntrain
