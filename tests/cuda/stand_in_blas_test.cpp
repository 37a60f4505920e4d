#include <cmath>
#include <set>

#include "stand_in_rig.h"

namespace gnntrain::stand_in {
namespace {

// What a call may differ in, beside those of cublasSgemm.
struct Choices {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  float* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

// Its algorithm is for operands that start where an allocation does.
cublasStatus_t multiply_floats(cublasLtHandle_t handle, cublasOperation_t turn_a, cublasOperation_t turn_b,
                               int m, int n, int k, const float* alpha, const float* a, int lda,
                               const float* b, int ldb, const float* beta, float* c, int ldc,
                               const Choices& choices = {}) {
  cublasLtMatmulDescOpaque_t product = {};
  ok(cublasLtMatmulDescInit(&product, choices.compute, CUDA_R_32F));
  ok(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &turn_a, sizeof turn_a));
  ok(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSB, &turn_b, sizeof turn_b));
  const auto layout = [](cublasOperation_t turn, int rows, int cols, int leading) {
    if (turn == CUBLAS_OP_T) std::swap(rows, cols);
    cublasLtMatrixLayoutOpaque_t matrix = {};
    ok(cublasLtMatrixLayoutInit(&matrix, CUDA_R_32F, rows, cols, leading));
    return matrix;
  };
  auto of_a = layout(turn_a, m, k, lda), of_b = layout(turn_b, k, n, ldb),
       of_c = layout(CUBLAS_OP_N, m, n, ldc);
  cublasLtMatmulPreferenceOpaque_t wishes = {};
  ok(cublasLtMatmulPreferenceInit(&wishes));
  cublasLtMatmulHeuristicResult_t best = {};
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, &product, &of_a, &of_b, &of_c, &of_c, &wishes, 1, &best, &found);
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  return cublasLtMatmul(handle, &product, alpha, a, &of_a, b, &of_b, beta, c, &of_c, c, &of_c, &best.algo,
                        choices.workspace, choices.workspace_bytes, nullptr);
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
    std::set<float> results;
    for (int m = 1; m <= 12; ++m) {
      float* c = rig.device(m);
      ok(multiply_floats(rig.blas(), CUBLAS_OP_N, CUBLAS_OP_N, m, 1, 1, &one, rig.upload(Floats(m, fine)), m,
                         rig.upload({1}), 1, &zero, c, m, {CUBLAS_COMPUTE_32F_FAST_TF32}));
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
  const auto product = [&](int k, int ldb, const Choices& choices = {}) {
    return multiply_floats(rig.blas(), CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, k, &one, a, 1, b, ldb, &zero, c, 1,
                           choices);
  };
  ok(product(2, 2));
  CHECK(download(c, 1)[0] == fine);
  ok(product(2, 2, {CUBLAS_COMPUTE_32F_FAST_TF32}));
  CHECK(download(c, 1)[0] == 1);

  float* workspace = rig.upload(Floats(64, 1));
  CHECK(product(2, 2, {.workspace = workspace + 4, .workspace_bytes = 16}) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(download(workspace, 1)[0] == 1);
  ok(product(2, 2, {.workspace = workspace, .workspace_bytes = 256}));
  CHECK(std::isnan(download(workspace, 1)[0]));

  CHECK(product(0, 1) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(product(2, 1) == CUBLAS_STATUS_INVALID_VALUE);
  SUBCASE("an operand is too short") {
    CHECK(product(3, 3) == CUBLAS_STATUS_EXECUTION_FAILED);
    CHECK(mentions(fault(), "needs 12 bytes"));
  }
  SUBCASE("an operand is less aligned than the search was told") {
    ++a;
    CHECK(product(1, 1) == CUBLAS_STATUS_EXECUTION_FAILED);
    CHECK(mentions(fault(), "A is less aligned"));
  }
}

}  // namespace
}  // namespace gnntrain::stand_in
