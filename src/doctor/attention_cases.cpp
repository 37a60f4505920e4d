#include <array>
#include <numeric>

#include "compute/attention_ops.h"
#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {
namespace {

std::size_t heads_of(const Trial& trial) { return trial.shape.in % 8 + 1; }

// Edges with hubs, and the rows at both of their ends.
struct EdgeOperands {
  EdgeOperands(Trial& trial, std::size_t width, Splits splits = {}, float scale = 1)
      : sparse(trial, 3200),
        entries(sparse.columns.size()),
        shape{heads_of(trial), width},
        own(trial.random(trial.shape.rows, width * (splits.own ? shape.heads : 1), scale)),
        others(trial.random(trial.shape.in, width * (splits.others ? shape.heads : 1), scale)),
        order(entries) {
    std::iota(order.rbegin(), order.rend(), 0);
    ordered = {sparse.device, trial.upload(order)};
  }

  // Calls `visit(entry, head, own_at, other_at)` for each column of each head of each entry.
  template <class Visit>
  void for_each_term(const Visit& visit) const {
    for (std::size_t entry = 0; entry < entries; ++entry) {
      for (std::size_t head = 0; head < shape.heads; ++head) {
        const auto start = [&](const Operand& rows, std::size_t row) {
          return row * rows.device.cols + head * shape.width % rows.device.cols;
        };
        const std::size_t own_at = start(own, sparse.rows[entry]);
        const std::size_t other_at = start(others, sparse.columns[entry]);
        for (std::size_t col = 0; col < shape.width; ++col) visit(entry, head, own_at + col, other_at + col);
      }
    }
  }

  // The sum is rounded as a kernel rounds it, so that both are on one side of the leak.
  float pair(std::size_t own_at, std::size_t other_at) const {
    return own.host[own_at] + others.host[other_at];
  }
  SparseOperand sparse;
  std::size_t entries;
  HeadShape shape;
  Operand own;
  Operand others;
  std::vector<std::uint32_t> order;
  EdgeRows ordered;
};

// The parts of GAT's scores. At some sizes the edges have a part too.
struct ScoreOperands {
  ScoreOperands(Trial& trial, const EdgeOperands& ends, bool given)
      : edges(ends), parts(trial.random(trial.shape.rows % 2 == 0 ? 0 : ends.entries, ends.shape.heads)) {
    if (given) device = {edges.own.device.data, edges.others.device.data};
    if (given && !parts.host.empty()) device.edges = parts.device.data;
  }

  float sum(std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) const {
    return edges.pair(own_at, other_at) +
           (parts.host.empty() ? 0 : parts.host[entry * edges.shape.heads + head]);
  }

  const EdgeOperands& edges;
  Operand parts;
  NodeScores device;
};

// Small enough that a hub's sum stays near 1.
constexpr float kEdgeScale = 0.03F;

}  // namespace

