// The real program, with the stand-in as its module, and on a real GPU.
#include <nlohmann/json.hpp>

#include "cli/job.h"
#include "support/backends.h"
#include "support/click_files.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

std::string with_stand_in() {
  return "GNNTRAIN_CUDA_MODULE='" + (build_folder() / "tests/cuda/stand-in.so").string() + "'";
}

// Calls `test` with what goes before the program for the stand-in, and then for a real GPU.
void for_each_module(FunctionRef<void(const std::string&)> test) {
  test(with_stand_in());
  if (!finds_gpu()) return;
  INFO("on the GPU");
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  test(visible != nullptr ? fmt::format("CUDA_VISIBLE_DEVICES='{}'", visible)
                          : "env -u CUDA_VISIBLE_DEVICES");
}

}  // namespace

TEST_CASE("on a GPU a run has the CPU's losses, repeats and resumes to the same bits, and is scored again" *
          uses_gpu()) {
  for_each_module([](const std::string& gpu) {
    const Job job;
    const std::string run = "small.yaml sampler.fanout=3 train.max_steps=3 train.precision=fp32 ";
    const std::string on_gpu = run + "runtime.device=cuda ";
    job.train(1, run, "cpu");
    const json result = job.train(1, on_gpu, "gpu", gpu);
    CHECK(result["device"] == "cuda");
    CHECK(contains(job.read("err"), "cuBLAS " + result["gpu"]["cublas"].get<std::string>()));
    job.check_same_losses("cpu", "gpu");

    CHECK(job.run(on_gpu + "output.dir=broken train.max_time=0s", gpu).status == 75);
    CHECK(job.run(on_gpu + "output.dir=broken --resume", gpu).status == 0);
    CHECK((job.read("broken/model.safetensors") == job.read("gpu/model.safetensors")));

    const Reply scored = job.run("eval gpu --json runtime.device=cuda", gpu);
    REQUIRE_MESSAGE(scored.status == 0, scored.err);
    CHECK(json::parse(scored.out)["test"] == result["test"]);
    CHECK(job.run("predict gpu --out gpu.csv runtime.device=cuda", gpu).status == 0);
    CHECK(std::ranges::count(job.read("gpu.csv"), '\n') == 601);
  });
}

TEST_CASE("a resume that finds its GPU gone names the first run, and its advice works") {
  const Workplace place;
  REQUIRE(place.run("small.yaml runtime.device=cuda train.max_steps=3 train.max_time=0s", with_stand_in())
              .status == 75);
  const std::string no_gpu = with_stand_in() + " GNNTRAIN_STAND_IN_DEVICES=0";
  const Reply refused = place.run("small.yaml runtime.device=auto train.max_steps=3 --resume", no_gpu);
  CHECK(refused.status == 4);
  CHECK(contains(refused.err, "config.yaml: error: the run to resume trained on cuda"));
  CHECK(contains(refused.err, "runtime.device=cpu"));
  CHECK(place.run("small.yaml runtime.device=cpu train.max_steps=3 --resume", no_gpu).status == 0);
}

TEST_CASE("a run on a GPU reports its transfers and launches, and its saved config repeats it") {
  const Workplace place;
  const Reply reply = place.run(
      "small.yaml runtime.device=cuda runtime.gpu_cache=50% sampler.fanout=3 train.epochs=2 --trace "
      "--report-utilization",
      with_stand_in());
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  CHECK(contains(reply.err, "training on cuda (stand-in"));
  CHECK(contains(reply.err, "% transfer "));
  CHECK(contains(reply.out, "transfer|"));
  CHECK(contains(reply.out, "of rows were in the cache"));
  CHECK(json::parse(place.read("runs/small/result.json"))["device"] == "cuda");
  const json report = json::parse(place.read("runs/small/utilization.json"));
  CHECK(report["gpu_utilization"] > 0);
  CHECK(report["stages"]["transfer"]["busy_seconds"] > 0);
  CHECK(report["stages"]["compute"]["busy_seconds"].get<double>() ==
        doctest::Approx(report["gpu"]["busy_seconds"].get<double>() +
                        report["gpu"]["gap_seconds"].get<double>())
            .scale(0));
  CHECK(report["stages"].at("sync").is_null());
  CHECK(report["gpu"]["gigabytes_per_second"].get<double>() == doctest::Approx(10).epsilon(0.01));
  for (const char* field :
       {"idle_seconds", "issue_seconds", "launches_per_step", "bytes_sent", "cache_hit_rate"}) {
    CHECK(report["gpu"].at(field) > 0);
  }

  CHECK(report["ops"][0]["name"] == "features");
  CHECK(contains(place.read("runs/small/trace.json"), "GPU copies"));
  CHECK(contains(place.read("runs/small/config.yaml"), "features: host"));
  REQUIRE(place.run("runs/small/config.yaml output.dir=again", with_stand_in()).status == 0);
  CHECK((place.read("again/model.safetensors") == place.read("runs/small/model.safetensors")));
  CHECK(place.run("runs/small/config.yaml output.dir=cpu runtime.device=cpu").status == 0);
}

TEST_CASE("ranks with a GPU each sum by NCCL, as one CPU process does" * needs_mpi()) {
  const Job job;
  const std::string run = "small.yaml sampler.fanout=3 train.max_steps=5 train.precision=fp32 ";
  job.train(1, run, "cpu");
  for (const std::string features : {"device", "sharded"}) {
    job.train(3, run + "runtime.device=cuda --report-utilization runtime.features=" + features, "gpus",
              with_stand_in() + " GNNTRAIN_STAND_IN_DEVICES=3");
    CHECK(contains(job.read("err"), "summed by NCCL"));
    CHECK(job.read_json("gpus/utilization.json")["stages"]["sync"]["busy_seconds"] > 0);
    job.check_same_losses("cpu", "gpus");
  }

  const std::string links = (source_folder() / "configs/links.yaml").string() +
                            " train.max_steps=2 train.batch_size=16 model.hidden=8 train.precision=fp32 "
                            "train.sparse_rows=0 train.eval_every=never ";
  job.train(1, links, "cpu");
  job.train(2, links + "runtime.device=cuda", "gpus", with_stand_in() + " GNNTRAIN_STAND_IN_DEVICES=2");
  CHECK(job.losses("gpus").at(0) == doctest::Approx(job.losses("cpu").at(0)).epsilon(1e-4));
}

