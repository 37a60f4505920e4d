#include "train/training_batches.h"

#include <utility>
#include <vector>

#include "task/link_batches.h"
#include "task/node_batches.h"
#include "task/row_batches.h"

namespace gnntrain {

Schedule schedule_of(const Experiment& experiment, const Dataset& dataset) {
  // A trained model may be opened without any rows to train on.
  return {std::max<std::size_t>(dataset.examples(Side::train), 1), experiment.train.batch_size,
          experiment.seed};
}

std::shared_ptr<RowStream> training_stream(const Experiment& experiment, const Dataset& dataset,
                                           std::uint64_t first, std::uint64_t end) {
  const Rows* rows = dataset.rows.get();
  if (rows == nullptr) return nullptr;
  const RowPlan plan = {rows->survey.pieces,
                        Side::train,
                        rows->count(Side::train),
                        schedule_of(experiment, dataset).steps_per_epoch(),
                        rows->source.config().parts_per_chunk,
                        experiment.seed,
                        ranks().index(),
                        ranks().count()};
  return std::make_shared<RowStream>(*rows, plan, first, end);
}

Sampling training_sampling(const Experiment& experiment, const Dataset& dataset,
                           const EdgeWeighting& weighting, BatchPlan plan) {
  Sampling sampling = {&dataset.graph, &weighting, experiment.sampler, std::move(plan), experiment.seed};
  if (experiment.model.hops() == 0) return sampling;
  sampling.has_times = dataset.links && dataset.links->has_times();
  sampling.order = RowOrder::for_sampler(dataset.graph, experiment.sampler.type,
                                         dataset.links || dataset.rows, sampling.has_times);
  return sampling;
}

std::unique_ptr<BatchMaker> make_batch_maker(const Experiment& experiment, const Dataset& dataset,
                                             const Schedule& schedule, const Sampling& sampling,
                                             const FeatureGatherer& gatherer,
                                             std::shared_ptr<RowStream> stream) {
  if (dataset.rows)
    return std::make_unique<RowBatchMaker>(*dataset.rows, std::move(stream), sampling, gatherer);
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
  maker_ = make_batch_maker(experiment_, dataset, schedule_, sampling, gatherer_,
                            training_stream(experiment_, dataset, 0, 0));
}

}  // namespace gnntrain
