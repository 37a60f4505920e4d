// What needs no TensorBoard. tests/tensorboard/run has the real one read the same files.
#include <filesystem>
#include <fstream>

#include "cli/job.h"
#include "io/event_file.h"
#include "run/tensorboard_log.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTracked = "small.yaml train.batch_size=1000 output.tensorboard=true ";

// The float32 that follows each such tag in a run's event files.
std::vector<float> scalars_tagged(const Workplace& place, const std::string& run, const std::string& tag) {
  std::vector<float> values;
  for (const fs::path& name : event_file_names(place / run)) {
    const std::string bytes = place.read((run / name).string());
    for (std::size_t at = bytes.find(tag + '\x15'); at != std::string::npos;
         at = bytes.find(tag + '\x15', at + 1))
      bytes.copy(reinterpret_cast<char*>(&values.emplace_back()), sizeof(float), at + tag.size() + 1);
  }
  return values;
}

void check_events_are_metrics(const Workplace& place, const std::string& run, std::size_t epochs) {
  std::vector<float> losses;
  std::istringstream lines(place.read(run + "/metrics.jsonl"));
  for (std::string line; std::getline(lines, line);)
    losses.push_back(nlohmann::json::parse(line)["val"]["loss"]);
  CHECK(losses.size() == epochs);
  CHECK(scalars_tagged(place, run, "val/loss") == losses);
}

}  // namespace

TEST_CASE("an event file is cut at a later step or at damage, whatever the length of the step") {
  const ScratchFolder folder;
  const fs::path path = folder / "events";
  std::vector<std::uintmax_t> sizes;
  EventFile file(path, 5);
  for (const std::uint64_t step : {5U, 127U, 128U, 70'000U}) {
    file.add(step, std::vector<TaggedScalar>{{std::string(200, 'a'), 1}});
    sizes.push_back(fs::file_size(path));
  }
  CHECK(cut_event_file(path, UINT64_MAX) == 70'000);
  CHECK(fs::file_size(path) == sizes[3]);
  CHECK(cut_event_file(path, 69'999) == 128);
  CHECK(fs::file_size(path) == sizes[2]);
  fs::resize_file(path, sizes[2] - 1);
  CHECK(cut_event_file(path, UINT64_MAX) == 127);
  std::fstream(path, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(sizes[1]) - 20).put('b');
  CHECK(cut_event_file(path, UINT64_MAX) == 5);
  CHECK(fs::file_size(path) == sizes[0]);
  CHECK(cut_event_file(path, 4) == 0);
}

TEST_CASE("event files hold the metrics, change no bit, and go with the run that wrote them") {
  const Workplace place;
  REQUIRE(place.run("small.yaml train.batch_size=1000 output.dir=plain").status == 0);
  CHECK(event_file_names(place / "plain").empty());
  const std::string words = std::string(kTracked) + "output.dir=run ";
  place.write("run/events.out.tfevents.1700000000.host", "the user's own");
  REQUIRE(place.run(words + "--baseline").status == 0);
  CHECK(place.read("run/model.safetensors") == place.read("plain/model.safetensors"));
  check_events_are_metrics(place, "run", 3);
  check_events_are_metrics(place, "run/no-graph", 3);

  CHECK(place.run(words + "--overwrite train.epochs=2 'output.require={val.accuracy: \"> 2\"}'").status == 5);
  check_events_are_metrics(place, "run", 2);
  check_events_are_metrics(place, "run/previous-run", 3);
  check_events_are_metrics(place, "run/previous-run/no-graph", 3);
  REQUIRE(place.run(words + "--overwrite train.epochs=4 train.refit=true").status == 0);
  check_events_are_metrics(place, "run", 4);
  CHECK_FALSE(fs::exists(place / "run/previous-run"));
  CHECK_FALSE(fs::exists(place / "run/no-graph"));
  REQUIRE(place.run("small.yaml output.dir=run --overwrite").status == 0);
  CHECK(event_file_names(place / "run").empty());
  CHECK(place.read("run/events.out.tfevents.1700000000.host") == "the user's own");

  for (int twice = 0; twice < 2; ++twice) {
    REQUIRE(place.run("small.yaml output.dir=run output.tensorboard=true --resume").status == 0);
    check_events_are_metrics(place, "run", 3);
    CHECK(event_file_names(place / "run").size() == 1);
  }
}

TEST_CASE("a resume leaves each epoch in the event files once, and may turn them on or off") {
  const Workplace place;
  const std::string words = "small.yaml train.batch_size=1000 train.epochs=6 --resume output.dir=";
  const auto one_epoch = [&](const char* tracks) {
    REQUIRE(place.run(words + "run train.max_time=0s output.tensorboard=" + tracks).status == 75);
  };
  one_epoch("false");
  fs::copy(place / "run/checkpoint", place / "early");
  for (int epoch = 2; epoch <= 4; ++epoch) one_epoch("true");
  check_events_are_metrics(place, "run", 4);

  // As if it had been killed with only the first checkpoint saved.
  fs::remove_all(place / "run/checkpoint");
  fs::copy(place / "early", place / "run/checkpoint");
  one_epoch("false");
  CHECK(scalars_tagged(place, "run", "val/loss").size() == 1);
  // A host whose clock is ahead wrote the last file.
  fs::rename(place / "run" / event_file_names(place / "run").at(0),
             place / "run/events.out.tfevents.9000000000.gnntrain.000000");
  REQUIRE(place.run(words + "run output.tensorboard=true").status == 0);
  check_events_are_metrics(place, "run", 6);
  REQUIRE(place.run(words + "whole").status == 0);
  CHECK(place.read("run/model.safetensors") == place.read("whole/model.safetensors"));
}

TEST_CASE("of several ranks, one writes the events" * needs_mpi()) {
  const Job job;
  job.train(2, kTracked, "run");
  CHECK(event_file_names(job / "run").size() == 1);
  check_events_are_metrics(job, "run", 3);
}

}  // namespace gnntrain::testing
