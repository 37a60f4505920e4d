#include "nn/ops/edge_features.h"

namespace gnntrain {
namespace {

class EdgeSumsOp final : public Op {
 public:
  EdgeSumsOp(Backend& backend, std::size_t level, EdgeShape shape, Weight weight, ValueId addend,
             const EpilogueSpec& epilogue, ValueId output)
      : Op(level),
        shape_(shape),
        weight_(weight),
        addend_(addend),
        epilogue_(backend, epilogue),
        output_(output) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    Epilogue epilogue = epilogue_.for_kernel(pass, output);
    epilogue.addend = pass.read(addend_, level());
    sums(pass).multiply(epilogue, output);
  }

  void backward(const Pass& pass) override {
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    sums(pass).set_gradient(gradient);
    pass.add_gradient(addend_, gradient);
  }

 private:
  WeighedEdges sums(const Pass& pass) const { return {pass, level(), shape_, weight_, pass.rows(level())}; }

  EdgeShape shape_;
  Weight weight_;
  ValueId addend_;
  EpilogueState epilogue_;
  ValueId output_;
};

class MessagesOp final : public Op {
 public:
  MessagesOp(Backend& backend, std::size_t level, EdgeShape shape, Weight weight, ValueId input,
             ValueId output)
      : Op(level), shape_(shape), weight_(weight), input_(input), output_(output), gate_(backend) {}

  void forward(const Pass& pass) override {
    const SparseRows edges = pass.edges(level());
    const Messages messages = {.sparse = edges,
                               .others = pass.read_all(input_),
                               .bias = pass.parameters.value(bias()).data,
                               .gate = pass.training() ? gate_.reset(edges.entries * bit_words(weight_.cols))
                                                       : DevicePtr<BitWord>()};
    pass.backend.run(
        SumMessages{features(pass).in(messages), {1, weight_.cols}, edges.weights, pass.write(output_)});
  }

  void backward(const Pass& pass) override {
    const Block& block = pass.block(level());
    const BatchBuffer& buffer = pass.batch.buffer;
    const MessageGradient gradient = {.shape = {1, weight_.cols},
                                      .gate = gate_.data(),
                                      .factors = pass.edges(level()).weights,
                                      .values = pass.whole_gradient(output_).data,
                                      .rows = buffer.device(block.features.targets)};
    features(pass).set_gradient(gradient, pass.parameters.gradient(bias()).data);
    if (!pass.values[input_].has_gradient) return;
    const auto [total, rows_to_add] = pass.claim_gradient(input_);
    pass.backend.run(SumMessageGradients{pass.entries_by_source(level()), gradient, total, rows_to_add});
  }

 private:
  Weight bias() const { return weight_.slice(shape_.width(), 1); }
  WeighedEdges features(const Pass& pass) const {
    return {pass, level(), shape_, weight_, pass.edges(level()).entries};
  }

  EdgeShape shape_;
  Weight weight_;
  ValueId input_;
  ValueId output_;
  DeviceArray<BitWord> gate_;
};

}  // namespace

WeighedEdges::WeighedEdges(const Pass& pass, std::size_t level, EdgeShape shape, Weight weight,
                           std::size_t rows)
    : pass_(pass),
      inputs_(pass.block(level).features),
      features_{{pass.batch.buffer.device(inputs_.dense), rows, shape.dense_width},
                shape.sparse_width > 0 ? pass.batch.on_device(inputs_.bags) : SparseRows()},
      dense_(weight.slice(0, shape.dense_width)),
      sparse_(weight.slice(shape.dense_width, shape.sparse_width)) {}

LinearTerm WeighedEdges::dense_term() const {
  return {features_.dense, pass_.parameters.value(dense_), pass_.parameters.gradient(dense_)};
}

void WeighedEdges::multiply(const Epilogue& epilogue, DeviceMatrix output) const {
  Epilogue last = epilogue;
  if (dense_.rows > 0) {
    const LinearTerm term = dense_term();
    pass_.backend.run(
        Linear{{&term, 1}, sparse_.rows > 0 ? Epilogue{.addend = epilogue.addend} : epilogue, output});
    last.addend = output;
  }
  if (sparse_.rows > 0)
    pass_.backend.run(Aggregate{features_.bags, pass_.parameters.value(sparse_), last, output});
}

void WeighedEdges::set_gradient(ConstMatrix gradient) const {
  const LinearTerm term = dense_term();
  if (dense_.rows > 0) pass_.backend.run(LinearBackward{{&term, 1}, {gradient}});
  if (sparse_.rows > 0)
    pass_.backend.run(Aggregate{
        pass_.batch.on_device(inputs_.by_column), gradient, {}, pass_.parameters.gradient(sparse_)});
}

Messages WeighedEdges::in(Messages messages) const {
  messages.features = features_;
  messages.weight = pass_.parameters.value(dense_).data;
  return messages;
}

void WeighedEdges::set_gradient(const MessageGradient& gradient, DevicePtr<float> bias_gradient) const {
  if (dense_.rows > 0 || bias_gradient)
    pass_.backend.run(MessageWeightGradient{features_.dense, gradient, pass_.parameters.gradient(dense_).data,
                                            bias_gradient});
  if (sparse_.rows > 0)
    pass_.backend.run(SumMessageGradients{pass_.batch.on_device(inputs_.by_column), gradient,
                                          pass_.parameters.gradient(sparse_)});
}

void note_edge_features(OpList& list, std::size_t level, EdgeUse use) {
  LevelNeeds& needs = list.needs(level);
  needs.edge_ids = true;
  needs.edge_features = use;
  needs.transposed_edge_features = list.training;
}

ValueId add_edge_sums(OpList& list, std::size_t level, EdgeUse use, Weight weight, ValueId addend,
                      const EpilogueSpec& epilogue) {
  list.note_read(addend, level, level);
  note_edge_features(list, level, use);
  const ValueId output = list.add_value(level, weight.cols, true);
  list.add(
      std::make_unique<EdgeSumsOp>(*list.backend, level, list.edge_shape(), weight, addend, epilogue, output),
      {.kind = OpLabel::Kind::linear, .in = list.edge_shape().dense_width, .out = weight.cols});
  return output;
}

ValueId add_messages(OpList& list, std::size_t level, ValueId input, Weight weight) {
  const bool has_gradient = list.values[input].has_gradient;
  list.note_read(input, level + 1, level);
  note_edge_features(list, level, EdgeUse::each);
  LevelNeeds& needs = list.needs(level);
  needs.edges = true;
  needs.edges_by_source |= has_gradient;
  needs.edge_targets = list.training;
  const ValueId output = list.add_value(level, weight.cols, true);
  list.add(std::make_unique<MessagesOp>(*list.backend, level, list.edge_shape(), weight, input, output),
           {.kind = OpLabel::Kind::aggregate, .out = weight.cols, .passes_gradient = has_gradient});
  return output;
}

}  // namespace gnntrain
