// Matrix products through cuBLAS, for matrices that are stored row after row.
#pragma once

#include <memory>
#include <string>

#include "compute/cuda_module.h"
#include "compute/device.h"
#include "queue.h"

namespace gnntrain::cuda {

struct Factor {
  ConstMixed stored;
  bool transposed = false;

  std::size_t rows() const { return transposed ? stored.cols : stored.rows; }
  std::size_t cols() const { return transposed ? stored.rows : stored.cols; }
};

class Blas {
 public:
  enum class Result { replaces, adds };

  // `has_short_floats` says whether the GPU multiplies in TF32 and bfloat16.
  Blas(Queue& queue, Precision precision, bool has_short_floats);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  // Of the library that the host has supplied.
  static std::string version();

  // left * right replaces the output, or is added to it. With several heads, the columns of all three as
  // they are stored are cut into that many parts, and each head has a product of its own. With `bf16` the
  // factors may be rounded. They have one type, which is bfloat16 if the output's is.
  void multiply(Factor left, Factor right, Result result, MixedMatrix output, std::size_t heads = 1,
                bool bf16 = false);

 private:
  class Library;

  Queue& queue_;
  Precision precision_;
  bool has_short_floats_;
  std::unique_ptr<Library> library_;
};

}  // namespace gnntrain::cuda
