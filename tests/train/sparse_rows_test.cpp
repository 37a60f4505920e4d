#include <doctest/doctest.h>

#include <cmath>
#include <string>
#include <vector>

#include "io/safetensors.h"
#include "support/link_files.h"
#include "support/training_run.h"

namespace gnntrain::testing {

TEST_CASE(
    "a table that is learned by row changes only where it is touched, and as a whole one does under plain "
    "SGD") {
  const LinkFiles files;
  files.edges(random_rows(3000, 4000), ",time");
  const auto weights = [&](LinkFiles::Keys keys, const std::string& sparse_rows) {
    keys.insert(keys.end(), {"train.sparse_rows=" + sparse_rows, "train.batch_size=8", "sampler.fanout=2",
                             "train.eval_every=never", "task.negatives=1"});
    const Run run(files.experiment(keys), files.load(keys));
    std::vector<float> all;
    for (const auto& [name, tensor] : read_safetensors(run.scratch / "model.safetensors")) {
      const auto& values = std::get<std::vector<float>>(tensor.values);
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  };
  const auto share_changed = [](const std::vector<float>& before, const std::vector<float>& after) {
    double changed = 0;
    for (std::size_t at = 0; at < before.size(); ++at)
      changed += std::abs(before[at] - after.at(at)) > 1e-6 ? 1 : 0;
    return changed / static_cast<double>(before.size());
  };
  const LinkFiles::Keys sgd = {"train.optimizer=sgd", "train.momentum=0", "train.lr=0.5",
                               "train.max_steps=10", "train.clip_norm=0.01"};
  CHECK(share_changed(weights(sgd, "100"), weights(sgd, "100000")) == 0);
  const LinkFiles::Keys one = {"train.weight_decay=0.1", "train.max_steps=1"};
  const LinkFiles::Keys two = {"train.weight_decay=0.1", "train.max_steps=2"};
  CHECK(share_changed(weights(one, "100000"), weights(two, "100000")) > 0.9);
  CHECK(share_changed(weights(one, "100"), weights(two, "100")) < 0.1);
}

}  // namespace gnntrain::testing
