#include "report/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "report/verdict.h"

namespace gnntrain {
namespace {

using Changes = Advice::Changes;

constexpr std::size_t kMostAdvice = 3;
constexpr double kLeastFreeGain = 1.05;
constexpr double kLeastGain = 1.15;  // For what changes any bit.

// The less it changes the sooner it comes, except that twice the gain is worth other rounding.
std::pair<Changes, double> place_of(const Advice& advice) {
  if (advice.changes == Changes::nothing) return {Changes::rounding, -2 * advice.speedup};
  return {advice.changes, -advice.speedup};
}

class Adviser {
 public:
  explicit Adviser(const Situation& situation)
      : situation_(situation),
        outcome_(situation.outcome),
        experiment_(situation.experiment),
        now_{experiment_, situation.plan(experiment_), situation.shape, situation.halves},
        costs_(measured_costs(outcome_)),
        modelled_(step_seconds(costs_, experiment_.runtime, outcome_.cpus)) {
    now_.plan.batch.drawn_on_device = outcome_.batch.drawn_on_device;
  }

  std::vector<Advice> run() {
    try_threads_and_queue();
    try_bf16();
    // The work of reading the examples is not modelled.
    if (!outcome_.usage.streams()) {
      try_drawing_on_gpu();
      try_feature_paths();
      try_fanouts();
      try_sizes();
    }
    std::erase_if(advice_, [](const Advice& each) {
      return !(each.speedup >= (each.changes == Changes::nothing ? kLeastFreeGain : kLeastGain));
    });
    std::ranges::stable_sort(advice_, {}, place_of);
    advice_.resize(std::min(advice_.size(), kMostAdvice));
    return advice_;
  }

 private:
  // The model's error cancels in a ratio of two of its predictions. But it knows nothing of threads that
  // crowd each other out, so what they lose is taken from the measured step.
  double speedup_with(const RuntimeConfig& runtime) const {
    const Usage usage = outcome_.settled();
    const bool ends_crowding =
        outcome_.threads > outcome_.cpus && runtime.thread_count(outcome_.cpus) <= outcome_.cpus;
    // Batches made during the warm-up spared the steady steps some work.
    const double spared = (static_cast<double>(usage.steps) - static_cast<double>(usage.batches)) *
                          (costs_.sample.cpu + costs_.gather.cpu) / static_cast<double>(outcome_.cores());
    const double before =
        ends_crowding ? (usage.wall + spared) / static_cast<double>(usage.steps) : modelled_;
    return before / step_seconds(costs_, runtime, outcome_.cpus);
  }

  // Some of these help only together, so each combination is tried, and a longer one must earn its length.
  void try_threads_and_queue() {
    constexpr double kWorthAnotherKey = 1.03;
    const std::size_t cpus = outcome_.cpus;
    Advice best;
    for (const unsigned keys : {1U, 2U, 4U, 8U, 3U, 5U, 6U, 9U, 10U, 7U, 11U}) {
      Advice each = {.experiment = experiment_};
      RuntimeConfig& runtime = each.experiment.runtime;
      const auto set = [&](std::string assignment, const std::string& why) {
        each.set.push_back(std::move(assignment));
        each.why += (each.why.empty() ? "" : " ") + why;
      };
      if ((keys & 1U) != 0) {
        runtime.threads = ThreadBudget{cpus, false};
        set(fmt::format("runtime.threads={}", cpus), outcome_.threads < cpus
                                                         ? fmt::format("Use all {} CPUs.", cpus)
                                                         : "Threads beyond the CPUs only take turns.");
      }
      if ((keys & 2U) != 0) {
        runtime.sampler_threads.reset();
        set("runtime.sampler_threads=auto", "Make more batches at once.");
      }
      if ((keys & 4U) != 0) {
        runtime.prefetch.reset();
        set("runtime.prefetch=auto", "Make batches ahead, while the trainer works.");
      }
      if ((keys & 8U) != 0) {
        runtime.prefetch = cpus;
        set(fmt::format("runtime.prefetch={}", cpus),
            fmt::format("Let the queue hold a batch for each CPU, at {} MB each.",
                        grouped(outcome_.batch_bytes >> 20)));
      }
      each.speedup = speedup_with(runtime);
      if (each.speedup > best.speedup * kWorthAnotherKey) best = each;
    }
    advice_.push_back(best);
  }

  template <class Edit>
  Advice predict(std::vector<std::string> set, Changes changes, std::string why, const Edit& edit) const {
    Workload after = now_;
    edit(after);
    after.plan = situation_.plan(after.experiment);
    // A plan does not know whether the GPU has the memory to draw, but this run does.
    const RuntimeConfig& runtime = after.experiment.runtime;
    if (runtime.features == experiment_.runtime.features && runtime.sampling == experiment_.runtime.sampling)
      after.plan.batch.drawn_on_device = outcome_.batch.drawn_on_device;
    const double seconds =
        step_seconds(scaled_costs(outcome_, now_, after), after.experiment.runtime, outcome_.cpus);
    return {std::move(set), changes, std::move(why), after.experiment,
            modelled_ / seconds * after.examples() / now_.examples()};
  }