// Some entries take no part, and some scores would overflow exp.
void edge_softmax_case(Trial& trial, bool node_scores) {
  const EdgeOperands edges(trial, 1, {}, 3);
  const std::size_t heads = edges.shape.heads;
  const DropoutOperands dropout(trial, 0.3);
  std::vector<float> present(edges.entries);
  for (float& weight : present) weight = trial.numbers.below(5) > 0 ? 1 : 0;
  std::vector<float> given = trial.numbers.floats(edges.entries * heads);
  for (std::size_t at = 0; at < given.size(); ++at)
    given[at] = 3 * given[at] + (at % heads == 0 ? 200.0F : -200.0F);
  const ScoreOperands scores(trial, edges, node_scores);
  EdgeSoftmax op = {edges.sparse.device,
                    scores.device,
                    dropout.device,
                    0.5F,
                    {trial.upload(given), edges.entries, heads},
                    trial.random(edges.entries, heads).device.data};
  op.sparse.weights = trial.upload(present);
  trial.backend.run(op);

  Doubles powers;
  Doubles sums(edges.own.host.size());
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) {
    const float z = scores.sum(entry, head, own_at, other_at);
    const double score = node_scores ? z * leaky_slope(z) : given[entry * heads + head];
    sums[own_at] += powers.emplace_back(present[entry] * std::exp(score));
  });
  // Both sides are multiplied by the row's length, or a hub's shares would be too small to be wrong.
  const std::vector<float> shares = trial.download(op.shares.data, powers.size());
  const std::vector<float> weights = trial.download(op.weights, powers.size());
  Comparison comparison = {"shares and weights"};
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t) {
    const std::size_t row = edges.sparse.rows[entry];
    const std::size_t at = entry * heads + head;
    const std::size_t number = at - edges.sparse.offsets[row] * heads;
    const double length = edges.sparse.offsets[row + 1] - edges.sparse.offsets[row];
    const double share = present[entry] == 0 ? 0 : length * powers[at] / sums[own_at];
    const RandomWords draw = attention_draw(op.dropout.stream, dropout.nodes[row], number);
    const bool kept = keeps_attention(draw[number % kDecisionsInDraw / 2], number, op.dropout.keep);
    comparison.actual.insert(comparison.actual.end(), {length * shares[at], length * weights[at]});
    comparison.expected.insert(comparison.expected.end(),
                               {share, kept ? share * op.scale * op.dropout.scale() : 0});
  });
  trial.comparisons.push_back(comparison);
}

void edge_softmax_backward_case(Trial& trial, bool node_scores) {
  const EdgeOperands edges(trial, 1);
  const Operand shares = trial.random(edges.entries, edges.shape.heads);
  const Operand weights = trial.random(edges.entries, edges.shape.heads, kEdgeScale);
  const Operand gradient = trial.random(edges.entries, edges.shape.heads);
  const ScoreOperands scores(trial, edges, node_scores);
  trial.backend.run(EdgeSoftmaxBackward{edges.sparse.device, scores.device, shares.device.data,
                                        weights.device.data, gradient.device});
  Doubles sums(edges.own.host.size());
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t) {
    sums[own_at] += weights.at(entry, head) * gradient.at(entry, head);
  });
  Doubles expected;
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) {
    const double value =
        weights.at(entry, head) * gradient.at(entry, head) - shares.at(entry, head) * sums[own_at];
    expected.push_back(node_scores ? value * leaky_slope(scores.sum(entry, head, own_at, other_at)) : value);
  });
  trial.expect("gradient", gradient.device.data, expected);
}

void sum_entries_case(Trial& trial) {
  const EdgeOperands edges(trial, 1);
  const Operand values = trial.random(edges.entries, edges.shape.heads, kEdgeScale);
  trial.backend.run(SumEntries{edges.ordered, values.device.data, edges.own.device});
  Doubles sums(edges.own.host.size());
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t) {
    sums[own_at] += values.at(edges.order[entry], head);
  });
  trial.expect("output", edges.own.device.data, sums);
}

// Where the heads share the output, it has an epilogue.
void head_aggregate_case(Trial& trial, Splits splits) {
  const EdgeOperands edges(trial, trial.shape.out, splits);
  const Operand weights = trial.random(edges.entries, edges.shape.heads, kEdgeScale);
  const FullEpilogue epilogue(trial, Activation::elu);
  trial.backend.run(HeadAggregate{edges.ordered, edges.shape, weights.device.data, edges.others.device,
                                  splits.own ? Epilogue{} : epilogue.device,
                                  splits.own ? edges.own.device : epilogue.output.device});
  Doubles z(edges.own.host.size());
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) {
    z[own_at] += weights.at(edges.order[entry], head) * edges.others.host[other_at];
  });
  return splits.own ? trial.expect("output", edges.own.device.data, z) : epilogue.expect(trial, z);
}

