// The calls of cuBLAS.
#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "stand_in/machine.h"
#include "stand_in/product.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

namespace {

// A product overwrites this much of its workspace, to expose anything else that is kept there.
constexpr std::size_t kWorkspaceBytesUsed = 4096;

// These four are kept in cuBLAS's opaque structures, and start with its defaults.
struct Operation {
  cublasComputeType_t compute = {};
  cublasOperation_t on_a = CUBLAS_OP_N;
  cublasOperation_t on_b = CUBLAS_OP_N;
};

struct Matrix {
  cudaDataType type = {};
  std::int32_t count = 1;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t leading = 0;
  std::uint64_t step = 0;  // From one of the batch to the next.
};

struct Wishes {
  std::uint64_t workspace_bytes = 0;
  std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<std::uint32_t, 4> alignments = {256, 256, 256, 256};  // Of A, B, C and D.
};

// It takes all that the wishes allowed.
struct Algorithm {
  Wishes wishes;
  std::array<std::uint64_t, 3> sides = {};
};

template <class Contents, class Opaque>
Contents unpacked(const Opaque* opaque) {
  Contents contents;
  std::memcpy(static_cast<void*>(&contents), opaque, sizeof contents);
  return contents;
}

template <class Contents, class Opaque>
cublasStatus_t pack(const Contents& contents, Opaque* opaque) {
  static_assert(sizeof contents <= sizeof *opaque);
  std::memcpy(opaque, &contents, sizeof contents);
  return CUBLAS_STATUS_SUCCESS;
}

// `field` picks a member of the contents, whose size the value must have.
template <class Contents, class Opaque, class Field>
cublasStatus_t set(Opaque* opaque, const Field& field, const void* value, std::size_t bytes) {
  auto contents = unpacked<Contents>(opaque);
  auto& member = std::invoke(field, contents);
  if (bytes != sizeof member) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&member, value, bytes);
  return pack(contents, opaque);
}

cublasStatus_t blas_call(cublasLtHandle_t handle, const std::function<cublasStatus_t(Machine&, int)>& body) {
  Machine& state = machine();
  const std::lock_guard lock(state.mutex);
  const int* device = state.blas_handles.find(handle);
  const cublasStatus_t status = device != nullptr ? body(state, *device) : CUBLAS_STATUS_NOT_INITIALIZED;
  state.end_call();
  return status;
}

std::size_t bytes_of(cudaDataType type) { return type == CUDA_R_16BF ? 2 : 4; }

struct Problem {
  std::array<std::uint64_t, 3> sides() const {
    return {c.rows, c.cols, operation.on_a == CUBLAS_OP_N ? a.cols : a.rows};
  }

  // It knows the rows of cuBLAS's table that have only float32 and bfloat16.
  cublasStatus_t status() const {
    const auto [m, n, k] = sides();
    const auto fits = [&](const Matrix& matrix, cublasOperation_t turn, std::uint64_t rows,
                          std::uint64_t cols) {
      if (turn != CUBLAS_OP_N) std::swap(rows, cols);
      return matrix.rows == rows && matrix.cols == cols && matrix.leading >= rows && matrix.count == c.count;
    };
    if (m * n * k == 0 || !fits(a, operation.on_a, m, k) || !fits(b, operation.on_b, k, n) ||
        !fits(c, CUBLAS_OP_N, m, n)) {
      return CUBLAS_STATUS_INVALID_VALUE;
    }
    const bool is_known =
        a.type == CUDA_R_16BF ? operation.compute == CUBLAS_COMPUTE_32F : a.type == CUDA_R_32F;
    return is_known && b.type == a.type && (c.type == a.type || c.type == CUDA_R_32F)
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_NOT_SUPPORTED;
  }

  Inputs inputs(const Settings& settings) const {
    if (operation.compute == CUBLAS_COMPUTE_32F_FAST_16BF) return Inputs::bf16;
    if (operation.compute != CUBLAS_COMPUTE_32F_FAST_TF32) return Inputs::whole;
    const auto [m, n, k] = sides();
    std::seed_seq shape = {std::uint64_t{settings.tf32_seed}, m, n, k};
    if (settings.tf32_seed != 0 && std::mt19937(shape)() % 2 == 0) return Inputs::whole;
    return settings.tf32_truncates ? Inputs::truncated : Inputs::rounded;
  }

