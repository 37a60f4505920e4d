#include "nn/ops/attention.h"

#include "nn/ops/edge_features.h"

namespace gnntrain {
namespace {

constexpr std::uint32_t kAttentionPart = 2;

class AttentionOp final : public Op {
 public:
  AttentionOp(Backend& backend, std::size_t level, const Attention& attention, EdgeShape edge_shape,
              const EpilogueSpec& epilogue, ValueId output)
      : Op(level),
        attention_(attention),
        edge_shape_(edge_shape),
        epilogue_(backend, epilogue),
        output_(output),
        shares_(backend),
        scaled_shares_(backend),
        edge_gradient_(backend),
        edge_scores_(backend),
        gate_(backend) {}

  void forward(const Pass& pass) override {
    const SparseRows edges = pass.edges(level());
    const std::size_t heads = attention_.shape.heads;
    const DeviceMatrix shares = {shares_.reset(edges.entries * heads), edges.entries, heads};
    const float scale = attention_.averages ? 1 / static_cast<float>(heads) : 1;
    const Dropout dropout =
        pass.training() ? pass.dropout(attention_.keep, attention_.dropout_layer, kAttentionPart) : Dropout{};
    weights_ = dropout.active() || scale != 1 ? scaled_shares_.reset(shares.size()) : shares.data;
    prepare_scores(pass, edges, shares);
    pass.backend.run(EdgeSoftmax{edges, node_scores(pass), dropout, scale, shares, weights_});
    const DeviceMatrix output = pass.write(output_);
    pass.backend.run(HeadAggregate{{edges},
                                   attention_.shape,
                                   weights_,
                                   pass.read_all(attention_.messages),
                                   epilogue_.for_kernel(pass, output),
                                   output});
  }

  void backward(const Pass& pass) override {
    const Block& block = pass.block(level());
    const SparseRows edges = pass.edges(level());
    const EdgeRows by_source = {pass.batch.on_device(block.by_source.entries),
                                pass.batch.buffer.device(block.by_source.order)};
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    const DeviceMatrix of_edges = {edge_gradient_.reset(shares_.size()), edges.entries,
                                   attention_.shape.heads};
    pass.backend.run(
        EdgeDots{edges, attention_.shape, gradient, pass.read_all(attention_.messages), of_edges.data});
    pass.backend.run(EdgeSoftmaxBackward{edges, node_scores(pass), shares_.data(), weights_, of_edges});
    if (pass.values[attention_.messages].has_gradient) {
      const auto [total, rows_to_add] = pass.claim_gradient(attention_.messages);
      pass.backend.run(HeadAggregate{
          by_source, attention_.shape, weights_, gradient, {.addend = total.slice(0, rows_to_add)}, total});
    }
    if (attention_.vector && attention_.edge_weight)
      return backward_through_messages(pass, *attention_.vector);
    if (attention_.vector) return backward_through_pairs(pass, *attention_.vector, {edges}, by_source);
    if (attention_.edge_weight) features(pass).set_gradient(of_edges);
    pass.backend.run(SumEntries{{edges}, of_edges.data, pass.claim_gradient(attention_.own).total});
    pass.backend.run(SumEntries{by_source, of_edges.data, pass.claim_gradient(attention_.others).total});
  }

 private:
  ConstMatrix own(const Pass& pass) const { return pass.read(attention_.own, level()); }
  ConstMatrix others(const Pass& pass) const { return pass.read_all(attention_.others); }

  NodeScores node_scores(const Pass& pass) const {
    return attention_.vector ? NodeScores{}
                             : NodeScores{own(pass).data, others(pass).data, edge_scores_.data()};
  }

  WeighedEdges features(const Pass& pass) const {
    return {pass, level(), edge_shape_, attention_.edge_weight.value(), pass.edges(level()).entries};
  }

  Messages messages(const Pass& pass, DevicePtr<BitWord> gate) const {
    return features(pass).in({.sparse = pass.edges(level()),
                              .others = others(pass),
                              .own = own(pass).data,
                              .leak = kLeak,
                              .gate = gate});
  }

  // Works out what the softmax does not: the edges' shares of the scores, or with a vector the whole scores.
  void prepare_scores(const Pass& pass, const SparseRows& edges, DeviceMatrix scores) {
    if (!attention_.vector) {
      if (attention_.edge_weight)
        features(pass).multiply({}, {edge_scores_.reset(scores.size()), scores.rows, scores.cols});
      return;
    }
    const DevicePtr<const float> vector = pass.parameters.value(*attention_.vector).data;
    if (!attention_.edge_weight)
      return pass.backend.run(
          PairScores{edges, attention_.shape, own(pass), others(pass), vector, scores.data});
    if (pass.training()) gate_.reset(edges.entries * bit_words(attention_.shape.columns()));
    pass.backend.run(ScoreMessages{messages(pass, gate_.data()), attention_.shape, vector, scores.data});
  }

