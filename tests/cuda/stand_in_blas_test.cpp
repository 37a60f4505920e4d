#include <cmath>
#include <set>

#include "stand_in_rig.h"

namespace gnntrain::stand_in {
namespace {

cublasStatus_t multiply_floats(cublasHandle_t handle, cublasOperation_t turn_a, cublasOperation_t turn_b,
                               int m, int n, int k, const float* alpha, const float* a, int lda,
                               const float* b, int ldb, const float* beta, float* c, int ldc) {
  return cublasGemmEx(handle, turn_a, turn_b, m, n, k, alpha, a, CUDA_R_32F, lda, b, CUDA_R_32F, ldb, beta, c,
                      CUDA_R_32F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

TEST_CASE("stand-in: a product matches its definition, and with a swapped transpose does not") {
  constexpr int kM = 13, kN = 6, kK = 300, kLeading = 301;
  Floats a(std::size_t{kLeading} * kK);
  Floats b(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(i % 11);
    b[i] = static_cast<float>(i % 13) - 6;
  }
  for (const int transposes : {0, 1, 2, 3}) {
    const bool turn_a = (transposes & 1) != 0;
    const bool turn_b = (transposes & 2) != 0;
    Floats expected(std::size_t{kM} * kN, 3);
    for (int i = 0; i < kM * kN; ++i) {
      for (int l = 0, row = i % kM, column = i / kM; l < kK; ++l) {
        expected[i] += 2 * a[turn_a ? l + row * kLeading : row + l * kLeading] *
                       b[turn_b ? column + l * kLeading : l + column * kLeading];
      }
    }
    for (const bool swapped : {false, true}) {
      Rig rig;
      float* c = rig.upload(Floats(expected.size(), 1));
      const float alpha = 2, beta = 3;
      ok(multiply_floats(rig.blas(), operation(turn_a != swapped), operation(turn_b), kM, kN, kK, &alpha,
                         rig.upload(a), kLeading, rig.upload(b), kLeading, &beta, c, kM));
      CHECK((download(c, expected.size()) == expected) == !swapped);
    }
  }
}

TEST_CASE("stand-in: TF32 may round or truncate, and with a seed only some shapes use it") {
  const float one = 1, zero = 0, fine = 1 + 0x3p-12F;
  const auto results_with = [&](const Settings& settings) {
    Rig rig(settings);
    ok(cublasSetMathMode(rig.blas(), CUBLAS_TF32_TENSOR_OP_MATH));
    std::set<float> results;
    for (int m = 1; m <= 12; ++m) {
      float* c = rig.device(m);
      ok(multiply_floats(rig.blas(), CUBLAS_OP_N, CUBLAS_OP_N, m, 1, 1, &one, rig.upload(Floats(m, fine)), m,
                         rig.upload({1}), 1, &zero, c, m));
      results.insert(download(c, 1)[0]);
    }
    return results;
  };
  CHECK(results_with({}) == std::set{1 + 0x1p-10F});
  CHECK(results_with({.tf32_truncates = true}) == std::set{one});
  CHECK(results_with({.tf32_seed = 1}) == std::set{fine, 1 + 0x1p-10F});
}

TEST_CASE("stand-in: a product follows the rules of cuBLAS") {
  Rig rig;
  const float one = 1, zero = 0, fine = 1 + 0x1p-12F;
  float* a = rig.upload({fine, 0});
  float* b = rig.upload({1, 1});
  float* c = rig.device(1);
  const auto product = [&](int k, int ldb) {
    return multiply_floats(rig.blas(), CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, k, &one, a, 1, b, ldb, &zero, c, 1);
  };
  ok(product(2, 2));
  CHECK(download(c, 1)[0] == fine);
  ok(cublasSetMathMode(rig.blas(), CUBLAS_TF32_TENSOR_OP_MATH));
  ok(product(2, 2));
  CHECK(download(c, 1)[0] == 1);

  float* workspace = rig.upload(Floats(64, 1));
  CHECK(cublasSetWorkspace(rig.blas(), workspace + 4, 16) == CUBLAS_STATUS_INVALID_VALUE);
  ok(cublasSetWorkspace(rig.blas(), workspace, 256));
  ok(cublasSetStream(rig.blas(), nullptr));
  ok(product(0, 1));
  CHECK(download(c, 1)[0] == 0);
  CHECK(download(workspace, 1)[0] == 1);
  ok(cublasSetWorkspace(rig.blas(), workspace, 256));
  ok(product(2, 2));
  CHECK(std::isnan(download(workspace, 1)[0]));

  CHECK(product(2, 1) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(product(3, 3) == CUBLAS_STATUS_EXECUTION_FAILED);
  CHECK(mentions(fault(), "needs 12 bytes"));
}

}  // namespace
}  // namespace gnntrain::stand_in
