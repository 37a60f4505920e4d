#include "doctor/op_cases.h"

#include <fmt/core.h>

#include <array>

#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {
namespace {

template <Activation Function>
void elementwise(Trial& trial) {
  const Operand input = trial.random(trial.shape.rows, trial.shape.out, 4);
  const FullEpilogue epilogue(trial, Function);
  trial.backend.run(Elementwise{input.device, epilogue.device, epilogue.output.device});
  epilogue.expect(trial, {input.host.begin(), input.host.end()});
}

void epilogue_backward(Trial& trial) {
  const GatedOperands gradient(trial, 2);
  const Operand bias = trial.random(1, trial.shape.out);
  trial.backend.run(EpilogueBackward{gradient.device, gradient.values, bias.device.data});
  trial.expect("gradient", gradient.values.data, gradient.z);
  trial.expect("bias gradient", bias.device.data, gradient.sums);
}

void linear(Trial& trial) {
  const auto [rows, in, out] = trial.shape;
  std::vector<LinearTerm> terms;
  Doubles z(rows * out);
  for (const std::size_t depth : {in, std::size_t{3}}) {
    const Operand input = trial.random(rows, depth);
    const Operand weight = trial.random(depth, out, 0.3F);
    terms.push_back({input.device, weight.device});
    add_product({rows, depth, out}, columns_of(input.host, depth), columns_of(weight.host, out), z);
  }
  const FullEpilogue epilogue(trial, Activation::relu);
  trial.backend.run(Linear{terms, epilogue.device, epilogue.output.device});
  epilogue.expect(trial, z);
}

// The first term's input needs no gradient, and the second's is added to in half of its rows.
template <std::uint32_t Open>
void linear_backward(Trial& trial) {
  const auto [rows, in, out] = trial.shape;
  const GatedOperands gradient(trial, Open);
  const std::array inputs = {trial.random(rows, 3), trial.random(rows, in)};
  const Operand weight = trial.random(in, out);
  const Operand earlier = trial.random(rows, in);
  const Operand bias = trial.random(1, out);
  const std::array terms = {
      LinearTerm{inputs[0].device, trial.random(3, out).device, trial.random(3, out).device},
      LinearTerm{inputs[1].device, weight.device, trial.random(in, out).device, earlier.device, rows / 2}};
  trial.backend.run(LinearBackward{terms, gradient.device, bias.device.data});

  for (std::size_t term = 0; term < terms.size(); ++term) {
    Doubles sums(terms[term].weight.size());
    const std::size_t width = terms[term].weight.rows;
    add_product({width, rows, out}, turned(columns_of(inputs[term].host, width)), columns_of(gradient.z, out),
                sums);
    trial.expect("weight gradient", terms[term].weight_gradient.data, sums);
  }
  Doubles back = leading_rows(earlier, rows / 2);
  add_product({rows, out, in}, columns_of(gradient.z, out), turned(columns_of(weight.host, out)), back);
  trial.expect("input gradient", earlier.device.data, back);
  trial.expect("bias gradient", bias.device.data, gradient.sums);
}

template <bool WithEpilogue>
void aggregate(Trial& trial) {
  const std::size_t cols = trial.shape.out;
  const SparseOperand sparse(trial, 3500);
  const Operand input = trial.random(trial.shape.in, cols);
  const FullEpilogue epilogue(trial, Activation::elu);
  trial.backend.run(Aggregate{sparse.device, input.device, WithEpilogue ? epilogue.device : Epilogue{},
                              epilogue.output.device});
  const Doubles z = sparse.times(input.host, cols);
  return WithEpilogue ? epilogue.expect(trial, z) : trial.expect("output", epilogue.output.device.data, z);
}

void drop_entries(Trial& trial) {
  const SparseOperand sparse(trial, 300);
  const DropoutOperands dropout(trial, 0.5);
  const Operand output = trial.random(1, sparse.weights.size());
  trial.backend.run(DropEntries{sparse.device, dropout.device, output.device.data});
  Doubles kept;
  for (std::size_t entry = 0; entry < sparse.weights.size(); ++entry) {
    const std::size_t row = sparse.rows[entry];
    kept.push_back(sparse.weights[entry] * dropout.factor(row, entry - sparse.offsets[row]));
  }
  trial.expect("weights", output.device.data, kept);
}

void reorder(Trial& trial) {
  const Operand input = trial.random(1, trial.shape.in);
  const Operand output = trial.random(trial.shape.rows, trial.shape.out);
  std::vector<std::uint32_t> order;
  Doubles expected;
  while (order.size() < output.host.size())
    expected.push_back(input.host[order.emplace_back(trial.numbers.below(trial.shape.in))]);
  trial.backend.run(Reorder{input.device.data, trial.upload(order), order.size(), output.device.data});
  trial.expect("output", output.device.data, expected);
}

constexpr std::array kCases = {
    OpCase{"elementwise", elementwise<Activation::none>},
    OpCase{"elementwise relu", elementwise<Activation::relu>},
    OpCase{"elementwise elu", elementwise<Activation::elu>},
    OpCase{"elementwise gelu", elementwise<Activation::gelu>},
    OpCase{"epilogue backward", epilogue_backward},
    OpCase{"linear", linear},
    OpCase{"linear backward, no gate", linear_backward<4>},
    OpCase{"linear backward, most gates open", linear_backward<3>},
    OpCase{"linear backward, most gates shut", linear_backward<1>},
    OpCase{"linear backward along edges", [](Trial& trial) { edge_gradient_case(trial, {}); }},
    OpCase{"linear backward along edges with a hub",
           [](Trial& trial) { edge_gradient_case(trial, {.hub_length = 3500}); }},
    OpCase{"linear backward along joined edges",
           [](Trial& trial) { edge_gradient_case(trial, {.hub_length = 300, .is_joined = true}); }},
    OpCase{"linear, bfloat16", [](Trial& trial) { linear_bf16_case(trial, {}); }},
    OpCase{"linear, stored in bfloat16", [](Trial& trial) { linear_bf16_case(trial, {.is_stored = true}); }},
    OpCase{"linear with heads, bfloat16", [](Trial& trial) { linear_bf16_case(trial, {.heads = 3}); }},
    OpCase{"linear backward, bfloat16", [](Trial& trial) { linear_backward_bf16_case(trial, {}, 4); }},
    OpCase{"linear backward, bfloat16, most gates shut",
           [](Trial& trial) { linear_backward_bf16_case(trial, {}, 1); }},
    OpCase{"linear backward, stored in bfloat16",
           [](Trial& trial) { linear_backward_bf16_case(trial, {.is_stored = true}, 3); }},
    OpCase{"linear backward, stored in bfloat16, most gates shut",
           [](Trial& trial) { linear_backward_bf16_case(trial, {.is_stored = true}, 1); }},
    OpCase{"linear backward with heads, bfloat16",
           [](Trial& trial) { linear_backward_bf16_case(trial, {.heads = 3}, 1); }},
    OpCase{"aggregate", aggregate<false>},
    OpCase{"aggregate with epilogue", aggregate<true>},
    OpCase{"aggregate, bfloat16", aggregate_bf16_case},
    OpCase{"aggregate and join", [](Trial& trial) { join_case(trial, false); }},
    OpCase{"aggregate and join, bfloat16", [](Trial& trial) { join_case(trial, true); }},
    OpCase{"gather rows", [](Trial& trial) { gather_rows_case(trial, false); }},
    OpCase{"gather rows, float16", [](Trial& trial) { gather_rows_case(trial, true); }},
    OpCase{"gather rows into bfloat16", [](Trial& trial) { gather_rows_case(trial, false, true); }},
    OpCase{"reduce rows", [](Trial& trial) { reduce_rows_case(trial, false); }},
    OpCase{"reduce rows, float16", [](Trial& trial) { reduce_rows_case(trial, true); }},
    OpCase{"draw and reduce, mean",
           [](Trial& trial) {
             draw_case(trial, {Reduction::mean, 5});
           }},
    OpCase{"draw and reduce, sum of 32",
           [](Trial& trial) {
             draw_case(trial, {Reduction::sum, 32});
           }},
    OpCase{"draw and reduce, unweighted",
           [](Trial& trial) {
             draw_case(trial, {Reduction::unweighted, 4});
           }},
    OpCase{"draw and reduce, with replacement",
           [](Trial& trial) {
             draw_case(trial, {Reduction::symmetric, 3, true});
           }},
    OpCase{"draw and reduce, self loops, float16",
           [](Trial& trial) {
             draw_case(trial, {Reduction::symmetric_with_loops, 9, false, true});
           }},
    OpCase{"draw and reduce, side by side",
           [](Trial& trial) { draw_case(trial, {.fanout = 5, .side_by_side = true}); }},
    OpCase{"draw and reduce, side by side in bfloat16",
           [](Trial& trial) { draw_case(trial, {.fanout = 5, .side_by_side = true, .rounds = true}); }},
    OpCase{"draw and reduce, hidden edges",
           [](Trial& trial) {
             draw_case(trial, {.reduction = Reduction::symmetric_with_loops, .fanout = 4, .hides = true});
           }},
    OpCase{"draw a hop, hidden edges",
           [](Trial& trial) {
             draw_hop_case(trial, {.reduction = Reduction::symmetric, .fanout = 4, .hides = true});
           }},
    OpCase{"list edges, mean", [](Trial& trial) { list_edges_case(trial, Reduction::mean); }},
    OpCase{"list edges, GCN", [](Trial& trial) { list_edges_case(trial, Reduction::symmetric_with_loops); }},
    OpCase{"list edges, attention", [](Trial& trial) { list_edges_case(trial, Reduction::sum_with_loops); }},
    OpCase{"draw a hop, mean",
           [](Trial& trial) {
             draw_hop_case(trial, {Reduction::mean, 5});
           }},
    OpCase{"draw a hop of 32, attention",
           [](Trial& trial) {
             draw_hop_case(trial, {Reduction::sum_with_loops, 32});
           }},
    OpCase{"draw a hop, GCN, with replacement",
           [](Trial& trial) {
             draw_hop_case(trial, {Reduction::symmetric_with_loops, 3, true});
           }},
    OpCase{"drop entries", drop_entries},
    OpCase{"reorder", reorder},
    OpCase{"linear with heads", [](Trial& trial) { head_linear_case(trial, false); }},
    OpCase{"linear with heads of whole words", [](Trial& trial) { head_linear_case(trial, true); }},
    OpCase{"edge softmax", [](Trial& trial) { edge_softmax_case(trial, false); }},
    OpCase{"edge softmax of node scores", [](Trial& trial) { edge_softmax_case(trial, true); }},
    OpCase{"edge softmax backward", [](Trial& trial) { edge_softmax_backward_case(trial, false); }},
    OpCase{"edge softmax backward, node scores",
           [](Trial& trial) { edge_softmax_backward_case(trial, true); }},
    OpCase{"sum entries", sum_entries_case},
    OpCase{"head aggregate", [](Trial& trial) { head_aggregate_case(trial, kAllSplit); }},
    OpCase{"head aggregate, shared input", [](Trial& trial) { head_aggregate_case(trial, kSharedOthers); }},
    OpCase{"head aggregate, shared output", [](Trial& trial) { head_aggregate_case(trial, kSharedOwn); }},
    OpCase{"edge dots, shared sources", [](Trial& trial) { edge_dots_case(trial, kSharedOthers); }},
    OpCase{"edge dots, shared rows", [](Trial& trial) { edge_dots_case(trial, kSharedOwn); }},
    OpCase{"pair scores", pair_scores_case},
    OpCase{"pair scores backward", [](Trial& trial) { pair_scores_backward_case(trial, false); }},
    OpCase{"pair scores backward, vector", [](Trial& trial) { pair_scores_backward_case(trial, true); }},
    OpCase{"sum messages", [](Trial& trial) { sum_messages_case(trial, false); }},
    OpCase{"sum messages, heads", [](Trial& trial) { sum_messages_case(trial, true); }},
    OpCase{"score messages", score_messages_case},
    OpCase{"sum message gradients", [](Trial& trial) { sum_message_gradients_case(trial, false); }},
    OpCase{"sum message gradients, heads", [](Trial& trial) { sum_message_gradients_case(trial, true); }},
    OpCase{"message weight gradient", [](Trial& trial) { message_weight_gradient_case(trial, false); }},
    OpCase{"message weight gradient, heads", [](Trial& trial) { message_weight_gradient_case(trial, true); }},
    OpCase{"layer norm", [](Trial& trial) { normalize_case(trial, Norm::layer, true); }},
    OpCase{"batch norm", [](Trial& trial) { normalize_case(trial, Norm::batch, true); }},
    OpCase{"batch norm in evaluation", [](Trial& trial) { normalize_case(trial, Norm::batch, false); }},
    OpCase{"layer norm backward", [](Trial& trial) { normalize_backward_case(trial, Norm::layer); }},
    OpCase{"batch norm backward", [](Trial& trial) { normalize_backward_case(trial, Norm::batch); }},
    OpCase{"aggregate max", aggregate_max_case},
    OpCase{"aggregate max backward", aggregate_max_backward_case},
    OpCase{"scale rows", scale_rows_case},
    OpCase{"dot", dot_case},
    OpCase{"join columns", join_columns_case},
    OpCase{"copy block", copy_block_case},
    OpCase{"softmax loss", [](Trial& trial) { softmax_case(trial, false); }},
    OpCase{"softmax loss, weighted", [](Trial& trial) { softmax_case(trial, true); }},
    OpCase{"sigmoid loss", [](Trial& trial) { sigmoid_case(trial, false); }},
    OpCase{"sigmoid loss, weighted", [](Trial& trial) { sigmoid_case(trial, true); }},
    OpCase{"squared loss", [](Trial& trial) { distance_case(trial, PointwiseError::squared); }},
    OpCase{"absolute loss", [](Trial& trial) { distance_case(trial, PointwiseError::absolute); }},
    OpCase{"Huber loss", [](Trial& trial) { distance_case(trial, PointwiseError::huber); }},

    OpCase{"clip gradients", clip_case},
    OpCase{"adam by row", [](Trial& trial) { optimizer_case(trial, OptimizerType::adam, true); }},
    OpCase{"ftrl by row", [](Trial& trial) { optimizer_case(trial, OptimizerType::ftrl, true); }},
    OpCase{"adam", [](Trial& trial) { optimizer_case(trial, OptimizerType::adam); }},
    OpCase{"adamw", [](Trial& trial) { optimizer_case(trial, OptimizerType::adamw); }},
    OpCase{"sgd", [](Trial& trial) { optimizer_case(trial, OptimizerType::sgd); }},
    OpCase{"rmsprop", [](Trial& trial) { optimizer_case(trial, OptimizerType::rmsprop); }},
    OpCase{"adagrad", [](Trial& trial) { optimizer_case(trial, OptimizerType::adagrad); }},
    OpCase{"ftrl", [](Trial& trial) { optimizer_case(trial, OptimizerType::ftrl); }},
};

}  // namespace

