// Exact inference of the standard model for every node. Nothing is kept from one pass to the next.
#include <fmt/core.h>

#include <numeric>

#include "arguments.h"
#include "compute/cpu/cpu_backend.h"
#include "experiment/experiment.h"
#include "infer/exact_inference.h"

namespace gnntrain::bench {
namespace {

void measure(const Arguments& arguments) {
  const Dataset dataset = arguments.task()->dataset();
  const ModelConfig model = {.layers = 3, .hidden = 256};
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Parameters parameters(*backend);
  Network network(inference_ops(model, shape_of(dataset), *backend, parameters, ModelOutput::scores,
                                arguments.has("--bf16")));
  parameters.initialize(0);
  const EdgeWeighting weighting(dataset.graph, model.reduction());
  const FeatureGatherer gatherer(dataset.graph, dataset.features);
  std::vector<NodeId> nodes(dataset.graph.node_count());
  std::iota(nodes.begin(), nodes.end(), 0);

  const double seconds = median_seconds(3, [&] {
    Array<float> outputs(nodes.size() * dataset.classes.size());
    ExactInference(*backend, network, {dataset.graph, weighting, gatherer}, nodes)
        .run([&](std::size_t first, ConstMatrix chunk) {
          backend->download(
              chunk.data.as<const std::byte>(),
              std::as_writable_bytes(std::span(outputs.data() + first * chunk.cols, chunk.size())));
        });
  });
  fmt::print("{{\"seconds\": {}}}\n", seconds);
}

}  // namespace
}  // namespace gnntrain::bench

int main(int argc, char** argv) { return gnntrain::bench::run(argc, argv, gnntrain::bench::measure); }
