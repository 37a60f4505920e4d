#include "base/limits.h"
#include "base/parallel.h"
#include "experiment/batch_estimate.h"
#include "train/learner.h"
#include "tune/tune.h"

namespace gnntrain {
namespace {

// The mean time of `step`, once every slot of the queue has been used and what it held at the start counts
// for little.
double time_steps(Backend& backend, std::size_t slots, FunctionRef<void()> step) {
  constexpr double kLeastSeconds = 0.5;
  constexpr std::size_t kLeastSteps = 5;
  for (std::size_t done = 0; done < std::max<std::size_t>(slots, Outcome::kWarmUpSteps); ++done) step();
  backend.wait();
  const Stopwatch watch;
  std::size_t done = 0;
  for (; done < std::max(kLeastSteps, 3 * slots) || watch.seconds() < kLeastSeconds; ++done) step();
  backend.wait();
  return watch.seconds() / static_cast<double>(done);
}

// Calls `work(learner, feed, slots)` within the experiment's thread budget.
template <class Work>
void with_learner(const Experiment& experiment, const Task& task, Backend& backend, const Work& work) {
  const std::size_t threads = experiment.runtime.thread_count(available_cpus());
  with_threads(threads, [&] {
    Learner learner(experiment, task, backend);
    work(learner, *learner.make_feed(UINT64_MAX), experiment.runtime.pipeline_limits(threads).slots);
  });
}

}  // namespace

double time_step(const Experiment& experiment, const Task& task, Backend& backend) {
  double seconds = 0;
  with_learner(experiment, task, backend, [&](Learner& learner, BatchFeed& feed, std::size_t slots) {
    std::uint64_t step = 0;
    seconds = time_steps(backend, slots, [&] { learner.train_on(feed.next(), ++step); });
  });
  return seconds;
}

Ceilings find_ceilings(const Experiment& experiment, const Task& task, Backend& backend) {
  Ceilings ceilings;
  with_learner(experiment, task, backend, [&](Learner& learner, BatchFeed& feed, std::size_t slots) {
    if (!batches_repeat(experiment, task)) {
      ceilings.producers = time_steps(backend, slots, [&] { feed.skip(); });
      Usage usage;
      read_clocks(feed, usage);
      ceilings.sample_share = usage.sample.cpu / (usage.read.cpu + usage.sample.cpu + usage.gather.cpu);
    }
    const std::optional<GpuUsage> before = backend.usage();
    const Batch& batch = feed.next();
    feed.pause();
    std::uint64_t step = 0;
    ceilings.compute = time_steps(backend, 1, [&] { learner.train_on(batch, ++step); });
    if (before) ceilings.transfer = backend.usage().value().since(*before).copying;
  });
  return ceilings;
}

}  // namespace gnntrain