std::span<const OpCase> op_cases() { return kCases; }

std::string find_fault(Backend& backend, const OpCase& op) {
  constexpr OpShape kShapes[] = {{1, 1, 1},     {5, 3, 2},     {7, 17, 7},     {13, 9, 47},   {97, 31, 64},
                                 {65, 100, 65}, {9, 259, 131}, {30, 129, 259}, {11, 40, 260}, {1301, 7, 19}};
  for (const OpShape& shape : kShapes) {
    if (std::string fault = find_fault(backend, op, shape); !fault.empty()) return fault;
  }
  return {};
}

std::string find_fault(Backend& backend, const OpCase& op, const OpShape& shape) {
  constexpr double kTolerance = 2e-5;
  Trial trial(backend, shape);
  op.run(trial);
  const std::string where = fmt::format("{} at {} x {} x {}", op.name, shape.rows, shape.in, shape.out);
  if (trial.comparisons.empty()) return where + " compared nothing";
  if (!trial.guards_are_intact()) return where + " wrote beyond an operand";
  for (const Comparison& comparison : trial.comparisons) {
    const double error = worst_error(comparison.actual, comparison.expected);
    if (error >= kTolerance)
      return fmt::format("{} has an error of {:.2g} in its {}", where, error, comparison.what);
  }
  return {};
}

}  // namespace gnntrain
