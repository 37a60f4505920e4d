#include "gather/batch_feed.h"

#include "gather/device_sampler.h"
#include "sample/pack.h"

namespace gnntrain {

namespace {

void add_at(std::vector<std::vector<double>>& sums, std::size_t level, std::size_t part, std::size_t count) {
  sums.resize(std::max(sums.size(), level + 1));
  sums[level].resize(std::max(sums[level].size(), part + 1));
  sums[level][part] += static_cast<double>(count);
}

}  // namespace

void BatchShape::add_nodes(std::size_t level, std::size_t type, std::size_t count) {
  add_at(nodes_by_type, level, type, count);
  nodes.resize(std::max(nodes.size(), level + 1));
  nodes[level] = nodes[level].value_or(0) + static_cast<double>(count);
}

void BatchShape::add_edges(std::size_t level, std::size_t relation, std::size_t count) {
  add_at(edges_by_relation, level, relation, count);
  edges.resize(edges_by_relation.size());
  edges[level] += static_cast<double>(count);
}

BatchShape BatchShape::divided_by(std::uint64_t batches) const {
  BatchShape means = *this;
  const auto divide = [&](std::vector<double>& sums) {
    for (double& sum : sums) sum /= static_cast<double>(batches);
  };
  for (std::optional<double>& sum : means.nodes) sum = sum.value_or(0) / static_cast<double>(batches);
  means.nodes.resize(edges.size() + 1);
  divide(means.edges);
  std::ranges::for_each(means.nodes_by_type, divide);
  std::ranges::for_each(means.edges_by_relation, divide);
  return means;
}

void BatchMaker::make(std::uint64_t step, Batch& batch, ProducerClocks& clocks) {
  read(step);
  const Sampling& sampling = sampler_.sampling();
  const Neighborhood* neighborhood = nullptr;
  {
    const StageClock::Work work(clocks.sample);
    neighborhood = &sample(step);
    if (sampling.is_on_device) {
      DeviceSampler(sampling, *gatherer_).sample(*neighborhood, step, batch);
    } else {
      pack_structure(*sampling.graph, sampling.plan, *neighborhood, batch);
    }
  }
  const StageClock::Work work(clocks.gather);
  batch.examples = examples_;
  add_examples(batch);
  batch.other_examples = other_examples_;
  if (!sampling.is_on_device) gatherer_->gather(sampling.plan, *neighborhood, batch, scratch_);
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
  sums_.drawn_on_device = batch.types[0].nodes.is_drawn;
  for (std::size_t type = 0; type < batch.types.size(); ++type) {
    const NodeRows& rows = batch.types[type];
    for (std::size_t level = 0; level < rows.counts.size(); ++level)
      sums_.add_nodes(level, type, rows.counts[level]);
    if (!rows.lookup || !rows.lookup->is_cache) continue;
    cache_reads_ += rows.lookup->places.count;
    cache_misses_ += rows.lookup->extra.count / rows.lookup->table.row_bytes();
  }
  add_at(sums_.nodes_by_type, 0, batch.types.size(), batch.examples);
  // Examples that name no nodes are counted in their place.
  if (std::ranges::all_of(batch.types, [](const NodeRows& rows) { return rows.counts[0] == 0; }))
    sums_.nodes[0] = sums_.nodes[0].value_or(0) + static_cast<double>(batch.examples);
  for (std::size_t level = 0; level < batch.blocks.size(); ++level) {
    for (std::size_t relation = 0; relation < batch.blocks[level].size(); ++relation) {
      sums_.add_edges(level, relation, batch.blocks[level][relation].drawn);
      sums_.reduced_on_device |= batch.blocks[level][relation].on_device.has_value();
    }
  }
}

}  // namespace gnntrain
