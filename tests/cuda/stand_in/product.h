// The arithmetic of cublasLtMatmul.
#pragma once

#include <cstddef>

namespace gnntrain::stand_in {

// Element (i, l) is data[i * outer_stride + l * inner_stride], where the product sums over l.
struct Factor {
  const void* data = nullptr;
  std::size_t outer_stride = 0;
  std::size_t inner_stride = 0;
  bool is_bf16 = false;
};

// TF32 keeps 10 bits of the factors' mantissas.
enum class Inputs { whole, rounded, truncated, bf16 };

// c[i + j * ldc] = alpha * sum over l of a(i, l) * b(j, l) + beta * c[i + j * ldc]
struct Product {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  float alpha = 1;
  float beta = 0;  // If zero, c is not read.
  Factor a;
  Factor b;
  void* c = nullptr;
  std::size_t ldc = 0;
  bool c_is_bf16 = false;
  Inputs inputs = Inputs::whole;
};

void multiply(const Product& product);

}  // namespace gnntrain::stand_in
