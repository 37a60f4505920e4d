#include "train/learner.h"

#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include "base/parallel.h"
#include "task/link_batches.h"
#include "task/link_scores.h"
#include "task/row_scorer.h"
#include "task/scorer.h"
#include "task/vector_ranker.h"
#include "train/batch_estimate.h"
#include "train/exact_inference.h"
#include "train/feature_placement.h"
#include "train/sampled_inference.h"
#include "train/step_plan.h"
#include "train/training_batches.h"

namespace gnntrain {
namespace {

Optimizer initialized_optimizer(const Experiment& experiment, const Schedule& schedule, Backend& backend,
                                Parameters& parameters) {
  parameters.initialize(experiment.seed);
  const TrainConfig& train = experiment.train;
  return {backend,
          parameters,
          {.type = train.optimizer,
           .learning_rate = train.lr,
           .weight_decay = train.weight_decay,
           .momentum = train.momentum},
          {train.lr_schedule, train.warmup_steps, train.most_steps(schedule.steps_per_epoch()), train.min_lr},
          train.clip_norm};
}

}  // namespace

Learner::Learner(const Experiment& experiment, const Dataset& dataset, Backend& backend)
    : experiment_(&experiment),
      dataset_(&dataset),
      backend_(&backend),
      schedule_(schedule_of(experiment, dataset)),
      weighting_(dataset.graph, experiment.model.reduction()),
      resident_(backend, dataset.features[0].dense),
      gatherer_(dataset.graph, dataset.features, dataset.shards.get()),
      parameters_(backend),
      training_(training_ops(experiment.model, model_shape(dataset), training_options(experiment, dataset),
                             backend, parameters_)),
      inference_(inference_ops(experiment.model, model_shape(dataset), backend, parameters_)),
      embedding_(inference_ops(experiment.model, model_shape(dataset), backend, parameters_,
                               ModelOutput::embeddings)),
      decoder_(dataset.links ? std::make_optional<LinkDecoder>(backend, parameters_, experiment.model.score,
                                                               experiment.model.hidden)
                             : std::nullopt),
      optimizer_(initialized_optimizer(experiment, schedule_, backend, parameters_)),
      loss_(backend, dataset, experiment.task),
      op_clock_(backend.make_op_clock()) {
  training_.time_with(*op_clock_);
  if (experiment.train.wide_ftrl)
    optimizer_.use_ftrl_for_wide(experiment.train.wide_lr, experiment.train.wide_l1);
  if (training_.plan().back().reduced && can_reduce_once(experiment, dataset))
    gatherer_.reduce_all(weighting_);
  if (!backend.gpu() || !dataset.graph.is_plain() || dataset.shards || dataset.rows) return;
  fill_resident(resident_, experiment, dataset, backend, weighting_, gatherer_);
  gatherer_.rely_on(resident_);
}

PipelineLimits Learner::pipeline_limits() const {
  return experiment_->runtime.pipeline_limits(thread_budget(), backend_->gpu().has_value());
}

// It may have to sort the graph's rows, which predicting does not need.
const Sampling& Learner::sampling() {
  if (!sampling_) {
    sampling_ = training_sampling(*experiment_, *dataset_, weighting_, training_.plan());
    sampling_->counts_last_hop = !gatherer_.reads_sampled_edges();
  }
  return *sampling_;
}

std::unique_ptr<BatchFeed> Learner::make_feed(std::uint64_t steps, std::uint64_t done) {
  const std::shared_ptr<RowStream> stream = training_stream(*experiment_, *dataset_, done, done + steps);
  auto feed = std::make_unique<BatchFeed>(
      *backend_, steps, batches_repeat(*experiment_, *dataset_), pipeline_limits(),
      [this, stream, &sampling = sampling()] {
        return make_batch_maker(*experiment_, *dataset_, schedule_, sampling, gatherer_, stream);
      },
      done);
  if (stream) feed->set_read_clock(stream->clock());
  return feed;
}

std::unique_ptr<Inference> Learner::make_inference(std::size_t type, std::span<const NodeId> nodes,
                                                   ModelOutput output, std::size_t cache_bytes) {
  Network& network = output == ModelOutput::scores ? inference_ : embedding_;
  if (experiment_->eval.is_exact() || experiment_->model.hops() == 0) {
    const GraphInputs inputs = {dataset_->graph, weighting_, gatherer_, type};
    return std::make_unique<ExactInference>(*backend_, network, inputs, nodes, cache_bytes);
  }
  const Sampling sampling = {
      &dataset_->graph, &weighting_, {.fanout = experiment_->eval.fanout}, network.plan(), experiment_->seed};
  return std::make_unique<SampledInference>(
      *backend_, network, *dataset_, sampling, type, nodes,
      experiment_->train.batch_size.value_or(TrainConfig().batch_size.value()), pipeline_limits());
}

Evaluator Learner::make_evaluator(Side side, std::size_t cache_bytes) {
  if (dataset_->rows) {
    return [this, side] {
      RowScorer scorer(*backend_, *dataset_, experiment_->task);
      infer_rows(side, [&](const Batch& batch, const RowNotes& notes, ConstMatrix outputs) {
        scorer.add(batch, notes, outputs);
      });
      return scorer.finish();
    };
  }
  if (evaluates_in_time(*experiment_, *dataset_)) return [this, side] { return score_links_in_time(side); };
  if (dataset_->links) {
    return [this, side] {
      return score_links(*make_ranker(), *dataset_->links, side, experiment_->task.links, experiment_->seed);
    };
  }
  const std::span<const NodeId> nodes = dataset_->split.on(side);
  return
      [inference = std::shared_ptr(make_inference(
           dataset_->labelled_type, ranks().share(nodes.size()).of(nodes), ModelOutput::scores, cache_bytes)),
       scorer = std::make_shared<Scorer>(*backend_, *dataset_, nodes, experiment_->task)] {
        inference->run([&](std::size_t first, ConstMatrix logits) { scorer->add(first, logits); });
        return scorer->finish();
      };
}

DeviceArray<float> Learner::vectors_of(std::size_t type) {
  const std::size_t count = dataset_->graph.types()[type].count;
  const std::size_t width = experiment_->model.hidden;
  const Share own = ranks().share(count);
  std::vector<NodeId> nodes(own.count);
  std::iota(nodes.begin(), nodes.end(), own.first);
  DeviceArray<float> vectors(*backend_);
  vectors.reset_anywhere(count * width);
  make_inference(type, nodes, ModelOutput::embeddings)->run([&](std::size_t first, ConstMatrix rows) {
    backend_->run(Elementwise{rows, {}, {vectors.data() + first * width, rows.rows, width}});
  });
  if (ranks().count() > 1) {
    std::vector<float> part(own.count * width);
    backend_->download(vectors.data().as<const std::byte>(), std::as_writable_bytes(std::span(part)));
    vectors.write(0, ranks().concatenate<float>(part));
  }
  return vectors;
}

std::unique_ptr<LinkRanker> Learner::make_ranker() {
  const Links& links = *dataset_->links;
  return std::make_unique<VectorRanker>(
      *backend_, decoder_.value(), experiment_->model.hidden, vectors_of(links.source_type),
      links.is_within_type() ? DeviceArray<float>(*backend_) : vectors_of(links.target_type));
}

// Each link sees a graph of its own, so it goes through the pipeline as in training, in batches of as many
// rows.
Scores Learner::score_links_in_time(Side side) {
  const Links& links = *dataset_->links;
  const LinkSettings& settings = experiment_->task.links;
  const std::size_t size = divide_up(schedule_.largest_batch() * (2 + settings.negatives),
                                     (2 + settings.eval_negatives) * ranks().count());
  const Share own = ranks().share(links.on(side).size());
  const auto draw = [&](std::uint64_t step, LinkExamples& examples) {
    draw_held_out_examples(links, settings, experiment_->seed, links.on(side), own.first + step * size,
                           std::min(size, own.count - step * size), examples);
  };
  Sampling held_out = sampling();
  held_out.plan = inference_.plan();
  if (!experiment_->eval.is_exact()) held_out.config = {.fanout = experiment_->eval.fanout};
  const std::uint64_t steps = divide_up(own.count, size);
  BatchFeed feed(*backend_, steps, false, pipeline_limits(),
                 [&] { return std::make_unique<LinkBatchMaker>(links, draw, held_out, gatherer_, true); });
  LinkTally tally(settings);
  LinkExamples examples;
  std::vector<float> scores;
  for (std::uint64_t step = 0; step < steps; ++step) {
    const ConstMatrix output = inference_.infer(feed.next(), links.target_type);
    scores.resize(output.size());
    backend_->download(output.data.as<const std::byte>(), std::as_writable_bytes(std::span(scores)));
    draw(step, examples);
    tally.add(examples, scores);
  }
  inference_.release();
  return tally.finish();
}

void Learner::infer_rows(Side side, FunctionRef<void(const Batch&, RowNotes&, ConstMatrix)> consume) {
  constexpr std::size_t kRows = 4096;  // Of a rank's batch.
  const Rows& rows = *dataset_->rows;
  for (const std::size_t type : std::set(rows.node_types.begin(), rows.node_types.end()))
    inference_.set_vectors(type, vectors_of(type));
  const std::uint64_t steps = divide_up(rows.count(side), kRows * ranks().count());
  const auto stream = std::make_shared<RowStream>(rows,
                                                  RowPlan{rows.survey.pieces,
                                                          side,
                                                          rows.count(side),
                                                          steps,
                                                          rows.source.config().parts_per_chunk,
                                                          {},
                                                          ranks().index(),
                                                          ranks().count()},
                                                  0, steps);
  std::mutex mutex;
  std::map<std::uint64_t, RowNotes> notes;
  const auto keep = [&](std::uint64_t step, RowNotes own) {
    const std::lock_guard lock(mutex);
    notes[step] = std::move(own);
  };
  const Sampling none = {&dataset_->graph, &weighting_, {}, inference_.plan()};
  BatchFeed feed(*backend_, steps, false, pipeline_limits(),
                 [&] { return std::make_unique<RowBatchMaker>(rows, stream, none, gatherer_, keep); });
  for (std::uint64_t step = 0; step < steps; ++step) {
    const Batch& batch = feed.next();
    std::unique_lock lock(mutex);
    RowNotes own = std::move(notes.extract(step).mapped());
    lock.unlock();
    if (batch.labels.count > 0) consume(batch, own, inference_.infer(batch, dataset_->features.size()));
  }
  inference_.release();
}

void Learner::train_on(const Batch& batch, std::uint64_t step) {
  backend_->begin_step();
  if (++steps_taken_ > Outcome::kWarmUpSteps) op_clock_->begin_step();
  if (batch.labels.count == 0) {
    parameters_.clear_gradients();
  } else {
    const Network::Output output = training_.forward(batch, experiment_->seed, step);
    {
      const Span span("loss", TraceEvent::Kind::op);
      loss_.add(output, batch, step);
      op_clock_->charge(training_.op_count() + 1);
    }
    training_.backward(batch);
  }
  {
    const Span span("optimizer", TraceEvent::Kind::op);
    optimizer_.step();
    op_clock_->charge(training_.op_count() + 2);
  }
  backend_->end_step();
}

std::vector<OpUsage> Learner::op_usage() {
  const std::vector<OpLabel> labels = step_ops(*experiment_, *dataset_);
  std::vector<OpUsage> ops;
  for (const OpTime& time : op_clock_->means()) ops.push_back({labels.at(ops.size()), time});
  // The optimizer's time would be mostly that of waiting for other ranks, which is no op's.
  if (ranks().count() > 1 && !ops.empty()) ops.back().time = {};
  return ops;
}

}  // namespace gnntrain
