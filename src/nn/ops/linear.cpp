#include "base/error.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class LinearOp final : public Op {
 public:
  LinearOp(Backend& backend, std::size_t level, std::vector<Factors> factors, const EpilogueSpec& epilogue,
           ValueId output, bool bf16)
      : Op(level),
        factors_(std::move(factors)),
        terms_(factors_.size()),
        epilogue_(backend, epilogue),
        output_(output),
        bf16_(bf16) {}

  void forward(const Pass& pass) override {
    for (std::size_t index = 0; index < terms_.size(); ++index) {
      const auto& [input, weight, heads] = factors_[index];
      terms_[index] = {
          .input = pass.read_mixed(input, level()), .weight = pass.parameters.value(weight), .heads = heads};
    }
    const MixedMatrix output = pass.write_mixed(output_);
    const bool finishes = !pass.values[output_].is_finished_by_reader;
    pass.backend.run(
        Linear{terms_, finishes ? epilogue_.for_kernel(pass, output) : Epilogue{}, output, bf16_});
  }

  void backward(const Pass& pass) override {
    for (std::size_t index = 0; index < terms_.size(); ++index) {
      LinearTerm& term = terms_[index];
      term.weight_gradient = pass.parameters.gradient(factors_[index].weight);
      if (!pass.values[factors_[index].input].has_gradient) continue;
      const Pass::Claim claim = pass.claim_gradient(factors_[index].input, pass.rows(level()));
      term.input_gradient = claim.total;
      term.rows_to_add = claim.rows_to_add;
    }
    pass.backend.run(LinearBackward{terms_, epilogue_.gated(pass, output_), epilogue_.bias_gradient(pass),
                                    pass.values[output_].along_edges, bf16_});
  }

  EpilogueState& epilogue() { return epilogue_; }

 private:
  std::vector<Factors> factors_;
  std::vector<LinearTerm> terms_;
  EpilogueState epilogue_;
  ValueId output_;
  bool bf16_;
};

}  // namespace

ValueId add_linear(OpList& list, std::size_t level, std::vector<Factors> terms,
                   const EpilogueSpec& epilogue) {
  require(!epilogue.adds, "a linear op must be the first to write its value");
  fold_encodings(list, level, terms);
  OpLabel label = {.kind = OpLabel::Kind::linear, .out = terms.front().weight.cols};
  for (const Factors& term : terms) {
    list.note_read(term.input, level, level, true);
    label.in += term.weight.rows;
    label.passes_gradient |= list.values[term.input].has_gradient;
  }
  const ValueId output = list.add_mixed_value(level, terms.front().weight.cols, true);
  auto op = std::make_unique<LinearOp>(*list.backend, level, std::move(terms), epilogue, output, list.bf16);
  list.values[output].epilogue = &op->epilogue();
  list.add(std::move(op), label);
  return output;
}

}  // namespace gnntrain
