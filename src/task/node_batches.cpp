#include "task/node_batches.h"

#include "sample/device_sampler.h"

namespace gnntrain {

std::span<const NodeId> NodeBatchMaker::choose_targets(std::uint64_t step) {
  schedule_->examples_of(step, targets_);
  const Share own = take_share(targets_.size());
  for (std::size_t at = 0; at < own.count; ++at)
    targets_[at] = dataset_->split.train[targets_[own.first + at]];
  targets_.resize(own.count);
  return targets_;
}

const Neighborhood& NodeBatchMaker::sample(std::uint64_t step) {
  return sampler().sample(dataset_->labelled_type, choose_targets(step), step);
}

bool NodeBatchMaker::sample_on_device(std::uint64_t step, Batch& batch) {
  const Sampling& sampling = sampler().sampling();
  if (sampling.drawn_from == nullptr) return false;
  DeviceSampler(sampling, *sampling.drawn_from).sample(choose_targets(step), step, batch);
  return true;
}

void NodeBatchMaker::add_examples(Batch& batch) {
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
}

}  // namespace gnntrain
