#include "task/node_batches.h"

#include "sample/pack.h"

namespace gnntrain {

NodeBatchMaker::NodeBatchMaker(const Dataset& dataset, const Schedule& schedule, const Sampling& sampling,
                               const FeatureGatherer& gatherer)
    : dataset_(&dataset),
      schedule_(&schedule),
      gatherer_(&gatherer),
      plan_(sampling.plan),
      sampler_(sampling) {}

void NodeBatchMaker::make(std::uint64_t step, Batch& batch, ProducerClocks& clocks) {
  const Neighborhood* neighborhood = nullptr;
  {
    const StageClock::Work work(clocks.sample);
    schedule_->examples_of(step, targets_);
    for (NodeId& target : targets_) target = dataset_->split.train[target];
    neighborhood = &sampler_.sample(dataset_->labelled_type, targets_, step);
    pack_structure(dataset_->graph, plan_, *neighborhood, batch);
  }
  const StageClock::Work work(clocks.gather);
  batch.labels = batch.buffer.add<std::int32_t>(targets_.size());
  const std::span<std::int32_t> labels = batch.buffer.host(batch.labels);
  for (std::size_t row = 0; row < labels.size(); ++row) labels[row] = dataset_->labels[targets_[row]];
  if (dataset_->targets.kind != LabelKind::one_class) {
    const std::size_t width = dataset_->classes.size();
    batch.targets = batch.buffer.add<float>(targets_.size() * width);
    const std::span<float> rows = batch.buffer.host(batch.targets);
    for (std::size_t row = 0; row < targets_.size(); ++row)
      dataset_->targets.write(targets_[row], rows.subspan(row * width, width));
  }
  gatherer_->gather(plan_, *neighborhood, batch, scratch_);
}

}  // namespace gnntrain