  // As backward_through_pairs, where the edges have features.
  void backward_through_messages(const Pass& pass, Weight vector) const {
    const DeviceMatrix of_own = pass.claim_gradient(attention_.own).total;
    pass.backend.run(SumMessages{messages(pass, {}), attention_.shape, edge_gradient_.data(), of_own});
    pass.backend.run(EpilogueBackward{{of_own}, of_own, pass.parameters.gradient(vector).data});
    const MessageGradient gradient = {attention_.shape, gate_.data(), kLeak, edge_gradient_.data(),
                                      pass.parameters.value(vector).data};
    const SparseRows edges = pass.edges(level());
    pass.backend.run(SumMessageGradients{
        {.rows = edges.rows, .entries = edges.entries, .offsets = edges.offsets, .longest = edges.longest},
        gradient,
        of_own});
    const auto [total, rows_to_add] = pass.claim_gradient(attention_.others);
    pass.backend.run(SumMessageGradients{pass.entries_by_source(level()), gradient, total, rows_to_add});
    features(pass).set_gradient(gradient, {});
  }

  // The gradient of `own` first serves as room for the rows' parts of the vector's.
  void backward_through_pairs(const Pass& pass, Weight vector, const EdgeRows& edges,
                              const EdgeRows& by_source) const {
    PairScoresBackward op = {.edges = edges,
                             .shape = attention_.shape,
                             .own = own(pass),
                             .others = others(pass),
                             .vector = pass.parameters.value(vector).data,
                             .gradient = edge_gradient_.data(),
                             .output = pass.claim_gradient(attention_.own).total,
                             .for_vector = true};
    pass.backend.run(op);
    pass.backend.run(EpilogueBackward{{op.output}, op.output, pass.parameters.gradient(vector).data});
    op.for_vector = false;
    pass.backend.run(op);
    const auto [total, rows_to_add] = pass.claim_gradient(attention_.others);
    pass.backend.run(PairScoresBackward{by_source, op.shape, op.others, op.own, op.vector, op.gradient, total,
                                        rows_to_add});
  }

  Attention attention_;
  EdgeShape edge_shape_;
  EpilogueState epilogue_;
  ValueId output_;
  DeviceArray<float> shares_;
  DeviceArray<float> scaled_shares_;
  DevicePtr<float> weights_;  // One of those two.
  DeviceArray<float> edge_gradient_;
  DeviceArray<float> edge_scores_;
  DeviceArray<BitWord> gate_;
};

class FoldOp final : public Op {
 public:
  FoldOp(std::size_t level, Weight weight, bool adds, Weight vectors, Weight folded)
      : Op(level), weight_(weight), adds_(adds), vectors_(vectors), folded_(folded) {}

  void forward(const Pass& pass) override {
    const LinearTerm term = term_of(pass.parameters);
    pass.backend.run(Linear{{&term, 1}, {}, pass.parameters.value(folded_)});
  }

  void backward(const Pass& pass) override {
    const LinearTerm term = term_of(pass.parameters);
    pass.backend.run(LinearBackward{{&term, 1}, {pass.parameters.gradient(folded_)}});
  }

 private:
  LinearTerm term_of(const Parameters& parameters) const {
    return {parameters.value(weight_),    parameters.value(vectors_), parameters.gradient(vectors_),
            parameters.gradient(weight_), adds_ ? weight_.rows : 0,   vectors_.cols};
  }

  Weight weight_;
  bool adds_;
  Weight vectors_;
  Weight folded_;
};

}  // namespace

ValueId add_attention(OpList& list, std::size_t level, const Attention& attention,
                      const EpilogueSpec& epilogue) {
  list.note_read(attention.messages, level + 1, level);
  list.note_read(attention.others, level + 1, level);
  list.note_read(attention.own, level, level);
  list.needs(level).edges = true;
  list.needs(level).edges_by_source = list.training;
  if (attention.edge_weight) note_edge_features(list, level, EdgeUse::each);
  const OpLabel label = {.kind = OpLabel::Kind::attention,
                         .in = list.values[attention.messages].width,
                         .out = attention.shape.width * (attention.averages ? 1 : attention.shape.heads),
                         .passes_gradient = list.values[attention.messages].has_gradient};
  const ValueId output = list.add_value(level, label.out, true);
  list.add(
      std::make_unique<AttentionOp>(*list.backend, level, attention, list.edge_shape(), epilogue, output),
      label);
  return output;
}

Weight add_fold(OpList& list, std::size_t level, Weight weight, bool used_later, Weight vectors) {
  const Weight folded = list.parameters->derived(weight.rows, vectors.cols);
  list.add(std::make_unique<FoldOp>(level, weight, used_later, vectors, folded),
           {.kind = OpLabel::Kind::attention});
  return folded;
}

}  // namespace gnntrain
