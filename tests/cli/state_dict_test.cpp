// Warm starts from a bare file of weights. tests/pyg/run makes such files with the real PyG.
#include <filesystem>
#include <limits>

#include "cli/each_task.h"
#include "io/safetensors.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

// Trains small.yaml, and returns the weights.
Tensors weights_of(const Workplace& place, const std::string& overrides) {
  REQUIRE(place.run("small.yaml output.dir=first --overwrite " + overrides).status == 0);
  return read_safetensors(place / "first/model.safetensors");
}

std::string start_from(const Workplace& place, const Tensors& weights) {
  write_safetensors(place / "given.safetensors", weights);
  return "small.yaml output.dir=second --overwrite --warm-start given.safetensors ";
}

std::vector<float>& floats_of(Tensor& tensor) { return std::get<std::vector<float>>(tensor.values); }

}  // namespace

TEST_CASE("with no epochs, a file of weights becomes a run with the same model and scores, in every task") {
  const EachTask place;
  for (const std::string& task : kTasks) {
    INFO(task);
    const json first = place.result(task + ".yaml output.dir=" + task);
    std::filesystem::copy_file(place / (task + "/model.safetensors"), place / (task + ".safetensors"));
    const json second = place.result(
        fmt::format("{0}.yaml output.dir={0}-2 train.epochs=0 --warm-start {0}.safetensors", task));
    CHECK(place.said("nothing is known of the examples"));
    CHECK(place.read(task + "-2/model.safetensors") == place.read(task + "/model.safetensors"));
    CHECK(second["test"] == first["test"]);
    CHECK(second["steps"] == 0);
    CHECK(second["train"]["loss"].is_null());
    CHECK(place.result("eval " + task + "-2")["test"] == first["test"]);
    CHECK(place.said("cannot check"));
    place.succeed(fmt::format("report {0}-2 --out {0}.html", task));
  }
}

TEST_CASE("training goes on from a file as from its run, through a resume and a refit") {
  const Workplace place;
  const std::string from_file =
      start_from(place, weights_of(place, "model.norm=batch")) + "model.norm=batch ";
  REQUIRE(place.run("small.yaml model.norm=batch output.dir=third --warm-start first").status == 0);
  REQUIRE(place.run(from_file).status == 0);
  CHECK(place.read("second/model.safetensors") == place.read("third/model.safetensors"));
  CHECK(place.read("second/model.safetensors") != place.read("first/model.safetensors"));

  const std::string job =
      "small.yaml model.norm=batch output.dir=job train.refit=true --resume --warm-start given.safetensors";
  REQUIRE(place.run(job + " train.max_time=0s").status == 75);
  REQUIRE(place.run(job).status == 0);
  CHECK(place.read("job/held-out/model.safetensors") == place.read("third/model.safetensors"));
  CHECK(contains(place.run("eval job data.split.val=0.1").err, "cannot check"));

  // Within its folder the file has a record, so its training nodes are left out of another split's test.
  const auto tested = [&](const std::string& file) {
    const Reply reply = place.run(
        "small.yaml model.norm=batch output.dir=fourth --overwrite --json "
        "'data.split={train: 0.5, val: 0.2}' --warm-start " +
        file);
    CHECK(contains(reply.err, "cannot check") == (file == "given.safetensors"));
    return json::parse(reply.out)["data"]["test"].get<int>();
  };
  CHECK(tested("first/model.safetensors") < tested("given.safetensors"));
}

TEST_CASE("wrappers, a bare batch norm, its count of steps and float64 are taken for what they are") {
  const Workplace place;
  Tensors given = {{"module.norms.0.num_batches_tracked", {{}, std::vector<std::int64_t>{7}}}};
  for (auto& [name, tensor] : weights_of(place, "model.norm=batch")) {
    const std::string bare = name.starts_with("norms.0.module.") ? "norms.0." + name.substr(15) : name;
    given["module._orig_mod." + bare] = {
        tensor.shape, std::vector<double>(floats_of(tensor).begin(), floats_of(tensor).end())};
  }
  const Reply reply = place.run(start_from(place, given) + "model.norm=batch train.epochs=0");
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  CHECK(place.read("second/model.safetensors") == place.read("first/model.safetensors"));
  CHECK(contains(reply.out, "without training"));
  CHECK(contains(reply.err, "model.activation=relu model.aggregator=mean"));
  CHECK(contains(reply.err, "for 0, 1, 2, 3, in this order"));
  CHECK_FALSE(contains(reply.err, "scales"));
  CHECK(contains(place.run(start_from(place, given) + "model.norm=batch data.normalize=row").err, "scales"));
  place.expect_failure(start_from(place, given) + "model.norm=layer", 3, "model.norm=batch");
}

TEST_CASE("a file that is not the whole model is refused, with the settings that would fit") {
  const Workplace place;
  const Tensors whole = weights_of(place, "");
  const auto refused = [&](const auto& change, const std::string& cause) {
    Tensors weights = whole;
    change(weights);
    place.expect_failure(start_from(place, weights), 3, cause);
  };
  refused([](Tensors& all) { all.erase("convs.1.lin_r.weight"); }, "the file lacks convs.1.lin_r.weight");
  refused([](Tensors& all) { all["lin.bias"] = all["convs.1.lin_l.bias"]; }, "the model has no lin.bias");
  refused(
      [](Tensors& all) {
        all["convs.0.lin_l.weight"].shape = {12, 16};
      },
      "[12, 16] in the file, but [16, 12]");
  refused(
      [](Tensors& all) { floats_of(all["convs.1.lin_l.bias"])[2] = std::numeric_limits<float>::quiet_NaN(); },
      "not a finite");
  refused([](Tensors& all) { all["convs.1.lin_l.bias"].values = std::vector<double>(4, 1e300); },
          "not a finite");
  refused([](Tensors& all) { all["convs.1.lin_l.bias"].values = std::vector<std::int64_t>(4); },
          "whole numbers");
  refused([](Tensors& all) { all.clear(); }, "holds no weights");
  for (const char* settings : {"model.heads=2 model.hidden=10 model.output_heads=2 model.type=gat",
                               "model.gin_mlp=pyg model.layers=3 model.norm=layer model.type=gin"})
    place.expect_failure(start_from(place, weights_of(place, settings)), 3,
                         std::string("points to ") + settings + '\n');

  place.write("model.pt", "PK\x03\x04 and the rest of a zip archive");
  place.expect_failure("small.yaml --warm-start model.pt", 3, "torch.load('model.pt'");
  place.expect_failure("small.yaml --warm-start none.safetensors", 3, "cannot read this file");
  place.expect_failure("small.yaml --warm-start small.yaml", 3, "not a valid safetensors file");
  CHECK_FALSE(std::filesystem::exists(place / "second"));
}

TEST_CASE("a run without epochs needs weights, and can have no baseline or refit") {
  const Workplace place;
  place.expect_failure("small.yaml train.epochs=0", 2, "--warm-start");
  const std::string words = start_from(place, weights_of(place, "")) + "train.epochs=0 ";
  place.expect_failure(words + "--baseline", 2, "nothing to train");
  place.expect_failure(words + "train.refit=true", 2, "nothing to train");
  CHECK(contains(place.run(words + "model.gin_mlp=pyg").err, "model.gin_mlp has no effect"));
}

}  // namespace gnntrain::testing
