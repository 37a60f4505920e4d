#include "linear.h"

#include <algorithm>

#include "kernels/kernels.h"

namespace gnntrain::cuda {
namespace {

using Result = Blas::Result;

MixedMatrix take_matrix(Scratch& scratch, std::size_t rows, std::size_t cols, bool is_bf16) {
  MixedMatrix matrix = {{}, rows, cols, is_bf16};
  matrix.data = DevicePtr(scratch.take<std::byte>(bytes_of(matrix)));
  return matrix;
}

// The products of one op.
struct Products {
  ConstMixed rounded(ConstMixed matrix, Scratch& scratch) const {
    if (matrix.is_bf16) return matrix;
    const MixedMatrix copy = take_matrix(scratch, matrix.rows, matrix.cols, true);
    finish_matrix(matrix, {}, copy, queue);
    return copy;
  }

  // left * right is added to the output's first `rows_to_add` rows, and replaces the rest.
  void multiply(Factor left, Factor right, std::size_t rows_to_add, MixedMatrix output,
                std::size_t heads) const {
    if (left.stored.is_bf16 || right.stored.is_bf16 || output.is_bf16) {
      left.stored = rounded(left.stored, queue.rounded_left);
      right.stored = rounded(right.stored, queue.rounded_right);
    }
    if (rows_to_add == 0) return blas.multiply(left, right, Result::replaces, output, heads, bf16);
    const std::size_t rest = output.rows - rows_to_add;
    blas.multiply({left.stored.slice(0, rows_to_add)}, right, Result::adds, output.slice(0, rows_to_add),
                  heads, bf16);
    blas.multiply({left.stored.slice(rows_to_add, rest)}, right, Result::replaces,
                  output.slice(rows_to_add, rest), heads, bf16);
  }

  Queue& queue;
  Blas& blas;
  bool bf16;
};

}  // namespace

void run(const Linear& op, Queue& queue, Blas& blas) {
  const Products products = {queue, blas, op.bf16};
  // The products land in the output, so an addend that is already there is theirs to add.
  Epilogue epilogue = op.epilogue;
  std::size_t rows_to_add = epilogue.take_addend_in(op.output);
  for (const LinearTerm& term : op.terms) {
    products.multiply({term.input}, {term.weight}, rows_to_add, op.output, term.heads);
    rows_to_add = op.output.rows;
  }
  if (!epilogue.changes_nothing()) finish_matrix(op.output, epilogue, op.output, queue);
}

void run(const LinearBackward& op, Queue& queue, Blas& blas) {
  const Products products = {queue, blas, op.bf16};
  const bool rounds =
      std::ranges::any_of(op.terms, [](const LinearTerm& term) { return term.input.is_bf16; });
  ConstMixed gradient = op.gradient.values;
  MixedMatrix gated;
  if (op.has_edges() || rounds || op.gradient.gate || op.gradient.slope || op.gradient.scale != 1)
    gradient = gated = take_matrix(queue.gated_gradient, op.rows(), gradient.cols, rounds);
  if (op.has_edges()) {
    gate_edge_gradient(op, gated, queue);
  } else if (gated.rows > 0 || op.bias_gradient) {
    gate_gradient(op.gradient, gated, op.bias_gradient, queue);
  }
  for (const LinearTerm& term : op.terms) {
    products.multiply({term.input, true}, {gradient}, 0, term.weight_gradient, term.heads);
    if (term.input_gradient.rows == 0) continue;
    products.multiply({gradient}, {term.weight, true}, term.rows_to_add, term.input_gradient, term.heads);
  }
}

}  // namespace gnntrain::cuda