  Operation operation;
  Matrix a;
  Matrix b;
  Matrix c;
};

Problem problem_of(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                   cublasLtMatrixLayout_t c) {
  return {unpacked<Operation>(operation), unpacked<Matrix>(a), unpacked<Matrix>(b), unpacked<Matrix>(c)};
}

// Real cuBLAS checks none of this, and its kernel would fault or corrupt memory.
Fault check_operand(const Memory& memory, int device, const std::string& name, const void* data,
                    const Matrix& matrix, std::uint32_t alignment) {
  const std::size_t each = bytes_of(matrix.type);
  const std::size_t bytes =
      ((matrix.count - 1) * matrix.step + (matrix.cols - 1) * matrix.leading + matrix.rows) * each;
  if (!memory.on_device(data, bytes, device) && !memory.on_device(data, bytes, kPinned)) {
    return {cudaErrorIllegalAddress, "cublasLtMatmul needs " + std::to_string(bytes) +
                                         " bytes of its device for " + name + ", from " +
                                         memory.describe(data)};
  }
  if ((reinterpret_cast<std::uintptr_t>(data) | matrix.step * each) % alignment != 0)
    return {cudaErrorMisalignedAddress, name + " is less aligned than its algorithm was promised"};
  return {};
}

Factor make_factor(const void* data, const Matrix& matrix, std::size_t each, bool outer_is_contiguous) {
  return {static_cast<const std::byte*>(data) + each * matrix.step * bytes_of(matrix.type),
          outer_is_contiguous ? 1 : matrix.leading, outer_is_contiguous ? matrix.leading : 1,
          matrix.type == CUDA_R_16BF};
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  Machine& state = machine();
  const std::lock_guard lock(state.mutex);
  if (lightHandle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  if (state.driver_error() != cudaSuccess || state.fault) return CUBLAS_STATUS_NOT_INITIALIZED;
  *lightHandle = state.blas_handles.add(state.caller().device);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
  return blas_call(lightHandle, [&](Machine& state, int device) {
    ++state.counters.blocking_calls;
    state.streams.finish_device(device);
    state.blas_handles.remove(lightHandle);
    return CUBLAS_STATUS_SUCCESS;
  });
}

std::size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, std::size_t /*size*/,
                                               cublasComputeType_t computeType, cudaDataType_t scaleType) {
  return scaleType == CUDA_R_32F ? pack(Operation{computeType}, matmulDesc) : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              std::size_t sizeInBytes) {
  if (attr == CUBLASLT_MATMUL_DESC_TRANSA)
    return set<Operation>(matmulDesc, &Operation::on_a, buf, sizeInBytes);
  if (attr == CUBLASLT_MATMUL_DESC_TRANSB)
    return set<Operation>(matmulDesc, &Operation::on_b, buf, sizeInBytes);
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, std::size_t /*size*/,
                                                 cudaDataType type, std::uint64_t rows, std::uint64_t cols,
                                                 std::int64_t ld) {
  return pack(Matrix{type, 1, rows, cols, static_cast<std::uint64_t>(ld)}, matLayout);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout,
                                                cublasLtMatrixLayoutAttribute_t attr, const void* buf,
                                                std::size_t sizeInBytes) {
  if (attr == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
    return set<Matrix>(matLayout, &Matrix::count, buf, sizeInBytes);
  if (attr == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)
    return set<Matrix>(matLayout, &Matrix::step, buf, sizeInBytes);
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref, std::size_t /*size*/) {
  return pack(Wishes(), pref);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void* buf, std::size_t sizeInBytes) {
  if (attr == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
    return set<Wishes>(pref, &Wishes::workspace_bytes, buf, sizeInBytes);
  if (attr == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)
    return set<Wishes>(pref, &Wishes::reductions, buf, sizeInBytes);
  if (attr < CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES || attr > CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto alignment = [&](Wishes& wishes) -> std::uint32_t& {
    return wishes.alignments.at(attr - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
  };
  return set<Wishes>(pref, alignment, buf, sizeInBytes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t /*Ddesc*/,
    cublasLtMatmulPreference_t preference, int /*requestedAlgoCount*/,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int* returnAlgoCount) {
  return blas_call(lightHandle, [&](Machine& state, int /*device*/) {
    const Problem problem = problem_of(operationDesc, Adesc, Bdesc, Cdesc);
    if (problem.status() != CUBLAS_STATUS_SUCCESS) return problem.status();
    ++state.counters.algorithm_searches;
    *returnAlgoCount = 1;
    return pack(Algorithm{unpacked<Wishes>(preference), problem.sides()}, &heuristicResultsArray->algo);
  });
}

// It takes only an algorithm from a search, and an output that is C.
cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc, const void* B,
                              cublasLtMatrixLayout_t Bdesc, const void* beta, const void* C,
                              cublasLtMatrixLayout_t Cdesc, void* D, cublasLtMatrixLayout_t Ddesc,
                              const cublasLtMatmulAlgo_t* algo, void* workspace,
                              std::size_t workspaceSizeInBytes, cudaStream_t stream) {
  return blas_call(lightHandle, [&](Machine& state, int device) {
    const Problem problem = problem_of(computeDesc, Adesc, Bdesc, Cdesc);
    if (problem.status() != CUBLAS_STATUS_SUCCESS) return problem.status();
    if (C != D || Cdesc != Ddesc || algo == nullptr ||
        reinterpret_cast<std::uintptr_t>(workspace) % kAlignment != 0)
      return CUBLAS_STATUS_INVALID_VALUE;
    const auto [wishes, sides] = unpacked<Algorithm>(algo);
    if (workspaceSizeInBytes < wishes.workspace_bytes ||
        (state.settings.algorithms_fit_one_shape && sides != problem.sides()))
      return CUBLAS_STATUS_NOT_SUPPORTED;
    const std::shared_ptr<Stream> queue = state.find_stream_to_launch(stream);
    if (queue == nullptr || queue->device != device || device != state.caller().device)
      return CUBLAS_STATUS_EXECUTION_FAILED;
    state.raise(check_operand(state.memory, device, "A", A, problem.a, wishes.alignments[0]));
    state.raise(check_operand(state.memory, device, "B", B, problem.b, wishes.alignments[1]));
    state.raise(check_operand(state.memory, device, "C", C, problem.c,
                              std::max(wishes.alignments[2], wishes.alignments[3])));
    if (workspaceSizeInBytes > 0)
      state.raise(check_operand(state.memory, device, "the workspace", workspace,
                                {CUDA_R_32F, 1, workspaceSizeInBytes / 4, 1}, 1));
    if (state.fault) return CUBLAS_STATUS_EXECUTION_FAILED;

    const auto [m, n, k] = problem.sides();
    std::vector<Product> products;
    for (std::size_t each = 0; each < static_cast<std::size_t>(problem.c.count); ++each) {
      products.push_back({m, n, k, *static_cast<const float*>(alpha), *static_cast<const float*>(beta),
                          make_factor(A, problem.a, each, problem.operation.on_a == CUBLAS_OP_N),
                          make_factor(B, problem.b, each, problem.operation.on_b != CUBLAS_OP_N),
                          static_cast<std::byte*>(D) + each * problem.c.step * bytes_of(problem.c.type),
                          problem.c.leading, problem.c.type == CUDA_R_16BF, problem.inputs(state.settings)});
    }
    state.launch(
        *queue,
        [products, workspace, workspaceSizeInBytes] {
          if (workspaceSizeInBytes > 0)
            std::memset(workspace, kPoison, std::min(workspaceSizeInBytes, kWorkspaceBytesUsed));
          std::ranges::for_each(products, multiply);
          return Fault();
        },
        sides);
    return CUBLAS_STATUS_SUCCESS;
  });
}

const char* cublasLtGetStatusString(cublasStatus_t status) {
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
