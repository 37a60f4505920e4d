#include <doctest/doctest.h>

#include "cli/console.h"

namespace gnntrain::testing {

TEST_CASE("the progress line has the loss, the rate and the time left, and never wraps") {
  const Progress progress = {.epoch = 2, .step = 25, .most_steps = 100, .examples = 25'000, .loss = 0.5};
  CHECK(progress_line(progress, 10, 80) ==
        "[####            ]  25%  epoch 2  loss 0.5000  2,500/s  30.0 s left");
  CHECK(progress_line(progress, 10, 20).size() == 19);
}

}  // namespace gnntrain::testing
