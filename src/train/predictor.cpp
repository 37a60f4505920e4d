#include "train/predictor.h"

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
#include "train/batch_feed.h"
#include "train/exact_inference.h"
#include "train/sampled_inference.h"
#include "train/step_plan.h"
#include "train/training_batches.h"

namespace gnntrain {
namespace {

// Where a chunk carries no features it can be large enough to fill a GPU.
ChunkLimits chunk_limits(const Experiment& experiment, const Dataset& dataset, const Backend& backend) {
  constexpr std::size_t kMostValues = std::size_t{1} << 24;
  const ChunkLimits usual;
  if (!backend.gpu() || experiment.runtime.features != FeaturePlace::device) return usual;
  const NodeFeatures& features = dataset.features[0];
  const std::size_t widest = std::max<std::size_t>(
      {experiment.model.hidden, features.dense.width + features.sparse.width, dataset.classes.size()});
  return {std::clamp(kMostValues / widest, usual.rows, 8 * usual.rows), 2 * usual.edges};
}

}  // namespace

Predictor::Predictor(Shared shared)
    : experiment_(&shared.experiment),
      dataset_(&shared.dataset),
      backend_(&shared.backend),
      weighting_(&shared.weighting),
      gatherer_(&shared.gatherer),
      training_sampling_(std::move(shared.training_sampling)),
      inference_(inference_ops(experiment_->model, model_shape(*dataset_), *backend_, shared.parameters)),
      embedding_(inference_ops(experiment_->model, model_shape(*dataset_), *backend_, shared.parameters,
                               ModelOutput::embeddings)) {
  if (dataset_->links)
    decoder_.emplace(*backend_, shared.parameters, experiment_->model.score, experiment_->model.hidden);
}

PipelineLimits Predictor::pipeline_limits() const {
  return experiment_->runtime.pipeline_limits(thread_budget(), backend_->gpu().has_value());
}

std::unique_ptr<Inference> Predictor::make_inference(std::size_t type, std::span<const NodeId> nodes,
                                                     ModelOutput output, std::size_t cache_bytes) {
  Network& network = output == ModelOutput::scores ? inference_ : embedding_;
  if (experiment_->eval.is_exact() || experiment_->model.hops() == 0) {
    const GraphInputs inputs = {dataset_->graph, *weighting_, *gatherer_, type};
    return std::make_unique<ExactInference>(*backend_, network, inputs, nodes, cache_bytes,
                                            chunk_limits(*experiment_, *dataset_, *backend_));
  }
  const Sampling sampling = {
      &dataset_->graph, weighting_, {.fanout = experiment_->eval.fanout}, network.plan(), experiment_->seed};
  return std::make_unique<SampledInference>(
      *backend_, network, *dataset_, sampling, type, nodes,
      experiment_->train.batch_size.value_or(TrainConfig().batch_size.value()), pipeline_limits());
}

Evaluator Predictor::make_evaluator(Side side, std::size_t cache_bytes) {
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

DeviceArray<float> Predictor::vectors_of(std::size_t type) {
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

std::unique_ptr<LinkRanker> Predictor::make_ranker() {
  const Links& links = *dataset_->links;
  return std::make_unique<VectorRanker>(
      *backend_, decoder_.value(), experiment_->model.hidden, vectors_of(links.source_type),
      links.is_within_type() ? DeviceArray<float>(*backend_) : vectors_of(links.target_type));
}

// Each link sees a graph of its own, so it goes through the pipeline as in training, in batches of as many
// rows.
Scores Predictor::score_links_in_time(Side side) {
  const Links& links = *dataset_->links;
  const LinkSettings& settings = experiment_->task.links;
  const std::size_t size =
      divide_up(schedule_of(*experiment_, *dataset_).largest_batch() * (2 + settings.negatives),
                (2 + settings.eval_negatives) * ranks().count());
  const Share own = ranks().share(links.on(side).size());
  const auto draw = [&](std::uint64_t step, LinkExamples& examples) {
    draw_held_out_examples(links, settings, experiment_->seed, links.on(side), own.first + step * size,
                           std::min(size, own.count - step * size), examples);
  };
  Sampling held_out = training_sampling_();
  held_out.plan = inference_.plan();
  if (!experiment_->eval.is_exact()) held_out.config = {.fanout = experiment_->eval.fanout};
  const std::uint64_t steps = divide_up(own.count, size);
  BatchFeed feed(*backend_, steps, false, pipeline_limits(),
                 [&] { return std::make_unique<LinkBatchMaker>(links, draw, held_out, *gatherer_, true); });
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

void Predictor::infer_rows(Side side, FunctionRef<void(const Batch&, RowNotes&, ConstMatrix)> consume) {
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
  const Sampling none = {&dataset_->graph, weighting_, {}, inference_.plan()};
  BatchFeed feed(*backend_, steps, false, pipeline_limits(),
                 [&] { return std::make_unique<RowBatchMaker>(rows, stream, none, *gatherer_, keep); });
  for (std::uint64_t step = 0; step < steps; ++step) {
    const Batch& batch = feed.next();
    std::unique_lock lock(mutex);
    RowNotes own = std::move(notes.extract(step).mapped());
    lock.unlock();
    if (batch.labels.count > 0) consume(batch, own, inference_.infer(batch, dataset_->features.size()));
  }
  inference_.release();
}

}  // namespace gnntrain
