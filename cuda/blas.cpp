#include "blas.h"

#include <cublasLt.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <compare>
#include <map>

#include "base/error.h"
#include "check.h"

namespace gnntrain::cuda {
namespace {

// NVIDIA's advice for Hopper. With a workspace of its own, cuBLAS allocates nothing and repeats its bits.
constexpr std::uint64_t kWorkspaceBytes = std::uint64_t{32} << 20;

void check_blas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw_out_of_memory(0);
  throw TrainingError(fmt::format("the GPU failed in {}: {}", call, cublasLtGetStatusString(status)),
                      "run `gnntrain doctor` to check the GPU; runtime.device=cpu trains without it");
}

// One head's part of a matrix.
struct Layout {
  Layout(ConstMixed matrix, std::size_t heads, bool is_transposed)
      : rows(matrix.rows),
        cols(matrix.cols / heads),
        stride(matrix.cols),
        is_bf16(matrix.is_bf16),
        transposed(is_transposed) {
    if (std::max(rows, stride) > INT_MAX) {
      throw ResourceError(fmt::format("a matrix has a side of {}, and cuBLAS takes at most {}",
                                      std::max(rows, stride), INT_MAX),
                          "lower train.batch_size or sampler.fanout");
    }
    constexpr std::size_t kWidestLoad = 16;
    const auto start = reinterpret_cast<std::uintptr_t>(matrix.data.address());
    alignment = 1U << std::countr_zero(start | head_bytes() | kWidestLoad);
  }

  std::size_t head_bytes() const { return cols * (is_bf16 ? 2 : 4); }
  auto operator<=>(const Layout&) const = default;

  std::size_t rows;
  std::size_t cols;
  std::size_t stride;
  bool is_bf16;
  bool transposed;
  std::uint32_t alignment = 0;  // Of each row of each head.
};

// All that the choice of an algorithm depends on.
struct Shape {
  // The shape that stands for all with about as many rows in their batch: four to each doubling. Its number
  // of them is odd, so that no algorithm is chosen for an even one.
  Shape typical() const {
    Shape shape = *this;
    shape.left.rows |= std::max(std::bit_floor(left.rows) / 4, std::size_t{1}) - 1;
    (left.transposed ? shape.right : shape.output).rows = shape.left.rows;
    return shape;
  }

  auto operator<=>(const Shape&) const = default;

  Layout left;
  Layout right;
  Layout output;
  std::int32_t heads;  // In one call.
  cublasComputeType_t compute;
};

// cuBLAS reads by columns, so it sees each matrix transposed: it is asked for output' = right' * left'.
struct Description {
  explicit Description(const Shape& shape) {
    check_blas(cublasLtMatmulDescInit(&product, shape.compute, CUDA_R_32F), "cublasLtMatmulDescInit");
    describe(shape.right, shape.heads, a);
    describe(shape.left, shape.heads, b);
    describe(shape.output, shape.heads, c);
    if (shape.right.transposed) transpose(CUBLASLT_MATMUL_DESC_TRANSA);
    if (shape.left.transposed) transpose(CUBLASLT_MATMUL_DESC_TRANSB);
  }

  void transpose(cublasLtMatmulDescAttributes_t factor) {
    const cublasOperation_t operation = CUBLAS_OP_T;
    check_blas(cublasLtMatmulDescSetAttribute(&product, factor, &operation, sizeof operation),
               "cublasLtMatmulDescSetAttribute");
  }

  static void describe(const Layout& layout, std::int32_t heads, cublasLtMatrixLayoutOpaque_t& matrix) {
    check_blas(cublasLtMatrixLayoutInit(&matrix, layout.is_bf16 ? CUDA_R_16BF : CUDA_R_32F, layout.cols,
                                        layout.rows, static_cast<std::int64_t>(layout.stride)),
               "cublasLtMatrixLayoutInit");
    const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
      check_blas(cublasLtMatrixLayoutSetAttribute(&matrix, attribute, &value, sizeof value),
                 "cublasLtMatrixLayoutSetAttribute");
    };
    if (heads == 1) return;
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, heads);
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, static_cast<std::int64_t>(layout.cols));
  }

  cublasLtMatmulDescOpaque_t product = {};
  cublasLtMatrixLayoutOpaque_t a = {};
  cublasLtMatrixLayoutOpaque_t b = {};
  cublasLtMatrixLayoutOpaque_t c = {};
};

}  // namespace

