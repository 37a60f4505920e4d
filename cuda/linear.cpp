#include "linear.h"

#include "kernels/kernels.h"

namespace gnntrain::cuda {
namespace {

using Result = Blas::Result;

// left * right is added to the output's first `rows_to_add` rows, and replaces the rest.
void multiply_onto(Blas& blas, ConstMatrix left, Factor right, std::size_t rows_to_add, DeviceMatrix output,
                   std::size_t heads) {
  const std::size_t rest = output.rows - rows_to_add;
  blas.multiply({left.slice(0, rows_to_add)}, right, Result::adds, output.slice(0, rows_to_add), heads);
  blas.multiply({left.slice(rows_to_add, rest)}, right, Result::replaces, output.slice(rows_to_add, rest),
                heads);
}

}  // namespace

void run(const Linear& op, Queue& queue, Blas& blas) {
  // The products land in the output, so an addend that is already there is theirs to add.
  Epilogue epilogue = op.epilogue;
  std::size_t rows_to_add = epilogue.take_addend_in(op.output);
  for (const LinearTerm& term : op.terms) {
    multiply_onto(blas, term.input, {term.weight}, rows_to_add, op.output, term.heads);
    rows_to_add = op.output.rows;
  }
  if (!epilogue.changes_nothing()) run(Elementwise{op.output, epilogue, op.output}, queue);
}

void run(const LinearBackward& op, Queue& queue, Blas& blas) {
  ConstMatrix gradient = op.gradient.values;
  DeviceMatrix gated;
  if (op.gradient.gate || op.gradient.slope || op.gradient.scale != 1) {
    gated = {DevicePtr(queue.gated_gradient.take<float>(gradient.size())), gradient.rows, gradient.cols};
    gradient = gated;
  }
  if (gated.rows > 0 || op.bias_gradient) run(EpilogueBackward{op.gradient, gated, op.bias_gradient}, queue);
  for (const LinearTerm& term : op.terms) {
    blas.multiply({term.input, true}, {gradient}, Result::replaces, term.weight_gradient, term.heads);
    if (term.input_gradient.rows == 0) continue;
    multiply_onto(blas, gradient, {term.weight, true}, term.rows_to_add, term.input_gradient, term.heads);
  }
}

}  // namespace gnntrain::cuda
