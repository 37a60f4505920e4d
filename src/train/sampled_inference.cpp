#include "train/sampled_inference.h"

#include "sample/pack.h"

namespace gnntrain {
namespace {

struct Producer {
  std::optional<NeighborSampler> sampler;
  Array<float> scratch;
};

}  // namespace

SampledInference::SampledInference(Backend& backend, Network& network, const Dataset& dataset,
                                   Sampling sampling, std::size_t type, std::span<const NodeId> targets,
                                   std::size_t batch_size, PipelineLimits limits)
    : backend_(&backend),
      network_(&network),
      type_(type),
      sampling_(std::move(sampling)),
      gatherer_(dataset.graph, dataset.features, dataset.shards.get()),
      targets_(targets.begin(), targets.end()),
      batch_size_(batch_size),
      limits_(limits) {}

void SampledInference::run(FunctionRef<void(std::size_t, ConstMatrix)> consume) {
  std::vector<Producer> producers(limits_.producers);
  std::vector<Batch> batches;
  while (batches.size() < limits_.slots) batches.emplace_back(*backend_);
  Pipeline pipeline(divide_up(targets_.size(), batch_size_), limits_, [&](const Job& job) {
    auto& [sampler, scratch] = producers[job.producer];
    if (!sampler) sampler.emplace(sampling_);
    const std::span<const NodeId> rest = std::span(targets_).subspan(job.index * batch_size_);
    const Neighborhood& drawn =
        sampler->sample(type_, rest.first(std::min(batch_size_, rest.size())), kEvaluationStep);
    Batch& batch = batches[job.slot];
    pack_structure(*sampling_.graph, sampling_.plan, drawn, batch);
    gatherer_.gather(sampling_.plan, drawn, batch, scratch);
    return batch.buffer.bytes();
  });
  for (std::size_t first = 0; first < targets_.size(); first += batch_size_) {
    Batch& batch = batches[pipeline.take()];
    batch.buffer.send();
    consume(first, network_->infer(batch, type_));
    batch.buffer.reclaim();
  }
  network_->release();
}

}  // namespace gnntrain
