// The sampler alone, on the training pipeline: every hop drawn, weighted, relabelled and packed.
#include <fmt/format.h>

#include "arguments.h"
#include "compute/cpu/cpu_backend.h"
#include "experiment/runtime_config.h"
#include "gather/batch_feed.h"
#include "task/nodes/node_task.h"

namespace gnntrain::bench {
namespace {

void measure(const Arguments& arguments) {
  const std::unique_ptr<Task> task = arguments.task();
  const Dataset& dataset = task->dataset();
  const std::vector<std::size_t> fanout = arguments.numbers("--fanout", {15, 10, 5});
  const std::size_t batch_size = arguments.number("--batch-size", 1024);
  const std::size_t batches = arguments.number("--batches", 100);

  const Schedule schedule(dataset.split.train.size(), batch_size, 0);
  const EdgeWeighting weighting(dataset.graph, Reduction::mean);
  const FeatureGatherer gatherer(dataset.graph, dataset.features);
  Sampling sampling = {&dataset.graph,
                       &weighting,
                       {.fanout = {fanout.begin(), fanout.end()}},
                       BatchPlan(fanout.size(), {.edges = true})};
  sampling.plan.emplace_back();
  const RuntimeConfig runtime = {.device = "cpu"};
  const std::unique_ptr<Backend> backend = make_cpu_backend();

  // There is no warm-up, since batches made during one would be handed out as if they cost nothing.
  const Stopwatch stopwatch;
  const NewBatchMaker new_maker = task->training_batches(schedule, 0, batches).new_maker;
  BatchFeed feed(*backend, batches, false, runtime.pipeline_limits(thread_budget()),
                 [&] { return new_maker(sampling, gatherer); });
  std::size_t targets = 0;
  for (std::size_t batch = 0; batch < batches; ++batch) targets += feed.next().examples;
  const double full_batches = static_cast<double>(targets) / static_cast<double>(batch_size);
  const double seconds = stopwatch.seconds() / full_batches;

  const BatchShape shape = feed.mean_shape();
  std::vector<double> nodes;
  for (const std::optional<double>& count : shape.nodes) nodes.push_back(count.value_or(0));
  fmt::print("{{\"ms_per_batch\": {}, \"nodes\": [{}], \"edges\": [{}]}}\n", 1000 * seconds,
             fmt::join(nodes, ", "), fmt::join(shape.edges, ", "));
}

}  // namespace
}  // namespace gnntrain::bench

int main(int argc, char** argv) { return gnntrain::bench::run(argc, argv, gnntrain::bench::measure); }
