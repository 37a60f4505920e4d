#include "train/training_batches.h"

#include <utility>
#include <vector>

#include "task/link_batches.h"
#include "task/node_batches.h"

namespace gnntrain {

Schedule schedule_of(const Experiment& experiment, const Dataset& dataset) {
  return {dataset.examples(Side::train), experiment.train.batch_size, experiment.seed};
}

Sampling training_sampling(const Experiment& experiment, const Dataset& dataset,
                           const EdgeWeighting& weighting, BatchPlan plan) {
  Sampling sampling = {&dataset.graph, &weighting, experiment.sampler, std::move(plan), experiment.seed};
  if (experiment.model.hops() == 0) return sampling;
  sampling.has_times = dataset.links && dataset.links->has_times();
  sampling.order = RowOrder::for_sampler(dataset.graph, experiment.sampler.type, dataset.links != nullptr,
                                         sampling.has_times);
  return sampling;
}

std::unique_ptr<BatchMaker> make_batch_maker(const Experiment& experiment, const Dataset& dataset,
                                             const Schedule& schedule, const Sampling& sampling,
                                             const FeatureGatherer& gatherer) {
  if (!dataset.links) return std::make_unique<NodeBatchMaker>(dataset, schedule, sampling, gatherer);
  auto draw = [&, numbers = std::vector<std::uint32_t>()](std::uint64_t step,
                                                          LinkExamples& examples) mutable {
    schedule.examples_of(step, numbers);
    draw_training_examples(*dataset.links, experiment.task.links, experiment.seed, step, numbers, examples);
  };
  return std::make_unique<LinkBatchMaker>(*dataset.links, std::move(draw), sampling, gatherer);
}

TrialBatches::TrialBatches(Experiment experiment, const Dataset& dataset, BatchPlan plan)
    : experiment_(std::move(experiment)),
      schedule_(schedule_of(experiment_, dataset)),
      weighting_(dataset.graph, Reduction::sum),
      gatherer_(dataset.graph, dataset.features) {
  Sampling sampling = training_sampling(experiment_, dataset, weighting_, std::move(plan));
  sampling.counts_last_hop = !sampling.has_times;
  maker_ = make_batch_maker(experiment_, dataset, schedule_, sampling, gatherer_);
}

}  // namespace gnntrain