// No two batches have the same number of rows, and the search for an algorithm can take longer than a whole
// step. So it is made once for each typical shape. The choice still follows from the shape alone, and not
// from what came before, so a resumed run has the same bits.
class Blas::Library {
 public:
  Library() { check_blas(cublasLtCreate(&handle_), "cublasLtCreate"); }
  ~Library() { cublasLtDestroy(handle_); }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  void multiply(const Shape& shape, const void* left, const void* right, float beta, void* output,
                Stream& stream) {
    Description it(shape);
    const auto start = [&](const cublasLtMatmulAlgo_t& algorithm) {
      const float alpha = 1;
      return cublasLtMatmul(handle_, &it.product, &alpha, right, &it.a, left, &it.b, &beta, output, &it.c,
                            output, &it.c, &algorithm, workspace_.get(), kWorkspaceBytes,
                            stream.to_launch(algorithm.data));
    };
    const Shape typical = shape.typical();
    auto known = algorithms_.find(typical);
    if (known == algorithms_.end()) known = algorithms_.emplace(typical, search(typical)).first;
    const cublasStatus_t status = start(known->second);
    check_blas(status == CUBLAS_STATUS_NOT_SUPPORTED ? start(search(shape)) : status, "cublasLtMatmul");
  }

 private:
  cublasLtMatmulAlgo_t search(const Shape& shape) {
    cublasLtMatmulPreferenceOpaque_t wishes = {};
    check_blas(cublasLtMatmulPreferenceInit(&wishes), "cublasLtMatmulPreferenceInit");
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check_blas(cublasLtMatmulPreferenceSetAttribute(&wishes, attribute, &value, sizeof value),
                 "cublasLtMatmulPreferenceSetAttribute");
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
    // Partial sums stay in float32 where the output is bfloat16.
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, shape.right.alignment);
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, shape.left.alignment);
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, shape.output.alignment);
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, shape.output.alignment);
    Description it(shape);
    cublasLtMatmulHeuristicResult_t best = {};
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(handle_, &it.product, &it.a, &it.b, &it.c,
                                                                 &it.c, &wishes, 1, &best, &found);
    check_blas(status == CUBLAS_STATUS_SUCCESS && found == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : status,
               "cublasLtMatmulAlgoGetHeuristic");
    return best.algo;
  }

  DeviceBlock workspace_ = allocate_device(kWorkspaceBytes);
  cublasLtHandle_t handle_ = nullptr;
  std::map<Shape, cublasLtMatmulAlgo_t> algorithms_;
};

Blas::Blas(Queue& queue, Precision precision, bool has_short_floats)
    : queue_(queue),
      precision_(precision),
      has_short_floats_(has_short_floats),
      library_(std::make_unique<Library>()) {}

Blas::~Blas() { queue_.stream.drain_quietly(); }

std::string Blas::version() {
  const std::size_t number = cublasLtGetVersion();
  return fmt::format("{}.{}.{}", number / 10'000, number / 100 % 100, number % 100);
}

void Blas::multiply(Factor left, Factor right, Result result, MixedMatrix output, std::size_t heads,
                    bool bf16) {
  // cuBLAS shares a long sum among the multiprocessors only if it is the one product of its call.
  constexpr std::size_t kLongSumForEachHead = 1024;
  const bool one_by_one = left.transposed && left.stored.rows > kLongSumForEachHead * heads;
  const std::size_t calls = one_by_one ? heads : 1;
  const cublasComputeType_t compute = left.stored.is_bf16 || !has_short_floats_ ? CUBLAS_COMPUTE_32F
                                      : bf16                                    ? CUBLAS_COMPUTE_32F_FAST_16BF
                                      : precision_ == Precision::fp32           ? CUBLAS_COMPUTE_32F
                                                                      : CUBLAS_COMPUTE_32F_FAST_TF32;
  const Shape shape = {{left.stored, heads, left.transposed},
                       {right.stored, heads, right.transposed},
                       {output, heads, false},
                       static_cast<std::int32_t>(heads / calls),
                       compute};
  const std::size_t read =
      bytes_of(left.stored) + bytes_of(right.stored) + (result == Result::adds ? bytes_of(output) : 0);
  left.stored.cols /= heads;
  right.stored.cols /= heads;
  require(left.rows() == output.rows && left.cols() == right.rows() && right.cols() == shape.output.cols,
          "the shapes of a matrix product do not fit");
  if (output.size() == 0) return;
  if (left.cols() == 0) {
    if (result == Result::replaces) queue_.zero(output.data.address(), bytes_of(output));
    return;
  }
  for (std::size_t call = 0; call < calls; ++call) {
    queue_.issue({"matrix product", read / calls, bytes_of(output) / calls}, [&] {
      library_->multiply(shape, left.stored.data.address() + call * shape.left.head_bytes(),
                         right.stored.data.address() + call * shape.right.head_bytes(),
                         result == Result::adds ? 1 : 0,
                         output.data.address() + call * shape.output.head_bytes(), queue_.stream);
    });
  }
}

}  // namespace gnntrain::cuda
