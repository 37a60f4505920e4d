#include "gather/batch_feed.h"

#include "gather/device_sampler.h"
#include "sample/pack.h"

namespace gnntrain {

void BatchMaker::make(std::uint64_t step, Batch& batch, ProducerClocks& clocks) {
  read(step);
  const Sampling& sampling = sampler_.sampling();
  const Neighborhood* neighborhood = nullptr;
  {
    const StageClock::Work work(clocks.sample);
    if (sampling.is_on_device) {
      DeviceSampler(sampling, *gatherer_).sample(targets_of(step), step, batch);
    } else {
      neighborhood = &sample(step);
      pack_structure(*sampling.graph, sampling.plan, *neighborhood, batch);
    }
  }
  const StageClock::Work work(clocks.gather);
  batch.examples = examples_;
  add_examples(batch);
  batch.other_examples = other_examples_;
  if (neighborhood != nullptr) gatherer_->gather(sampling.plan, *neighborhood, batch, scratch_);
}

BatchFeed::BatchFeed(Backend& backend, std::uint64_t steps, bool repeats, PipelineLimits limits,
                     std::function<std::unique_ptr<BatchMaker>()> new_maker, std::uint64_t first_step)
    : first_step_(first_step),
      repeats_(repeats),
      on_gpu_(backend.gpu().has_value()),
      new_maker_(std::move(new_maker)),
      makers_(limits.producers),
      pipeline_(repeats ? 1 : steps, repeats ? PipelineLimits{} : limits,
                [this](const Job& job) { return produce(job); }) {
  while (batches_.size() < limits.slots) batches_.emplace_back(backend);
}

std::size_t BatchFeed::produce(const Job& job) {
  std::unique_ptr<BatchMaker>& maker = makers_[job.producer];
  if (!maker) maker = new_maker_();
  if (batches_[job.slot].buffer.bytes() == 0) batches_[job.slot].buffer.expect(latest_bytes_);
  maker->make(first_step_ + job.index, batches_[job.slot], clocks_);
  if (repeats_) maker.reset();
  return latest_bytes_ = batches_[job.slot].buffer.bytes();
}

const Batch& BatchFeed::next() {
  if (current_ == nullptr || !repeats_) {
    finish();
    current_ = &batches_[pipeline_.take()];
    current_->buffer.await();
    std::optional<StageClock::Work> work;
    if (on_gpu_) work.emplace(transfer_);
    current_->buffer.send();
  }
  count(*current_);
  return *current_;
}

void BatchFeed::finish() {
  if (current_ != nullptr && !repeats_) current_->buffer.reclaim();
}

void BatchFeed::count(const Batch& batch) {
  ++steps_;
  drawn_on_device_ = batch.types[0].nodes.is_drawn;
  nodes_.resize(batch.types[0].counts.size());
  edges_.resize(batch.blocks.size());
  // Examples that name no nodes are counted in their place.
  if (std::ranges::all_of(batch.types, [](const NodeRows& rows) { return rows.counts[0] == 0; }))
    nodes_[0] += batch.examples;
  for (const NodeRows& rows : batch.types) {
    for (std::size_t level = 0; level < nodes_.size(); ++level) nodes_[level] += rows.counts[level];
    if (!rows.lookup || !rows.lookup->is_cache) continue;
    cache_reads_ += rows.lookup->places.count;
    cache_misses_ += rows.lookup->extra.count / rows.lookup->table.row_bytes();
  }
  for (std::size_t level = 0; level < edges_.size(); ++level) {
    for (const Block& block : batch.blocks[level]) {
      edges_[level] += block.drawn;
      reduced_on_device_ = block.on_device.has_value();
    }
  }
}

BatchShape BatchFeed::mean_shape() const {
  const auto mean = [&](std::uint64_t sum) { return static_cast<double>(sum) / static_cast<double>(steps_); };
  BatchShape shape = {.reduced_on_device = reduced_on_device_, .drawn_on_device = drawn_on_device_};
  for (const std::uint64_t sum : nodes_) shape.nodes.emplace_back(mean(sum));
  for (const std::uint64_t sum : edges_) shape.edges.push_back(mean(sum));
  shape.nodes.resize(shape.edges.size() + 1);
  return shape;
}

}  // namespace gnntrain
