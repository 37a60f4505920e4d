// What the clocks cost a step of the standard workload: the time of one read, times the reads in a step.
#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <ctime>

#include "arguments.h"
#include "compute/cpu/cpu_backend.h"
#include "train/learner.h"
#include "train/trainer_clock.h"

namespace {

std::atomic<std::uint64_t> wall_reads = 0;
std::atomic<std::uint64_t> cpu_reads = 0;

}  // namespace

// Takes the place of the C library's, to count its calls.
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {  // NOLINT(readability-inconsistent-*)
  static const auto real = reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));
  (clock == CLOCK_MONOTONIC ? wall_reads : cpu_reads).fetch_add(1, std::memory_order_relaxed);
  return real(clock, now);
}

namespace gnntrain::bench {
namespace {

double seconds_a_read(Duration (*read)()) {
  constexpr int kReads = 200'000;
  const Stopwatch watch;
  for (int done = 0; done < kReads; ++done) read();
  return watch.seconds() / kReads;
}

void measure(const Arguments& arguments) {
  const std::unique_ptr<Task> task = arguments.task();
  const std::size_t steps = arguments.number("--batches", 30);
  Experiment experiment = {.model = {.layers = 3, .hidden = arguments.number("--hidden", 256)},
                           .sampler = {.fanout = {15, 10, 5}},
                           .train = {.batch_size = arguments.number("--batch-size", 1024)}};
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  experiment = resolved(experiment, *task, *backend);
  Learner learner(experiment, *task, *backend);
  const std::unique_ptr<BatchFeed> feed = learner.make_feed(steps);
  TrainerClock clock;
  wall_reads = cpu_reads = 0;
  const Stopwatch watch;
  for (std::uint64_t step = 1; step <= steps; ++step) {
    const Batch* batch = nullptr;
    {
      const TrainerClock::In phase(clock, TrainerClock::Phase::waiting);
      batch = &feed->next();
    }
    const TrainerClock::In phase(clock, TrainerClock::Phase::computing);
    learner.train_on(*batch, step);
  }
  const auto each = [&](auto total) { return static_cast<double>(total) / static_cast<double>(steps); };
  const double step = each(watch.seconds());
  const double walls = each(wall_reads.load());
  const double cpus = each(cpu_reads.load());
  const double wall_cost = seconds_a_read(wall_time);
  const double cpu_cost = seconds_a_read(thread_cpu_time);
  fmt::print(
      "{:.0f} wall reads of {:.0f} ns and {:.0f} CPU reads of {:.0f} ns are {:.2f}% of a step of {:.2f} ms\n",
      walls, wall_cost * 1e9, cpus, cpu_cost * 1e9, 100 * (walls * wall_cost + cpus * cpu_cost) / step,
      step * 1e3);
}

}  // namespace
}  // namespace gnntrain::bench

int main(int argc, char** argv) { return gnntrain::bench::run(argc, argv, gnntrain::bench::measure); }
