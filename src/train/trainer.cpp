#include "train/trainer.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "base/parallel.h"
#include "dist/feature_shards.h"
#include "experiment/memory_plan.h"
#include "gather/edge_shards.h"
#include "io/file.h"
#include "io/mapped_pages.h"
#include "io/mappings.h"
#include "task/metrics/intervals.h"
#include "train/checkpointer.h"
#include "train/trainer_clock.h"

namespace gnntrain {
namespace {

using Phase = TrainerClock::Phase;

constexpr Duration kProgressInterval = std::chrono::milliseconds(100);

// For the chunks of validation that are kept. Making them takes a CPU little beside using them, but a GPU
// would wait for it every time.
std::size_t validation_cache_bytes(const Backend& backend) {
  const std::optional<GpuInfo> gpu = backend.gpu();
  return gpu ? gpu->free_bytes / 8 : kKeptValidationBytes;
}

// Its last stint is that of the present ranks.
Position first_position(const Start& start, const Task& task, const Schedule& schedule) {
  Position at = start.resumed ? start.resumed->position : Position();
  const std::size_t ranks = task.ranks().count();
  if (!at.stints.empty()) {
    if (at.stints.back().ranks != ranks) at.stints.push_back({at.steps, ranks});
    return at;
  }
  if (at.steps % schedule.steps_per_epoch() != 0 && dynamic_cast<const OrderedByRanks*>(&task) != nullptr) {
    spdlog::warn(
        "this checkpoint is from an earlier release, which did not note the number of ranks; unless that was "
        "{}, the rest of this epoch repeats some rows and skips others",
        ranks);
  }
  at.stints = {{0, ranks}};
  return at;
}

struct Snapshot {
  std::uint64_t steps = 0;
  std::vector<float> weights;
};

class Trainer {
 public:
  Trainer(const Experiment& experiment, const Task& task, Learner& learner, RunFolder& folder,
          Observer& observer, Start& start)
      : experiment_(experiment),
        task_(task),
        learner_(learner),
        folder_(folder),
        observer_(observer),
        most_steps_(
            std::min(experiment.train.most_steps(learner.schedule().steps_per_epoch()),
                     start.epochs.value_or(experiment.train.epochs) * learner.schedule().steps_per_epoch())),
        at_(first_position(start, task, learner.schedule())),
        first_step_(at_.steps),
        checkpointer_(experiment, task.ranks(), start.data, learner, folder, start.program),
        best_weights_(start.resumed ? checkpointer_.restore(*start.resumed) : std::vector<float>()),
        feed_(learner.make_feed(most_steps_ - first_step_, first_step_, at_.stints)),
        latest_{first_step_, learner.parameters().values().download()} {
    start.resumed.reset();
  }

  // Leaves the best weights in the learner and in the folder.
  Outcome run(bool ends_with_checkpoint) {
    if (most_steps_ == 0) {
      keep_first_weights();
    } else if (experiment_.train.warmup_steps >= most_steps_) {
      spdlog::warn(
          "train.warmup_steps is {}, so the warm-up takes up all of this run, which ends with step {}",
          experiment_.train.warmup_steps, most_steps_);
    }
    while (at_.steps < most_steps_ && !out_of_patience() && !outcome_.fell_behind) run_epoch();
    // A checkpoint does not say that the run fell behind, so from an earlier one it falls behind again.
    if (ends_with_checkpoint && at_.steps > first_step_ && !outcome_.fell_behind) save_checkpoint();
    outcome_.epochs = at_.epochs;
    outcome_.steps = at_.steps;
    outcome_.best = at_.best;
    outcome_.usage = usage();
    outcome_.eval_seconds = clock_.seconds_in(Phase::evaluating);
    outcome_.batch = feed_->mean_shape();
    outcome_.producers = feed_->producers();
    outcome_.queue_capacity = feed_->queue().capacity;
    outcome_.batch_bytes = feed_->queue().largest_bytes;
    outcome_.ops = learner_.op_usage();
    outcome_.gpu_spans = learner_.backend().spans();
    const PageFaults faults = page_faults();
    outcome_.page_faults = {faults.minor - faults_before_.minor, faults.major - faults_before_.major};
    if (const auto throttled = cgroup_throttled_seconds()) {
      outcome_.throttled_seconds = *throttled - throttled_before_.value_or(0);
    }
    learner_.parameters().values().upload(best_weights_);
    task_.check_files_unchanged();
    folder_.save_model(learner_.parameters().stream(best_weights_));
    return outcome_;
  }

