#include "task/links/link_head.h"

#include <any>
#include <memory>
#include <utility>

#include "task/links/link_decoder.h"
#include "task/links/overlap.h"

namespace gnntrain {
namespace {

class LinkScoresOp final : public Op {
 public:
  LinkScoresOp(LinkDecoder decoder, ValueId sources, ValueId targets, ValueId output)
      : Op(0), decoder_(std::move(decoder)), sources_(sources), targets_(targets), output_(output) {}

  void forward(const Pass& pass) override {
    const auto& links = std::any_cast<const PairInputs&>(pass.batch.head_inputs);
    decoder_.prepare_sources(pass.read_all(sources_), pass.batch.buffer.device(links.sources),
                             links.sources.count);
    decoder_.prepare_targets(pass.read_all(targets_));
    const DeviceMatrix output = pass.write(output_);
    decoder_.score(pass.batch.on_device(links.targets), output.data);
    if (links.penalties.count == 0) return;
    pass.backend.run(
        Elementwise{output, {.addend = {pass.batch.buffer.device(links.penalties), output.rows, 1}}, output});
  }

  void backward(const Pass& pass) override {
    const auto& links = std::any_cast<const PairInputs&>(pass.batch.head_inputs);
    const EdgeRows by_target = {pass.batch.on_device(links.by_target.entries),
                                pass.batch.buffer.device(links.by_target.order)};
    const ConstMatrix of_links =
        decoder_.backward(pass.batch.on_device(links.targets), by_target, pass.gradient(output_).data,
                          pass.claim_gradient(targets_).total);
    const auto [total, rows_to_add] = pass.claim_gradient(sources_);
    pass.backend.run(Aggregate{
        pass.batch.on_device(links.by_source), of_links, {.addend = total.slice(0, rows_to_add)}, total});
  }

 private:
  LinkDecoder decoder_;
  ValueId sources_;
  ValueId targets_;
  ValueId output_;
};

}  // namespace

// Without validation, the share stays as it starts.
OverlapWeights::OverlapWeights(Parameters& parameters)
    : of_counts(parameters.statistic("overlap.weight", kOverlapFeatures, 0)),
      vector_share(parameters.statistic("overlap.vector_share", 1, 0.1F)) {}

ValueId add_link_head(OpList& list, const ModelConfig& config, const ModelShape& shape) {
  if (config.overlap.value_or(false)) OverlapWeights{*list.parameters};
  const ValueId sources = list.outputs[shape.vector_types[0]];
  const ValueId targets = list.outputs[shape.vector_types[1]];
  const std::size_t width = list.values[sources].width;
  const ValueId output = list.add_value(0, 1, true);
  list.add(std::make_unique<LinkScoresOp>(LinkDecoder(*list.backend, *list.parameters, config.score, width),
                                          sources, targets, output),
           {.kind = OpLabel::Kind::score, .out = width});
  return output;
}

}  // namespace gnntrain