  void try_bf16() {
    if (!situation_.has_bf16 || experiment_.train.precision == Precision::bf16) return;
    advice_.push_back(predict({"train.precision=bf16"}, Changes::features,
                              "Multiply in bfloat16. The weights stay float32.",
                              [](Workload& after) { after.experiment.train.precision = Precision::bf16; }));
  }

  void try_drawing_on_gpu() {
    if (!costs_.on_gpu || now_.plan.batch.drawn_on_device) return;
    const auto edit = [](Workload& after) { after.experiment.runtime.sampling = SamplingPlace::device; };
    const Advice advice =
        predict({"runtime.sampling=device"}, Changes::nothing, "Let the GPU draw every hop.", edit);
    if (situation_.plan(advice.experiment).batch.drawn_on_device) advice_.push_back(advice);
  }

  void try_feature_paths() {
    const RuntimeConfig& runtime = experiment_.runtime;
    const bool could_push_down =
        can_push_down(experiment_.model, now_.shape) && !runtime.pushdown.value_or(false);
    if (costs_.on_gpu && runtime.features == FeaturePlace::host && situation_.features_would_fit) {
      std::vector<std::string> set = {"runtime.features=device"};
      if (runtime.has_cache()) set.emplace_back("runtime.gpu_cache=auto");
      if (could_push_down) set.emplace_back("runtime.pushdown=auto");
      advice_.push_back(predict(set, Changes::rounding,
                                "The features fit on the GPU, so batches need carry only ids.",
                                [&](Workload& after) {
                                  after.experiment.runtime.features = FeaturePlace::device;
                                  after.experiment.runtime.gpu_cache = CacheSize{};
                                  if (could_push_down) after.experiment.runtime.pushdown = true;
                                }));
    }
    if (could_push_down && !runtime.has_cache()) {
      advice_.push_back(predict({"runtime.pushdown=true"}, Changes::rounding,
                                "Reduce the outermost hop straight out of the feature table.",
                                [](Workload& after) { after.experiment.runtime.pushdown = true; }));
    }
    if (now_.shape.dense_width() > 0 && !now_.halves) {
      advice_.push_back(
          predict({"data.feature_dtype=float16"}, Changes::features,
                  "Read half the bytes for each row. Features are rounded to 11 bits as they load.",
                  [](Workload& after) { after.halves = true; }));
    }
  }

  // Halves one hop: the outermost that gains nearly as much as any, since it says least about a target.
  void try_fanouts() {
    constexpr double kWorthAnInnerHop = 1.2;
    const BatchShape& batch = now_.plan.batch;
    Advice best;
    for (std::size_t hop = batch.edges.size(); hop-- > 0 && outcome_.settled().batches > 0;) {
      const auto drawn =
          static_cast<std::uint64_t>(std::lround(batch.edges[hop] / batch.nodes[hop].value_or(1)));
      const std::uint64_t half = std::min(experiment_.sampler.fanout_at(hop).value_or(drawn), 2 * drawn) / 2;
      if (half < 2) continue;
      std::vector<Fanout> fanouts;
      std::vector<std::string> words;
      for (std::size_t each = 0; each < batch.edges.size(); ++each) {
        const Fanout fanout = fanouts.emplace_back(each == hop ? half : experiment_.sampler.fanout_at(each));
        words.push_back(fanout ? std::to_string(*fanout) : "all");
      }
      const Advice each = predict({fmt::format("sampler.fanout=[{}]", fmt::join(words, ","))},
                                  Changes::training, fmt::format("Draw fewer neighbours in hop {}.", hop + 1),
                                  [&](Workload& after) { after.experiment.sampler.fanout = fanouts; });
      if (each.speedup > best.speedup * (best.speedup >= kLeastGain ? kWorthAnInnerHop : 1)) best = each;
    }
    advice_.push_back(best);
  }

  void try_sizes() {
    constexpr std::uint64_t kNarrowest = 16;
    const ModelConfig& model = experiment_.model;
    const std::uint64_t hidden = model.hidden / 2;
    if (hidden >= kNarrowest && (model.layers > 1 || model.residual) && model.allows_hidden(hidden)) {
      advice_.push_back(predict({fmt::format("model.hidden={}", hidden)}, Changes::training,
                                "A narrower model has less to compute.",
                                [&](Workload& after) { after.experiment.model.hidden = hidden; }));
    }
    if (const auto size = experiment_.train.batch_size; size && *size <= UINT32_MAX) {
      advice_.push_back(predict({fmt::format("train.batch_size={}", 2 * *size)}, Changes::training,
                                "More targets share a step's fixed costs and its neighbours.",
                                [&](Workload& after) { after.experiment.train.batch_size = 2 * *size; }));
    }
  }

  const Situation& situation_;
  const Outcome& outcome_;
  const Experiment& experiment_;
  Workload now_;
  StepCosts costs_;
  double modelled_;
  std::vector<Advice> advice_;
};

}  // namespace

// The model knows the stages by their CPU time, which says nothing of a run that waits for the disk.
std::vector<Advice> advise(const Situation& situation) {
  if (waits_for_disk(situation.outcome.settled())) return {};
  return Adviser(situation).run();
}

}  // namespace gnntrain
