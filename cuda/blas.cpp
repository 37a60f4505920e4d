#include "blas.h"

#include <cublas_v2.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "check.h"

namespace gnntrain::cuda {
namespace {

// NVIDIA's advice for Hopper. With a workspace of its own, cuBLAS allocates nothing and repeats its bits.
constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20;

void check_blas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw_out_of_memory(0);
  throw TrainingError(fmt::format("the GPU failed in {}: {}", call, cublasGetStatusString(status)),
                      "run `gnntrain doctor` to check the GPU; runtime.device=cpu trains without it");
}

int side(std::size_t length) {
  if (length > INT_MAX) {
    throw ResourceError(
        fmt::format("a matrix has a side of {}, and cuBLAS takes at most {}", length, INT_MAX),
        "lower train.batch_size or sampler.fanout");
  }
  return static_cast<int>(length);
}

int stride(ConstMixed matrix) { return std::max(side(matrix.cols), 1); }
cudaDataType type_of(ConstMixed matrix) { return matrix.is_bf16 ? CUDA_R_16BF : CUDA_R_32F; }
cublasOperation_t operation(const Factor& factor) { return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

}  // namespace

void Blas::Destroy::operator()(cublasContext* handle) const noexcept { cublasDestroy(handle); }

Blas::Blas(Queue& queue, Precision precision) : queue_(queue), workspace_(allocate_device(kWorkspaceBytes)) {
  cublasHandle_t handle = nullptr;
  check_blas(cublasCreate(&handle), "cublasCreate");
  handle_.reset(handle);
  // Setting the stream forgets the workspace, so it comes first.
  check_blas(cublasSetStream(handle, queue.stream.handle()), "cublasSetStream");
  check_blas(cublasSetWorkspace(handle, workspace_.get(), kWorkspaceBytes), "cublasSetWorkspace");
  const int math = precision == Precision::fp32 ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH;
  // The flag keeps partial sums in float32 where the output is bfloat16.
  check_blas(cublasSetMathMode(
                 handle, static_cast<cublasMath_t>(math | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)),
             "cublasSetMathMode");
}

Blas::~Blas() { queue_.stream.drain_quietly(); }

std::string Blas::version() const {
  int number = 0;
  check_blas(cublasGetVersion(handle_.get(), &number), "cublasGetVersion");
  return fmt::format("{}.{}.{}", number / 10'000, number / 100 % 100, number % 100);
}

// cuBLAS reads by columns, so it sees each matrix transposed: it is asked for output' = right' * left'.
void Blas::multiply(Factor left, Factor right, Result result, MixedMatrix output, std::size_t heads,
                    bool bf16) {
  const Traffic traffic = {
      "matrix product",
      bytes_of(left.stored) + bytes_of(right.stored) + (result == Result::adds ? bytes_of(output) : 0),
      bytes_of(output)};
  const int left_stride = stride(left.stored);
  const int right_stride = stride(right.stored);
  const int output_stride = stride(output);
  left.stored.cols /= heads;
  right.stored.cols /= heads;
  output.cols /= heads;
  require(left.rows() == output.rows && left.cols() == right.rows() && right.cols() == output.cols,
          "the shapes of a matrix product do not fit");
  if (output.size() == 0) return;
  const float alpha = 1;
  const float beta = result == Result::adds ? 1 : 0;
  const cublasComputeType_t compute =
      bf16 && !left.stored.is_bf16 ? CUBLAS_COMPUTE_32F_FAST_16BF : CUBLAS_COMPUTE_32F;
  queue_.issue(traffic, [&] {
    if (heads == 1) {
      check_blas(
          cublasGemmEx(handle_.get(), operation(right), operation(left), side(output.cols), side(output.rows),
                       side(left.cols()), &alpha, right.stored.data.address(), type_of(right.stored),
                       right_stride, left.stored.data.address(), type_of(left.stored), left_stride, &beta,
                       output.data.address(), type_of(output), output_stride, compute, CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
    } else {
      check_blas(cublasGemmStridedBatchedEx(
                     handle_.get(), operation(right), operation(left), side(output.cols), side(output.rows),
                     side(left.cols()), &alpha, right.stored.data.address(), type_of(right.stored),
                     right_stride, side(right.stored.cols), left.stored.data.address(), type_of(left.stored),
                     left_stride, side(left.stored.cols), &beta, output.data.address(), type_of(output),
                     output_stride, side(output.cols), side(heads), compute, CUBLAS_GEMM_DEFAULT),
                 "cublasGemmStridedBatchedEx");
    }
  });
}

}  // namespace gnntrain::cuda
