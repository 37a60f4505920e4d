#include <doctest/doctest.h>

#include <cmath>
#include <memory>
#include <vector>

#include "compute/cpu/cpu_backend.h"
#include "support/click_files.h"
#include "support/log_capture.h"
#include "support/training_run.h"
#include "train/learner.h"

namespace gnntrain::testing {

TEST_CASE("the gradients of Wide & Deep match finite differences, through the graph too") {
  const ScratchFolder files;
  const LogCapture log;
  write_click_files(files);
  const Experiment experiment = read_experiment(
      {(files / "graph.yaml").string(),
       {"model.activation=gelu", "train.optimizer=sgd", "train.lr=1e-30", "train.batch_size=8"}});

  const std::unique_ptr<Backend> backend = make_cpu_backend();
  const Resolved run(experiment, *backend);
  Learner learner(run.experiment, *run.task, *backend);
  Parameters& parameters = learner.parameters();
  const std::unique_ptr<BatchFeed> feed = learner.make_feed(1);
  const Batch& batch = feed->next();
  const auto loss_at = [&](const Tensors& weights) {
    parameters.values().write(0, parameters.flatten(weights));
    learner.loss().clear();
    learner.train_on(batch, 1);
    return learner.loss().totals().loss / static_cast<double>(batch.examples);
  };
  const Tensors start = parameters.name(parameters.values().download());
  loss_at(start);
  std::size_t checked = 0;
  // Along each tensor's own gradient, the slope is that gradient's length.
  for (const auto& [name, tensor] : parameters.name(parameters.gradients().download())) {
    const auto& gradient = std::get<std::vector<float>>(tensor.values);
    const double length =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    const auto moved = [&, &key = name](double by) {
      Tensors weights = start;
      for (std::size_t at = 0; at < gradient.size(); ++at)
        std::get<std::vector<float>>(weights[key].values)[at] +=
            static_cast<float>(by * gradient[at] / length);
      return loss_at(weights);
    };
    INFO(name);
    REQUIRE(length > 0);
    CHECK(std::abs((moved(0.05) - moved(-0.05)) / 0.1 - length) < 0.02 * length + 2e-6);
    ++checked;
  }
  CHECK(checked > 20);
}

}  // namespace gnntrain::testing
