#include "task/schedule.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "support/graphs.h"
#include "task/train_config.h"

namespace gnntrain::testing {

TEST_CASE("an epoch has every example once, in batches of nearly equal size and in a new order") {
  const Schedule schedule(4097, 1024, 0);
  REQUIRE(schedule.steps_per_epoch() == 5);
  CHECK(schedule.largest_batch() == 820);
  std::vector<std::uint32_t> epochs[2];
  std::vector<std::uint32_t> batch;
  for (std::uint64_t step = 0; step < 10; ++step) {
    schedule.examples_of(step, batch);
    CHECK((batch.size() == 819 || batch.size() == 820));
    epochs[step / 5].insert(epochs[step / 5].end(), batch.begin(), batch.end());
  }
  CHECK((epochs[0] != epochs[1]));
  for (std::vector<std::uint32_t>& epoch : epochs) {
    std::sort(epoch.begin(), epoch.end());
    CHECK((epoch == first_nodes(4097)));
  }
}

TEST_CASE("a batch size of all, or of more than all, makes one step of an epoch") {
  CHECK(Schedule(10, std::nullopt, 0).steps_per_epoch() == 1);
  CHECK(Schedule(10, UINT64_MAX, 0).steps_per_epoch() == 1);

  TrainConfig train = {.follows_data = true, .batch_size = UINT64_MAX};
  settle_epochs(train, 10);
  CHECK(train.epochs == train.most_epochs);
}

}  // namespace gnntrain::testing