 private:
  // As epoch 0, which has no training loss.
  void keep_first_weights() {
    EpochRecord record = {.train = {.loss = std::nan("")}, .picked_by = experiment_.task.metric.value()};
    if (wants_validation()) record.val = validate();
    keep_if_best(record);
  }

  void run_epoch() {
    EpochRecord record = {.epoch = at_.epochs + 1, .picked_by = experiment_.task.metric.value()};
    const std::uint64_t last_step =
        std::min(most_steps_, record.epoch * learner_.schedule().steps_per_epoch());
    while (at_.steps < last_step) {
      if (at_.steps > first_step_ && checkpointer_.is_due(at_.steps)) save_checkpoint();
      run_step(last_step);
    }
    ++at_.epochs;
    record.steps = at_.steps;
    record.learning_rate = learner_.optimizer().rate_at(at_.steps);
    record.train = close_epoch();
    if (wants_validation()) record.val = validate();
    const Usage now = usage();
    record.usage = now.since(std::exchange(before_epoch_, now));

    task_.check_files_unchanged();
    const std::optional<double> best_before = at_.best.val ? (*at_.best.val)[record.picked_by] : std::nullopt;
    keep_if_best(record);
    outcome_.fell_behind = best_before && is_behind_pace(record, *best_before);
    observer_.finished_epoch(record);
  }

  void run_step(std::uint64_t last_of_epoch) {
    const Batch* batch = nullptr;
    {
      const TrainerClock::In phase(clock_, Phase::waiting);
      batch = &feed_->next();
    }
    {
      const TrainerClock::In phase(clock_, Phase::computing);
      learner_.train_on(*batch, ++at_.steps);
      feed_->finish();
      // The clocks are read after these steps, so the device must have caught up.
      if (at_.steps - first_step_ <= Outcome::kWarmUpSteps || at_.steps == last_of_epoch)
        learner_.backend().wait();
    }
    examples_ += batch->examples + batch->other_examples;
    if (at_.steps - first_step_ <= Outcome::kWarmUpSteps) outcome_.warm_up = usage();
    if (wall_time() < next_progress_ || !task_.ranks().is_first()) return;

    next_progress_ = wall_time() + kProgressInterval;
    const std::optional<LossTotals> totals = learner_.loss().recent_totals();
    if (totals)
      observer_.progressed(
          {at_.epochs + 1, at_.steps, most_steps_, examples_, scores_of(*totals).loss, first_step_});
  }

  void check_loss(const LossTotals& totals) {
    if (totals.first_bad_step != 0) {
      diverge(totals.first_bad_step - 1,
              fmt::format("the loss is not finite at step {}", totals.first_bad_step));
    }
  }

  TrainScores scores_of(const LossTotals& totals) {
    check_loss(totals);
    const auto rows = static_cast<double>(totals.rows);
    if (!applies(Metric::accuracy, task_.problem())) return {totals.loss / rows};
    return {totals.loss / rows, static_cast<double>(totals.correct) / rows};
  }

  TrainScores close_epoch() {
    const TrainScores scores = scores_of(learner_.loss().totals());
    learner_.loss().clear();
    take_snapshot();
    return scores;
  }

  void take_snapshot() {
    if (latest_.steps == at_.steps) return;
    earlier_ = std::exchange(latest_, {});
    latest_ = {at_.steps, learner_.parameters().values().download()};
    if (task_.ranks().count() > 1) {
      // Batch norm's statistics are each rank's own, and unlike machines round differently.
      task_.ranks().broadcast(std::span(latest_.weights));
      learner_.parameters().values().write(0, latest_.weights);
    }
    if (!std::ranges::all_of(latest_.weights, [](float weight) { return std::isfinite(weight); })) {
      diverge(at_.steps, fmt::format("the weights are not finite after step {}", at_.steps));
    }
  }

  // A run that has diverged must not replace a checkpoint that is good.
  void save_checkpoint() {
    check_loss(learner_.loss().totals());
    take_snapshot();
    task_.check_files_unchanged();
    checkpointer_.save(at_, latest_.weights, best_weights_);
  }

