#include "train/batch_feed.h"

namespace gnntrain {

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
  // Streamed rows are counted only where they have no nodes.
  for (const NodeRows& rows :
       std::span(batch.types)
           .first(batch.types.size() - (batch.rows && !batch.rows->nodes.empty() ? 1 : 0))) {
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

void BatchFeed::read_clocks(Usage& usage) const {
  const QueueStats queue = pipeline_.stats();
  // One task samples a batch and then gathers it, so the two are held up together, and neither starves.
  const auto stage = [&](const StageClock& clock) {
    return StageUsage{.busy = to_seconds(clock.busy()),
                      .blocked = to_seconds(queue.blocked),
                      .cpu = to_seconds(clock.cpu()),
                      .serial = to_seconds(clock.serial())};
  };
  if (read_clock_ != nullptr) usage.read = stage(*read_clock_);
  usage.sample = stage(clocks_.sample);
  usage.gather = stage(clocks_.gather);
  usage.transfer_cpu = to_seconds(transfer_.cpu());
  usage.cache_reads = cache_reads_;
  usage.cache_misses = cache_misses_;
  usage.batches = queue.made;
  usage.ready_at_steps = queue.ready_at_takes;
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
