#include "doctor/training_cases.h"

#include <fmt/core.h>

#include "compute/cpu/cpu_backend.h"
#include "doctor/example_tasks.h"
#include "doctor/numbers.h"
#include "doctor/random_dataset.h"
#include "task/nodes/node_task.h"
#include "train/learner.h"

namespace gnntrain {

std::vector<TrainingCase> training_cases() {
  const Dataset dense = random_dataset({.nodes = 300, .edges = 3000, .dense_width = 12});
  const Dataset halves = with_halves(dense);
  const Dataset mixed = random_dataset({.nodes = 300, .edges = 3000, .sparse_width = 9});
  const Dataset typed = with_more_types(dense);
  const RuntimeConfig device = {.features = FeaturePlace::device, .sampling = SamplingPlace::host};
  const RuntimeConfig drawing = {.features = FeaturePlace::device, .sampling = SamplingPlace::device};
  const RuntimeConfig host = {.features = FeaturePlace::host, .gpu_cache = CacheSize{}};
  const RuntimeConfig cache = {.gpu_cache = CacheSize{40, true}};
  const auto no_pushdown = [](RuntimeConfig runtime) {
    runtime.pushdown = false;
    return runtime;
  };
  const ModelConfig sage = {.layers = 3, .hidden = 16};
  const ModelConfig gcn = {
      .type = ModelType::gcn, .hidden = 10, .activation = Activation::elu, .dropout = 0.3};
  const ModelConfig dropping = {.hidden = 16, .activation = Activation::gelu, .input_dropout = 0.2};
  const ModelConfig gat = {.type = ModelType::gat, .hidden = 64, .attention_dropout = 0.2};
  const ModelConfig gatv2 = {.type = ModelType::gatv2,
                             .hidden = 12,
                             .activation = Activation::elu,
                             .norm = Norm::layer,
                             .residual = true};
  const ModelConfig gin = {
      .type = ModelType::gin, .hidden = 10, .activation = Activation::gelu, .norm = Norm::layer};
  const SamplerConfig uniform = {.fanout = {3}};

  std::vector<TrainingCase> cases;
  const auto add = [&](const char* name, const RuntimeConfig& runtime, const ModelConfig& model,
                       const SamplerConfig& sampler, const Dataset& dataset) {
    cases.push_back(
        {name,
         {.model = model, .sampler = sampler, .train = {.batch_size = 24, .lr = 0.02}, .runtime = runtime},
         dataset});
  };
  add("device, drawn on the GPU", drawing, sage, uniform, dense);
  add("device, drawn on the GPU, GCN, float16", drawing, gcn, uniform, halves);
  add("device, the outermost hop drawn on the GPU", device, sage, uniform, dense);
  add("device, drawn on the CPU", device, sage, {.type = SamplerType::labor, .fanout = {3}}, dense);
  add("device, reduced once", device, gcn, {.fanout = {3, std::nullopt}}, dense);
  add("device, no pushdown", no_pushdown(device), sage, uniform, dense);
  add("device, sparse columns, input dropout", device, dropping, uniform, mixed);
  add("device, MLP", device, {.type = ModelType::mlp, .hidden = 16}, uniform, dense);
  add("device, GAT", drawing, gat, uniform, dense);
  // Under a norm some gradients are no larger than their rounding, of which Adam would make whole steps. The
  // losses would then depend on which products cuBLAS chose to run in TF32.
  const auto add_with_norm = [&](const char* name, const ModelConfig& model, const Dataset& dataset) {
    add(name, device, model, uniform, dataset);
    cases.back().experiment.train = {.batch_size = 24, .optimizer = OptimizerType::sgd, .lr = 0.1};
  };
  add_with_norm("device, residual GATv2, sparse columns", gatv2, mixed);
  add_with_norm("device, GIN", gin, dense);
  add_with_norm("device, max, batch norm",
                {.hidden = 10, .aggregator = Reduction::max, .norm = Norm::batch, .residual = true}, dense);
  add("host, pushdown", host, sage, uniform, dense);
  add("host, pushdown, float16", host, sage, uniform, halves);
  add("host, no pushdown", no_pushdown(host), gcn, uniform, dense);
  add("host, cache", cache, sage, uniform, dense);
  add("host, cache, float16", cache, gcn, uniform, halves);
  const ModelConfig rgcn = {.type = ModelType::rgcn, .hidden = 12, .activation = Activation::gelu};
  add("typed, device", device, rgcn, uniform, typed);
  add("typed, device, reduced once", device, {.hidden = 12, .activation = Activation::elu},
      {.fanout = {3, std::nullopt}}, typed);
  add("typed, host, cache", cache, rgcn, uniform, typed);
  const Dataset edged = with_edge_features(dense, 3, 4);
  add_with_norm("device, GINE", gin, edged);
  add_with_norm("device, GATv2, edge features", gatv2, edged);
  add("device, GAT, edge features", device, gat, uniform, edged);
  add("host, edge features", host, sage, uniform, edged);
  add("typed, edge features", device, rgcn, uniform, with_edge_features(typed, 2, 0));
  return cases;
}

std::vector<TrainingCase> task_cases(const std::filesystem::path& folder) {
  write_example_tasks(folder);
  std::vector<TrainingCase> cases;
  const auto add = [&](const std::string& task, const std::vector<std::string>& keys) {
    cases.push_back({fmt::format("{}, {}", task, keys[0]),
                     read_experiment({(folder / (task + ".yaml")).string(), keys})});
  };
  for (const ExampleTask& task : example_tasks()) {
    add(task.name, {task.streams        ? "runtime.features=host"
                    : task.gpu_can_draw ? "runtime.sampling=device"
                                        : "runtime.features=device"});
  }
  add("forecast", {"runtime.gpu_cache=50%"});
  add("classes", {"runtime.features=sharded"});
  add("timed-links", {"runtime.graph=sharded", "eval.fanout=9"});
  return cases;
}

TrainingCase large_training_case() {
  return {"full size",
          {.model = {.layers = 3, .hidden = 256},
           .sampler = {.fanout = {15, 10, 5}},
           .runtime = {.sampling = SamplingPlace::device}},
          random_dataset({.nodes = 40'000, .edges = 600'000, .dense_width = 100, .classes = 47})};
}

std::vector<double> training_losses(Backend& backend, const TrainingCase& training) {
  constexpr std::uint64_t kSteps = 8;
  const TaskRequest request = task_request(training.experiment);
  const std::unique_ptr<Task> task = training.dataset.features.empty()
                                         ? load_task(training.experiment, request)
                                         : make_node_task(request, training.dataset);
  const Experiment experiment = resolved(training.experiment, *task, backend);
  Learner learner(experiment, *task, backend);
  task->fit_statistics(learner.parameters());
  const std::unique_ptr<BatchFeed> feed = learner.make_feed(kSteps);
  std::vector<double> losses;
  for (std::uint64_t step = 1; step <= kSteps; ++step) {
    learner.train_on(feed->next(), step);
    // Reading after every step would keep the host from ever running ahead.
    if (step % 4 != 0) continue;
    const LossTotals totals = learner.loss().totals();
    losses.push_back(totals.loss / static_cast<double>(totals.rows));
    learner.loss().clear();
  }
  losses.push_back(learner.scorer().score(Split::val).value().loss);
  return losses;
}

std::string find_fault(Backend& backend, const TrainingCase& training, Precision precision) {
  const double tolerance = precision == Precision::fp32 ? 1e-4 : precision == Precision::tf32 ? 1e-2 : 3e-2;
  TrainingCase asked = training;
  asked.experiment.train.precision = precision;
  const double error =
      worst_error(training_losses(backend, asked), training_losses(*make_cpu_backend(), training));
  return error < tolerance
             ? ""
             : fmt::format("training ({}) has losses {:.2g} away from the CPU's", training.name, error);
}

}  // namespace gnntrain