  // The weights after `bad_steps` steps are the first that are known to be bad.
  [[noreturn]] void diverge(std::uint64_t bad_steps, const std::string& cause) {
    task_.check_files_unchanged();
    const Snapshot& good = latest_.steps < bad_steps ? latest_ : earlier_;
    std::string fix = "lower train.lr, or scale the features with data.normalize";
    if (!good.weights.empty()) {
      const auto path = folder_.save_last_good(learner_.parameters().stream(good.weights));
      fix += fmt::format("; the weights from before step {} are in {}", good.steps + 1, path.string());
    }
    throw TrainingError(cause, fix);
  }

  bool wants_validation() const {
    const EvalEvery& every = experiment_.train.eval_every;
    if (task_.count(Split::val) == 0 || every.when == EvalEvery::When::never) return false;
    return at_.steps == most_steps_ ||
           (every.when == EvalEvery::When::epochs && at_.epochs % every.epochs == 0);
  }

  Scores validate() {
    {
      const TrainerClock::In phase(clock_, Phase::waiting);
      feed_->pause();
    }
    const TrainerClock::In phase(clock_, Phase::evaluating);
    const std::optional<GpuUsage> before = gpu_usage();
    if (!validator_)
      validator_ = task_.validator(learner_.scorer(), validation_cache_bytes(learner_.backend()));
    const Usage shards_before = shard_usage();
    Scores scores = validator_();
    std::ranges::copy(
        learner_.parameters().statistics(),
        latest_.weights.begin() + static_cast<std::ptrdiff_t>(learner_.parameters().learned_size()));
    shard_origin_ = shard_totals().since(shards_before);
    if (before) gpu_origin_ = learner_.backend().usage().value().since(*before);
    if (!std::isfinite(scores.loss))
      diverge(at_.steps, fmt::format("the validation loss is not finite after step {}", at_.steps));
    return scores;
  }

  // Until some epoch has been validated, the latest is the best.
  void keep_if_best(const EpochRecord& record) {
    const std::optional<Scores>& best = at_.best.val;
    if (!best && record.val && !(*record.val)[record.picked_by]) {
      spdlog::warn("{}, which leaves {} undefined; the loss picks the best epoch",
                   why_undefined(task_.problem()), name_of(record.picked_by));
    }
    if (!best || (record.val && record.val->beats(*best, record.picked_by))) {
      at_.best = record;
      best_weights_ = latest_.weights;
      at_.evaluations_since_best = 0;
    } else if (record.val) {
      ++at_.evaluations_since_best;
    }
  }

  // A run that only starts slowly is credited with its last gain, for as many epochs again. The loss has no
  // interval, and so never is behind.
  bool is_behind_pace(const EpochRecord& record, double best_before) const {
    const std::vector<double>& pace = experiment_.train.pace;
    if (pace.empty() || !record.val || 4 * at_.steps < most_steps_ || at_.steps == most_steps_) return false;
    const Metric metric = record.picked_by;
    const std::vector<ScoreInterval> intervals = intervals_of(*record.val, task_.seed());
    const auto own = std::ranges::find(intervals, metric, &ScoreInterval::metric);
    const std::optional<double> best = at_.best.val.value()[metric];
    if (own == intervals.end() || !own->range || !best) return false;
    const double hoped = *best + (*best - best_before) * static_cast<double>(record.epoch);
    const double lag = pace[std::min(record.epoch, pace.size()) - 1] - hoped;
    return (more_is_better(metric) ? lag : -lag) > (own->range->high - own->range->low) / 2;
  }

  bool out_of_patience() const {
    return at_.evaluations_since_best >= experiment_.train.patience.value_or(UINT64_MAX);
  }

  std::optional<GpuUsage> gpu_usage() {
    const std::optional<GpuUsage> total = learner_.backend().usage();
    return total ? std::optional(total->since(gpu_origin_)) : std::nullopt;
  }

  Usage usage() {
    Usage usage = {.steps = at_.steps - first_step_, .examples = examples_, .gpu = gpu_usage()};
    read_clocks(*feed_, usage);
    clock_.read(usage);
    const GradientSum& sum = learner_.optimizer().gradient_sum();
    usage.sync = sum.seconds();
    usage.compute.busy -= usage.sync;
    usage.gradient_bytes = sum.bytes();
    const Usage shards = shard_usage();
    usage.shard_messages = shards.shard_messages;
    usage.shard_bytes = shards.shard_bytes;
    usage.gather.busy += shards.gather.busy;
    usage.gather.cpu += shards.gather.cpu;
    usage.exchange = shards.exchange;
    usage.sample.busy = std::max(usage.sample.busy + shards.sample.busy - shards.exchange.busy, 0.0);
    usage.sample.cpu += shards.sample.cpu;
    return usage;
  }

