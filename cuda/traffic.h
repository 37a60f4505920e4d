// The bytes that a launch moves through the device's memory, counted from its operands' shapes. An operand
// counts once, and a gathered row once for each entry that names it: a cache is taken to save nothing.
#pragma once

#include <cstddef>

#include "compute/ops.h"

namespace gnntrain::cuda {

struct Traffic {
  const char* kernel = "";  // Launches are listed under this name.
  std::size_t read = 0;
  std::size_t written = 0;
};

// Of floats, or of 32-bit indices.
constexpr std::size_t words(std::size_t count) { return 4 * count; }
// Of an optional operand.
template <class T>
constexpr std::size_t words_at(DevicePtr<T> operand, std::size_t count) {
  return operand ? words(count) : 0;
}

constexpr std::size_t bytes_of(ConstMixed matrix) { return matrix.rows * matrix.row_bytes(); }
constexpr std::size_t offset_bytes(const SparseRows& sparse) { return words(sparse.rows + 1); }
constexpr std::size_t bytes_of(const SparseRows& sparse) {
  return offset_bytes(sparse) + words(2 * sparse.entries);
}

constexpr std::size_t gate_bytes(ConstMixed matrix) {
  return matrix.rows * bit_words(matrix.cols) * sizeof(BitWord);
}

// What an epilogue saved for this gradient.
inline std::size_t saved_bytes(const GatedGradient& gradient) {
  return words_at(gradient.slope, gradient.values.size()) + (gradient.gate ? gate_bytes(gradient.values) : 0);
}

// For a kernel that reads `read` bytes, and writes `output` through an epilogue.
inline Traffic ending_in(const char* kernel, std::size_t read, const Epilogue& epilogue, ConstMixed output) {
  return {
      kernel,
      read + words_at(epilogue.bias, output.cols) + bytes_of(epilogue.addend) +
          (epilogue.dropout.active() ? words(output.rows) : 0),
      bytes_of(output) + words_at(epilogue.slope, output.size()) + (epilogue.gate ? gate_bytes(output) : 0)};
}

}  // namespace gnntrain::cuda
