// A whole training run, in this process.
#pragma once

#include "base/parallel.h"
#include "compute/cpu/cpu_backend.h"
#include "support/scratch_folder.h"
#include "task/nodes/node_task.h"
#include "train/trainer.h"

namespace gnntrain::testing {

// An experiment, resolved for its examples.
struct Resolved {
  // The examples are in the experiment's files,
  Resolved(const Experiment& given, const Backend& backend)
      : task(load_task(given, task_request(given))), experiment(resolved(given, *task, backend)) {}
  // or else they are these labelled nodes.
  Resolved(const Experiment& given, const Dataset& dataset, const Backend& backend)
      : task(make_node_task(task_request(given), dataset)), experiment(resolved(given, *task, backend)) {}

  std::unique_ptr<Task> task;
  Experiment experiment;
};

struct Run final : Observer {
  Run(const Experiment& experiment, const Task& task, std::size_t threads = 2, Backend* given = nullptr) {
    const std::unique_ptr<Backend> cpu = make_cpu_backend();
    Backend& backend = given != nullptr ? *given : *cpu;
    const Experiment chosen = resolved(experiment, task, backend);
    RunFolder folder(scratch.path(), false);
    with_threads(threads, [&] { outcome = train(chosen, task, backend, folder, *this); });
  }
  Run(const Experiment& experiment, const Dataset& dataset, std::size_t threads = 2, Backend* given = nullptr)
      : Run(experiment, *make_node_task(task_request(experiment), dataset), threads, given) {}

  void progressed(const Progress& /*progress*/) override {}
  void finished_epoch(const EpochRecord& record) override { epochs.push_back(record); }
  std::string model() const { return scratch.read("model.safetensors"); }

  ScratchFolder scratch;
  Outcome outcome;
  std::vector<EpochRecord> epochs;
};

inline Experiment small_experiment() {
  return {.model = {.hidden = 16},
          .sampler = {.fanout = {3, 3}},
          .train = {.epochs = 6, .batch_size = 64, .lr = 0.02}};
}

}  // namespace gnntrain::testing