  Usage shard_totals() const {
    const FeatureShards* shards = task_.dataset().shards.get();
    if (shards == nullptr) return {};
    const auto stage = [](const StageClock& clock) {
      return StageUsage{.busy = to_seconds(clock.busy()), .cpu = to_seconds(clock.cpu())};
    };
    const EdgeShards* edges = shards->edges();
    return {.sample = edges != nullptr ? stage(edges->serving()) : StageUsage(),
            .gather = stage(shards->clock()),
            .shard_messages = shards->messages(),
            .shard_bytes = shards->bytes(),
            .exchange = edges != nullptr ? stage(edges->waiting()) : StageUsage()};
  }

  Usage shard_usage() const { return shard_totals().since(shard_origin_); }

  const Experiment& experiment_;
  const Task& task_;
  Learner& learner_;
  RunFolder& folder_;
  Observer& observer_;
  std::uint64_t most_steps_;
  Position at_;
  std::uint64_t first_step_;
  Checkpointer checkpointer_;
  std::vector<float> best_weights_;
  std::unique_ptr<BatchFeed> feed_;
  Evaluator validator_;

  std::uint64_t examples_ = 0;
  Snapshot earlier_;  // The weights at the last two ends of epochs or checkpoints.
  Snapshot latest_;
  Outcome outcome_;
  PageFaults faults_before_ = page_faults();
  std::optional<double> throttled_before_ = cgroup_throttled_seconds();
  Usage before_epoch_;
  GpuUsage gpu_origin_ =
      learner_.backend().usage().value_or(GpuUsage{});  // Moves on by what evaluation uses.
  Usage shard_origin_ = shard_totals();                 // Likewise.
  Duration next_progress_ = wall_time() + kProgressInterval;
  TrainerClock clock_;
};

}  // namespace

Outcome train(const Experiment& experiment, const Task& task, Backend& backend, RunFolder& folder,
              Observer& observer, Start start) {
  const Stopwatch setup;
  const bool was_resumed = start.resumed.has_value();
  Learner learner(experiment, task, backend);
  if (!start.weights.empty()) learner.parameters().values().write(0, std::exchange(start.weights, {}));
  learner.parameters().take_statistics(std::exchange(start.statistics, {}));
  if (!start.resumed) task.fit_statistics(learner.parameters());
  const double setup_seconds = setup.seconds();

  Outcome outcome =
      Trainer(experiment, task, learner, folder, observer, start).run(start.ends_with_checkpoint);
  outcome.setup_seconds = setup_seconds;
  outcome.parameters = learner.parameters().count();
  outcome.statistics = learner.parameters().named_statistics();
  outcome.threads = thread_budget();
  outcome.cpus = task.ranks().cpus();
  learner.stop_training();

  if (experiment.train.eval_every.when != EvalEvery::When::never) {
    const Stopwatch testing;
    // A checkpoint keeps the best epoch's figures, and not what they were made of.
    if (std::optional<Scores>& val = outcome.best.val;
        val && val->metrics.front().influence.pulls.empty() && was_resumed)
      val = learner.scorer().score(Split::val);
    outcome.test = learner.scorer().score(Split::test);
    outcome.eval_seconds += testing.seconds();
    task.check_files_unchanged();
  }
  std::size_t feature_bytes = 0;
  for (const NodeFeatures& features : task.dataset().features)
    feature_bytes += features.dense.floats.size_bytes() + features.dense.halves.size_bytes();
  // Of a mapped graph, a rank holds only the rows that it reads.
  const Graph& graph = task.dataset().graph;
  const EdgeShards* edges =
      is_on_disk(bytes_of<NodeId>(graph.sources())) ? EdgeShards::of(task.dataset()) : nullptr;
  outcome.ranks =
      task.ranks().gather(RankUsage{outcome.settled(), outcome.threads, peak_memory_bytes(), feature_bytes,
                                    edges != nullptr ? edges->own_bytes(graph) : edge_bytes(graph)});
  return outcome;
}

}  // namespace gnntrain
