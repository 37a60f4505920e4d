// The calls of cuBLAS.
#include <cublas_v2.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "stand_in/machine.h"
#include "stand_in/product.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

namespace {

// A product overwrites this much of its workspace, to expose anything else that is kept there.
constexpr std::size_t kWorkspaceBytesUsed = 4096;

cublasStatus_t blas_call(cublasHandle_t handle, const std::function<cublasStatus_t(Machine&, Blas&)>& body) {
  Machine& state = machine();
  const std::lock_guard lock(state.mutex);
  Blas* blas = state.blas_handles.find(handle);
  const cublasStatus_t status = blas != nullptr ? body(state, *blas) : CUBLAS_STATUS_NOT_INITIALIZED;
  state.end_call();
  return status;
}

bool is_operation(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C;
}

Factor make_factor(const void* data, cudaDataType type, int leading, bool outer_is_contiguous) {
  const auto stride = static_cast<std::size_t>(leading);
  return {data, outer_is_contiguous ? 1 : stride, outer_is_contiguous ? stride : 1, type == CUDA_R_16BF};
}

long long bytes_of(cudaDataType type) { return type == CUDA_R_16BF ? 2 : 4; }

// The rows of cuBLAS's table that have only float32 and bfloat16.
bool is_supported(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute) {
  if (a == CUDA_R_16BF) return b == a && (c == a || c == CUDA_R_32F) && compute == CUBLAS_COMPUTE_32F;
  return a == CUDA_R_32F && b == a && c == a &&
         (compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_FAST_16BF);
}

Inputs choose_inputs(const Settings& settings, int m, int n, int k) {
  std::seed_seq shape = {static_cast<int>(settings.tf32_seed), m, n, k};
  if (settings.tf32_seed != 0 && std::mt19937(shape)() % 2 == 0) return Inputs::whole;
  return settings.tf32_truncates ? Inputs::truncated : Inputs::rounded;
}

// Real cuBLAS checks none of this, and its kernel would fault or corrupt memory.
Fault check_operands(const Memory& memory, const Blas& blas, const Product& product) {
  Fault fault;
  const auto check = [&](const std::string& name, const void* data, std::size_t bytes) {
    if (bytes == 0 || memory.on_device(data, bytes, blas.device) || memory.on_device(data, bytes, kPinned))
      return;
    fault = {cudaErrorIllegalAddress, "cublasGemmEx needs " + std::to_string(bytes) +
                                          " bytes of its device for " + name + ", from " +
                                          memory.describe(data)};
  };
  const auto extent = [](const Factor& factor, std::size_t outer, std::size_t inner) -> std::size_t {
    if (inner == 0) return 0;
    return ((outer - 1) * factor.outer_stride + (inner - 1) * factor.inner_stride + 1) *
           (factor.is_bf16 ? 2 : 4);
  };
  check("A", product.a.data, extent(product.a, product.m, product.k));
  check("B", product.b.data, extent(product.b, product.n, product.k));
  check("C", product.c, extent({product.c, 1, product.ldc, product.c_is_bf16}, product.m, product.n));
  check("the workspace", blas.workspace.begin, blas.workspace.bytes);
  return fault;
}

cublasStatus_t enqueue_product(Machine& state, const Blas& blas, const Product& product) {
  const std::shared_ptr<Stream> queue = state.find_stream(blas.stream);
  if (queue == nullptr || queue->device != blas.device || blas.device != state.caller().device) {
    return CUBLAS_STATUS_EXECUTION_FAILED;
  }
  state.raise(check_operands(state.memory, blas, product));
  if (state.fault) return CUBLAS_STATUS_EXECUTION_FAILED;
  state.launch(*queue, [product, workspace = blas.workspace] {
    if (workspace.bytes > 0)
      std::memset(workspace.begin, kPoison, std::min(workspace.bytes, kWorkspaceBytesUsed));
    multiply(product);
    return Fault();
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  Machine& state = machine();
  const std::lock_guard lock(state.mutex);
  if (handle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  if (state.driver_error() != cudaSuccess || state.fault) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = state.blas_handles.add({.device = state.caller().device});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return blas_call(handle, [&](Machine& state, Blas& blas) {
    ++state.counters.blocking_calls;
    state.streams.finish_device(blas.device);
    state.blas_handles.remove(handle);
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t handle, int* version) {
  return blas_call(handle, [&](Machine& /*state*/, Blas& /*blas*/) {
    *version = CUBLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  return blas_call(handle, [&](Machine& /*state*/, Blas& blas) {
    blas.stream = streamId;
    blas.workspace = {};
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t workspaceSizeInBytes) {
  return blas_call(handle, [&](Machine& /*state*/, Blas& blas) {
    if (reinterpret_cast<std::uintptr_t>(workspace) % kAlignment != 0) return CUBLAS_STATUS_INVALID_VALUE;
    blas.workspace = {static_cast<std::byte*>(workspace), workspaceSizeInBytes};
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return blas_call(handle, [&](Machine& /*state*/, Blas& blas) {
    const int base = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    if (base != CUBLAS_DEFAULT_MATH && base != CUBLAS_PEDANTIC_MATH && base != CUBLAS_TF32_TENSOR_OP_MATH) {
      return CUBLAS_STATUS_INVALID_VALUE;
    }
    blas.tf32 = base == CUBLAS_TF32_TENSOR_OP_MATH;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                            int n, int k, const void* alpha, const void* A, cudaDataType Atype, int lda,
                            const void* B, cudaDataType Btype, int ldb, const void* beta, void* C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t /*algo*/) {
  return blas_call(handle, [&](Machine& state, Blas& blas) {
    const bool plain_a = transa == CUBLAS_OP_N;
    const bool plain_b = transb == CUBLAS_OP_N;
    if (!is_operation(transa) || !is_operation(transb) || m < 0 || n < 0 || k < 0 ||
        lda < std::max(1, plain_a ? m : k) || ldb < std::max(1, plain_b ? k : n) || ldc < std::max(1, m) ||
        alpha == nullptr || beta == nullptr) {
      return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (!is_supported(Atype, Btype, Ctype, computeType)) return CUBLAS_STATUS_NOT_SUPPORTED;
    if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
    const float scale = *static_cast<const float*>(alpha);
    const Inputs inputs = computeType == CUBLAS_COMPUTE_32F_FAST_16BF ? Inputs::bf16
                          : blas.tf32                                 ? choose_inputs(state.settings, m, n, k)
                                                                      : Inputs::whole;
    return enqueue_product(state, blas,
                           {.m = static_cast<std::size_t>(m),
                            .n = static_cast<std::size_t>(n),
                            .k = scale == 0 ? 0 : static_cast<std::size_t>(k),
                            .alpha = scale,
                            .beta = *static_cast<const float*>(beta),
                            .a = make_factor(A, Atype, lda, plain_a),
                            .b = make_factor(B, Btype, ldb, !plain_b),
                            .c = C,
                            .ldc = static_cast<std::size_t>(ldc),
                            .c_is_bf16 = Ctype == CUDA_R_16BF,
                            .inputs = inputs});
  });
}

// It counts as one launch, but takes the simulated time of one for each product.
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k, const void* alpha,
                                          const void* A, cudaDataType Atype, int lda, long long strideA,
                                          const void* B, cudaDataType Btype, int ldb, long long strideB,
                                          const void* beta, void* C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount, cublasComputeType_t computeType,
                                          cublasGemmAlgo_t algo) {
  cublasStatus_t status = batchCount < 0 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
  for (int each = 0; each < batchCount && status == CUBLAS_STATUS_SUCCESS; ++each) {
    status = cublasGemmEx(handle, transa, transb, m, n, k, alpha,
                          static_cast<const std::byte*>(A) + each * strideA * bytes_of(Atype), Atype, lda,
                          static_cast<const std::byte*>(B) + each * strideB * bytes_of(Btype), Btype, ldb,
                          beta, static_cast<std::byte*>(C) + each * strideC * bytes_of(Ctype), Ctype, ldc,
                          computeType, algo);
    const std::lock_guard lock(machine().mutex);
    if (each > 0 && m > 0 && n > 0 && status == CUBLAS_STATUS_SUCCESS) --machine().counters.launches;
  }
  return status;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "the library was not initialized";
    case CUBLAS_STATUS_ALLOC_FAILED:
      return "the resource allocation failed";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "an unsupported value or parameter was passed to the function";
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return "the function failed to launch on the GPU";
    default:
      return "an internal operation failed";
  }
}

}  // extern "C"