void edge_dots_case(Trial& trial, Splits splits) {
  const EdgeOperands edges(trial, trial.shape.out, splits);
  const DevicePtr<float> output = trial.random(edges.entries, edges.shape.heads).device.data;
  trial.backend.run(
      EdgeDots{edges.sparse.device, edges.shape, edges.own.device, edges.others.device, output});
  Doubles dots(edges.entries * edges.shape.heads);
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) {
    dots[entry * edges.shape.heads + head] += double{edges.own.host[own_at]} * edges.others.host[other_at];
  });
  trial.expect("output", output, dots);
}

void pair_scores_case(Trial& trial) {
  const EdgeOperands edges(trial, trial.shape.out);
  const Operand vector = trial.random(1, edges.own.device.cols);
  const DevicePtr<float> output = trial.random(edges.entries, edges.shape.heads).device.data;
  trial.backend.run(PairScores{edges.sparse.device, edges.shape, edges.own.device, edges.others.device,
                               vector.device.data, output});
  Doubles scores(edges.entries * edges.shape.heads);
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) {
    const float z = edges.pair(own_at, other_at);
    scores[entry * edges.shape.heads + head] +=
        vector.at(0, own_at % vector.host.size()) * z * leaky_slope(z);
  });
  trial.expect("output", output, scores);
}

void pair_scores_backward_case(Trial& trial, bool for_vector) {
  const EdgeOperands edges(trial, trial.shape.out);
  const std::size_t cols = edges.own.device.cols;
  const Operand vector = trial.random(1, cols);
  const Operand gradient = trial.random(edges.entries, edges.shape.heads, kEdgeScale);
  const Operand output = trial.random(trial.shape.rows, cols);
  const std::size_t rows_to_add = trial.shape.rows / 2;
  trial.backend.run(PairScoresBackward{edges.ordered, edges.shape, edges.own.device, edges.others.device,
                                       vector.device.data, gradient.device.data, output.device, rows_to_add,
                                       for_vector});
  Doubles sums = leading_rows(output, rows_to_add);
  edges.for_each_term([&](std::size_t entry, std::size_t head, std::size_t own_at, std::size_t other_at) {
    const float z = edges.pair(own_at, other_at);
    sums[own_at] += gradient.at(edges.order[entry], head) * leaky_slope(z) *
                    (for_vector ? z : vector.host[own_at % cols]);
  });
  trial.expect("output", output.device.data, sums);
}

void head_linear_case(Trial& trial, bool whole_words) {
  const std::size_t heads = 2 + trial.shape.in % 2;
  const std::size_t width = whole_words ? kWordBits : trial.shape.out;
  trial.shape.out = heads * width;
  const auto [rows, in, out] = trial.shape;
  const Operand input = trial.random(rows, heads * in);
  const Operand weight = trial.random(in, out, 0.3F);
  const Operand earlier = trial.random(rows, heads * in);
  const FullEpilogue epilogue(trial, Activation::relu);
  const GatedOperands gradient(trial, whole_words ? 1 : 1 + 2 * low_word(rows % 3 / 2));
  const std::array terms = {
      LinearTerm{input.device, weight.device, trial.random(in, out).device, earlier.device, rows / 2, heads}};
  trial.backend.run(Linear{terms, epilogue.device, epilogue.output.device});
  trial.backend.run(LinearBackward{terms, gradient.device});

  Doubles z(rows * out);
  Doubles weight_gradient(in * out);
  Doubles input_gradient = leading_rows(earlier, rows / 2);
  for (std::size_t head = 0; head < heads; ++head) {
    const auto own_input = columns_of(input.host, heads * in, head * in);
    const auto own_weight = columns_of(weight.host, out, head * width);
    const auto own_gradient = columns_of(gradient.z, out, head * width);
    add_product({rows, in, width}, own_input, own_weight, z, head * width);
    add_product({in, rows, width}, turned(own_input), own_gradient, weight_gradient, head * width);
    add_product({rows, width, in}, own_gradient, turned(own_weight), input_gradient, head * in);
  }
  epilogue.expect(trial, z);
  trial.expect("weight gradient", terms[0].weight_gradient.data, weight_gradient);
  trial.expect("input gradient", earlier.device.data, input_gradient);
}

}  // namespace gnntrain
