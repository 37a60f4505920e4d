#include "report/simulated_run.h"

#include <deque>

#include "pipeline/dispatcher.h"

namespace gnntrain::testing {
namespace {

constexpr std::uint64_t kSteps = 200;
constexpr double kTick = 2e-5;
constexpr double kSerialShare = 0.1;
constexpr double kCrowdedSpeed = 0.75;  // When there are more threads at work than CPUs.

class Simulation {
 public:
  Simulation(const Machine& machine, const RuntimeConfig& runtime)
      : machine_(machine),
        on_gpu_(machine.kernels > 0),
        threads_(runtime.thread_count(machine.cpus)),
        limits_(runtime.pipeline_limits(threads_, on_gpu_)),
        dispatcher_(UINT64_MAX, limits_),
        consumed_(limits_.slots) {
    if (on_gpu_) usage_.gpu.emplace();
  }

  Outcome run() {
    Outcome outcome = {.threads = threads_, .cpus = machine_.cpus, .batch_bytes = machine_.batch_bytes};
    dispatcher_.ask();
    while (usage_.steps < kSteps) {
      tick();
      if (usage_.steps < kSteps / 4) outcome.warm_up = usage_;
    }
    outcome.usage = usage_;
    outcome.queue_capacity = dispatcher_.stats().capacity;
    return outcome;
  }

 private:
  struct Producer {
    Job job;
    bool on_trainer = false;
    double done = 0;
  };

  void tick() {
    while (dispatcher_.admit()) ++admitted_;
    const bool helping = std::ranges::any_of(producers_, &Producer::on_trainer);
    if (!training_ && !helping && dispatcher_.next_is_ready()) begin_step();
    const std::size_t workers = producers_.size() - (helping ? 1 : 0);
    if (admitted_ > 0 && (workers + 1 < threads_ || (!training_ && !helping && limits_.consumer_helps))) {
      --admitted_;
      producers_.push_back({dispatcher_.begin(), workers + 1 >= threads_});
    }

    const bool shared = !on_gpu_ && left_ < (1 - kSerialShare) * machine_.compute / 1e3;
    const std::size_t for_trainer = !training_ || left_ <= 0 ? 0 : shared ? threads_ - producers_.size() : 1;
    const auto at_work = static_cast<double>(for_trainer + producers_.size());
    const auto cpus = static_cast<double>(machine_.cpus);
    const double slice = kTick * (at_work > cpus ? kCrowdedSpeed * cpus / at_work : 1);
    usage_.process_cpu += kTick * std::min(at_work, cpus);
    produce(slice);
    train(slice * static_cast<double>(for_trainer), shared);
    usage_.wall += kTick;
    time_.advance(std::chrono::microseconds(20));
  }

  void produce(double slice) {
    for (Producer& producer : producers_) {
      StageUsage& stage = producer.done < machine_.sample / 1e3 ? usage_.sample : usage_.gather;
      stage = {.busy = stage.busy + kTick, .cpu = stage.cpu + slice, .serial = stage.serial + slice};
      producer.done += slice;
    }
    std::erase_if(producers_, [&](const Producer& producer) {
      if (producer.done < (machine_.sample + machine_.gather) / 1e3) return false;
      dispatcher_.finish(producer.job, machine_.batch_bytes);
      ++usage_.batches;
      return true;
    });
  }

  // The trainer goes on once it has issued the step and the batch has left the host.
  void begin_step() {
    const std::size_t slot = dispatcher_.take();
    training_ = true;
    left_ = machine_.compute / 1e3;
    if (!on_gpu_) return;
    copied_ = std::max({usage_.wall, copied_, consumed_[slot]}) + machine_.copy / 1e3;
    const double start = std::max(copied_, gpu_free_);
    gpu_free_ = consumed_[slot] = std::max(start + machine_.kernels / 1e3, usage_.wall + left_);
    usage_.gpu->computing += gpu_free_ - start;
    usage_.gpu->copying += machine_.copy / 1e3;
    usage_.gpu->issuing += left_;
    usage_.gpu->launches += machine_.launches;
    if (machine_.launches > 0) usage_.gpu->working = usage_.gpu->working.value_or(0) + machine_.kernels / 1e3;
  }

  void train(double work, bool shared) {
    (training_ ? usage_.compute.busy : usage_.compute.starved) += kTick;
    usage_.compute.cpu += work;
    if (!shared) usage_.compute.serial += work;
    left_ -= work;
    if (!training_ || left_ > 0 || usage_.wall < copied_) return;
    training_ = false;
    ++usage_.steps;
    dispatcher_.ask();
  }

  FakeTime time_;
  Machine machine_;
  bool on_gpu_;
  std::size_t threads_;
  PipelineLimits limits_;
  Dispatcher dispatcher_;
  std::size_t admitted_ = 0;
  std::deque<Producer> producers_;
  bool training_ = false;
  double left_ = 0;  // Of the trainer's work on this step.
  double copied_ = 0;
  double gpu_free_ = 0;
  std::vector<double> consumed_;
  Usage usage_;
};

}  // namespace

Outcome simulate(const Machine& machine, const RuntimeConfig& runtime) {
  return Simulation(machine, runtime).run();
}

}  // namespace gnntrain::testing
