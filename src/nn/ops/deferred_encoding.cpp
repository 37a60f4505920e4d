// A type's encoder is affine, and so is what the first layer does with its output. So the layer can sum the
// neighbours' inputs themselves, and multiply once by the product of the two weights:
//
//   sum of a_j (x_j E + b) W = (sum of a_j x_j) (E W) + (sum of a_j) (b W)
//
// The batch's shares hold the last sum, which is 0 for a node without neighbours. All of an op's rows b W
// make one more term.
#include <utility>

#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class FoldEncoderOp final : public Op {
 public:
  FoldEncoderOp(std::size_t level, Weight encoder, Weight weight, Weight folded, Weight bias_row)
      : Op(level), encoder_(encoder), weight_(weight), folded_(folded), bias_row_(bias_row) {}

  void forward(const Pass& pass) override {
    const Parameters& parameters = pass.parameters;
    const LinearTerm term = term_of(parameters);
    pass.backend.run(Linear{{&term, 1}, {}, parameters.value(folded_)});
    pass.backend.run(Elementwise{parameters.value(last_row()), {}, parameters.value(bias_row_)});
    // Several ops add to the encoder's gradient.
    if (pass.training())
      pass.backend.zero(term.input_gradient.data.as<std::byte>(), term.input_gradient.size() * sizeof(float));
  }

  void backward(const Pass& pass) override {
    const Parameters& parameters = pass.parameters;
    pass.backend.run(Elementwise{parameters.gradient(bias_row_), {}, parameters.gradient(last_row())});
    const LinearTerm term = term_of(parameters);
    pass.backend.run(LinearBackward{{&term, 1}, {parameters.gradient(folded_)}});
  }

 private:
  Weight last_row() const { return folded_.slice(folded_.rows - 1, 1); }
  LinearTerm term_of(const Parameters& parameters) const {
    return {parameters.value(encoder_), parameters.value(weight_), parameters.gradient(weight_),
            parameters.gradient(encoder_), encoder_.rows};
  }

  Weight encoder_;
  Weight weight_;
  Weight folded_;
  Weight bias_row_;
};

}  // namespace

ValueId add_deferred(OpList& list, std::size_t level, const DeferredEncoding& encoding) {
  const ValueId id = list.add_value(level, encoding.weight.cols, false, Value::Source::deferred);
  list.values[id].deferred = encoding;
  return id;
}

ValueId add_undeferred(OpList& list, std::size_t level, ValueId rows) {
  if (list.values[rows].source != Value::Source::deferred) return rows;
  const DeferredEncoding encoding = list.values[rows].deferred;
  const Weight copy = add_weight_copy(list, level, encoding.weight);
  return add_linear(list, level, {{encoding.input, copy.slice(0, copy.rows - 1)}},
                    {.bias = copy.slice(copy.rows - 1, 1)});
}

void fold_encodings(OpList& list, std::size_t level, std::vector<Factors>& terms) {
  std::optional<Weight> biases;
  for (Factors& term : terms) {
    if (list.values[term.input].source != Value::Source::deferred) continue;
    const auto [input, encoder, column] = list.values[term.input].deferred;
    if (!biases) {
      const std::size_t shares =
          share_column(list.relations, list.scope.type_at(level), list.relations.size());
      biases = list.parameters->derived(shares, term.weight.cols);
    }
    const Weight folded = list.parameters->derived(encoder.rows, term.weight.cols);
    list.add(std::make_unique<FoldEncoderOp>(level, encoder, term.weight, folded, biases->slice(column, 1)),
             {.kind = OpLabel::Kind::add});
    term = {input, folded.slice(0, folded.rows - 1)};
  }
  if (biases) terms.push_back({list.add_value(level, biases->rows, false, Value::Source::shares), *biases});
}

}  // namespace gnntrain