TEST_CASE("ranks that share a GPU sum by MPI, as one CPU process does" * needs_mpi() * uses_gpu()) {
  for_each_module([](const std::string& gpu) {
    const Job job;
    const std::string run = "small.yaml sampler.fanout=3 train.max_steps=5 train.precision=fp32 ";
    job.train(1, run, "cpu");
    job.train(2, run + "runtime.device=cuda:0", "shared", gpu);
    CHECK(contains(job.read("err"), "gradients are summed in the host's memory"));
    job.check_same_losses("cpu", "shared");
  });
}

TEST_CASE("a sum by NCCL that fails after it was accepted ends the job, which would else hang" *
          needs_mpi()) {
  const Job job;
  const Reply reply =
      job.launch(2, "small.yaml sampler.fanout=3 runtime.device=cuda",
                 with_stand_in() + " GNNTRAIN_STAND_IN_DEVICES=2 GNNTRAIN_STAND_IN_FAILING_SUM=5");
  CHECK(reply.status == 1);
  CHECK_MESSAGE(contains(reply.err, "summing gradients by NCCL failed: remote process exited"), reply.err);
}

TEST_CASE("rows with a graph train on a GPU as they do on the CPU" * uses_gpu()) {
  for_each_module([](const std::string& gpu) {
    const Job job;
    write_click_files(job);
    const std::string run =
        "graph.yaml train.max_steps=5 train.precision=fp32 train.optimizer=rmsprop train.lr=0.001 "
        "train.sparse_rows=20 ";
    job.train(1, run, "cpu");
    job.train(1, run + "runtime.device=cuda --report-utilization", "gpu", gpu);
    job.check_same_losses("cpu", "gpu");
  });
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("with a driver that shows no GPU, the module and cuBLAS are never loaded") {
  const Workplace place;
  const std::string driver = fmt::format("GNNTRAIN_CUDA_MODULE= LD_DEBUG=files LD_LIBRARY_PATH='{}' ",
                                         (build_folder() / "tests/cuda/no_device").string());
  const Reply reply = place.run("small.yaml", driver);
  CHECK(reply.status == 0);
  CHECK(contains(reply.err, "runtime.device is cpu: no GPU is visible"));
  CHECK(contains(reply.err, "file=libcuda.so.1"));
  CHECK_FALSE(contains(reply.err, "gnntrain-cuda.so"));

  const Reply broken =
      place.run("small.yaml --overwrite runtime.device=cuda", driver + "GNNTRAIN_DRIVER_ERROR=803");
  CHECK(broken.status == 4);
  CHECK(contains(broken.err, "the NVIDIA driver cannot be used: the test asked for it (error 803)"));
}
#endif

TEST_CASE("a test that finds no GPU says so, and fails if one is required") {
  const ScratchFolder place;
  const auto run_with = [&](const char* required) {
    const std::string command = fmt::format(
        "CUDA_VISIBLE_DEVICES= GNNTRAIN_CUDA_MODULE= GNNTRAIN_REQUIRE_GPU={} '{}' --test-suite=gpu "
        "'--test-case=the loss notes*' >'{}'",
        required, (build_folder() / "tests/gnntrain-tests").string(), (place / "out").string());
    return std::system(command.c_str());
  };
  CHECK(run_with("") == 0);
  CHECK(contains(place.read("out"), "[skipped] the loss notes"));
  CHECK(run_with("1") != 0);
  CHECK(contains(place.read("out"), "GNNTRAIN_REQUIRE_GPU is 1, but"));
}

TEST_CASE("`auto` never picks the stand-in, and says why it took the CPU") {
  const Workplace place;
  const Reply reply = place.run("small.yaml --json", with_stand_in());
  CHECK(json::parse(reply.out)["device"] == "cpu");
  CHECK(contains(reply.err, "runtime.device is cpu: the only GPU is an emulation"));
}

TEST_CASE("a GPU that is absent or full ends the run with status 4, and never gives way to the CPU") {
  const Workplace place;
  const auto expect = [&](const std::string& arguments, const std::string& before, const std::string& text) {
    const Reply reply = place.run("small.yaml --overwrite " + arguments, before);
    CHECK(reply.status == 4);
    CHECK_MESSAGE(contains(reply.err, text), reply.err);
    CHECK_FALSE(std::filesystem::exists(place / "runs/small/result.json"));
  };
  expect("runtime.device=cuda:1", with_stand_in(), "there is no cuda:1");
  expect("runtime.device=cuda", "GNNTRAIN_CUDA_MODULE=absent.so", "absent.so");
  expect("runtime.device=cuda model.hidden=2000", with_stand_in() + " GNNTRAIN_STAND_IN_BYTES=36000000",
         "lower train.batch_size");
}

TEST_CASE("the doctor checks every op and a short training on a GPU") {
  const Workplace place;
  const Reply reply = place.run("doctor", with_stand_in());
  CHECK_MESSAGE(reply.status == 0, reply.out, reply.err);
  for (const char* row : {"cuda:0", "  ops", "  training, fp32", "  training, tf32"})
    CHECK(contains(reply.out, row));
}

}  // namespace gnntrain::testing
