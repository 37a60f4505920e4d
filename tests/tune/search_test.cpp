#include <doctest/doctest.h>

#include "support/graphs.h"
#include "task/nodes/node_task.h"
#include "tune/tune.h"

namespace gnntrain::testing {
namespace {

const std::vector<Knob> kKnobs = {{"threads", {"auto", "4", "2"}}, {"prefetch", {"auto", "0", "8"}}};

}  // namespace

TEST_CASE("the search goes back to a key that another one held back") {
  const auto measure = [](const Settings& settings) {
    return settings == Settings{"4", "8"} ? 0.5 : settings[1] == "8" ? 0.8 : 1;
  };
  CHECK(find_best(kKnobs, measure) == Settings{"4", "8"});
}

TEST_CASE("a small gain, one lucky run or a setting that cannot run does not replace `auto`") {
  int runs_of_two = 0;
  const auto measure = [&](const Settings& settings) -> std::optional<double> {
    if (settings[1] == "8") return std::nullopt;
    if (settings[0] == "2") return ++runs_of_two == 1 ? 0.5 : 1.1;
    return settings[0] == "4" ? 0.98 : 1;
  };
  CHECK(find_best(kKnobs, measure) == Settings{"auto", "auto"});
  CHECK(runs_of_two == 2);
}

TEST_CASE("every value that is tried can be read, and only the keys that may change rounding are marked") {
  const Experiment experiment = {
      .runtime = {.device = "cuda", .features = FeaturePlace::device, .pushdown = true}};
  const std::vector<Knob> knobs = knobs_for(experiment, *make_node_task({}, random_dataset({})), 16);
  std::string marked;
  for (const Knob& knob : knobs) {
    if (knob.changes_rounding) marked += knob.key + ' ';
    CHECK(knob.values.size() > 1);
    for (const std::string& value : knob.values) CHECK_NOTHROW(runtime_with({knob}, {value}));
  }
  CHECK(marked == "pushdown features gpu_cache ");
  CHECK(runtime_with(kKnobs, {"4", "0"}).pipeline_limits(4).slots == 1);
}

}  // namespace gnntrain::testing
