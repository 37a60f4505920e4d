#include <filesystem>

#include "cli/each_task.h"
#include "cli/timed_shop.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

std::size_t all_examples(const json& result) {
  const json& data = result.at("data");
  return data.at("train").get<std::size_t>() + data.at("val").get<std::size_t>() +
         data.at("test").get<std::size_t>();
}

}  // namespace

TEST_CASE("a refit saves the model that all examples give, and keeps the scores of the held-out run") {
  const EachTask place;
  for (const std::string& task : kTasks) {
    INFO(task);
    const std::string config =
        task + ".yaml train.eval_every=1 model.overlap=" + (task == "links" ? "false" : "auto") +
        " output.dir=" + task;
    const json plain = place.result(config + "-plain train.epochs=4");
    const json refitted = place.result(config + " train.epochs=4 train.refit=true");
    for (const char* part : {"val", "test", "best_epoch", "data"}) CHECK(refitted[part] == plain[part]);
    CHECK(refitted["refit"]["epochs"] == plain["best_epoch"]);
    CHECK(refitted["refit"]["train"] == all_examples(plain));
    CHECK(place.read(task + "/held-out/model.safetensors") == place.read(task + "-plain/model.safetensors"));
    CHECK(lines_of(place.read(task + "/metrics.jsonl")).size() == 4);
    place.succeed(fmt::format("{}-all 'data.split={{train: 1, val: 0}}' train.epochs={}", config,
                              plain["best_epoch"].get<int>()));
    CHECK(place.read(task + "/model.safetensors") == place.read(task + "-all/model.safetensors"));

    CHECK(place.result("eval " + task)["test"] == plain["test"]);
    CHECK(place.said("this run is refitted"));
    // The saved model has seen every example, so none may be scored as held out from it.
    place.expect_failure("eval " + task + " data.split.val=0.1", 3, "nothing to score");
    CHECK(contains(place.succeed(config + " train.refit=true --overwrite").out,
                   "The scores are those of the held-out run"));
    place.succeed(config + " --overwrite");
    CHECK_FALSE(std::filesystem::exists(place / (task + "/held-out")));
    CHECK_FALSE(std::filesystem::exists(place / (task + "/previous-run")));
  }
}

TEST_CASE("a run that is stopped again and again, in its refit too, ends as an unbroken one") {
  const EachTask place;
  const std::string config =
      "links.yaml train.epochs=2 train.batch_size=600 train.eval_every=1 train.refit=true ";
  const json whole = place.result(config + "output.dir=whole");
  bool has_resumed_refit = false;
  for (int tries = 0; place.run(config + "output.dir=broken train.max_time=0s --resume").status != 0;
       ++tries) {
    REQUIRE_MESSAGE(tries < 20, place.read("err"));
    has_resumed_refit |= place.said("resuming the refit");
  }
  CHECK(has_resumed_refit);
  CHECK(contains(place.read("out"),
                 fmt::format("test recall@20 {:.4f}.", whole["test"]["recall@20"].get<double>())));
  CHECK(place.read("broken/model.safetensors") == place.read("whole/model.safetensors"));
  CHECK(place.result(config + "output.dir=broken --resume")["test"] == whole["test"]);
  CHECK(place.said("already complete"));
}

TEST_CASE(
    "a refit's two parts each start warm from the same part of a refitted run, also in its own folder") {
  const EachTask place;
  const std::string config = "links.yaml train.epochs=2 train.batch_size=600 train.refit=true ";
  const json first = place.result(config + "output.dir=first");
  const json warm = place.result(config + "output.dir=warm --warm-start first");
  CHECK(warm["data"] == first["data"]);
  CHECK(place.read("warm/model.safetensors") != place.read("first/model.safetensors"));

  CHECK(place.run(config + "output.dir=stopped --warm-start first train.max_time=0s").status == 75);
  CHECK(place.run(config + "output.dir=stopped --resume").status == 2);
  CHECK(place.said("give the same --warm-start again"));
  place.succeed(config + "output.dir=stopped --resume --warm-start first");
  place.succeed(config + "output.dir=first --warm-start first --overwrite");
  for (const std::string run : {"stopped", "first"})
    CHECK(place.read(run + "/model.safetensors") == place.read("warm/model.safetensors"));
}

TEST_CASE("every task with times refits on its latest examples too") {
  const Shop shop;
  for (const std::string& task : kTimedTasks) {
    INFO(task);
    const json result = json::parse(shop.succeed(task + ".yaml train.refit=true --json").out);
    CHECK(result["refit"]["train"] >= all_examples(result));
    CHECK(json::parse(shop.succeed("eval runs/" + task + " --json").out)["test"] == result["test"]);
    shop.succeed("predict runs/" + task + " --out " + task + ".all.csv");
    shop.succeed("predict runs/" + task + "/held-out --out " + task + ".held.csv");
    CHECK(shop.read(task + ".all.csv") != shop.read(task + ".held.csv"));
  }
}

}  // namespace gnntrain::testing
