#include "run/run_folder.h"

#include <doctest/doctest.h>

#include "support/errors.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

// Without a result, the run fails before its end.
void write_run(const fs::path& path, std::string_view result) {
  RunFolder folder(path, true);
  folder.begin("seed: 0\n", "{}");
  folder.add_metrics("{}");
  if (result.empty()) return;
  folder.save_model({});
  folder.complete(result);
  if (result != "rejected") folder.accept();
}

std::string refusal(const fs::path& path, bool overwrite) {
  return error_text<ConfigError>([&] { const RunFolder folder(path, overwrite); });
}

}  // namespace

TEST_CASE("an earlier run is replaced only on request, and other files stay") {
  const ScratchFolder scratch;
  scratch.write("notes.txt", "mine");
  write_run(scratch.path(), "first");
  scratch.write("utilization.json", "stale");
  CHECK(contains(refusal(scratch.path(), false), "holds a finished run"));
  write_run(scratch.path(), "second");
  CHECK(scratch.read("result.json") == "second");
  CHECK(scratch.read("metrics.jsonl") == "{}\n");
  CHECK(scratch.read("notes.txt") == "mine");
  CHECK_FALSE(fs::exists(scratch / "utilization.json"));
  CHECK_FALSE(fs::exists(scratch / "previous-run"));
}

TEST_CASE("a finished run outlasts any number of failed attempts to replace it") {
  const ScratchFolder scratch;
  write_run(scratch.path(), "first");
  write_run(scratch.path(), "");
  write_run(scratch.path(), "");
  CHECK_FALSE(fs::exists(scratch / "result.json"));
  CHECK(scratch.read("previous-run/result.json") == "first");
  CHECK(fs::exists(scratch / "previous-run/model.safetensors"));
  CHECK(contains(refusal(scratch.path(), false), "holds an unfinished run"));
}

TEST_CASE("a finished run outlasts a rejected one, and a kill while it is set aside") {
  const ScratchFolder scratch;
  write_run(scratch.path(), "first");
  fs::create_directory(scratch / "previous-run");
  for (const char* name : {"result.json", "model.safetensors"})
    fs::rename(scratch / name, scratch / "previous-run" / name);
  for (int time = 0; time < 2; ++time) {
    write_run(scratch.path(), "rejected");
    CHECK(scratch.read("previous-run/result.json") == "first");
    for (const char* name : {"model.safetensors", "config.yaml", "encoding.json"})
      CHECK(fs::exists(scratch / "previous-run" / name));
  }
}

TEST_CASE("a file of the user's own is never overwritten") {
  for (const char* name : {"config.yaml", "model.safetensors"}) {
    const ScratchFolder scratch;
    scratch.write(name, "mine");
    CHECK(contains(refusal(scratch.path(), true), "not part of an earlier run"));
  }
}

TEST_CASE("two runs cannot share a folder, and one that wrote nothing leaves nothing") {
  const ScratchFolder scratch;
  {
    const RunFolder first(scratch / "run", false);
    CHECK(contains(refusal(scratch / "run", true), "another gnntrain process"));
  }
  CHECK_FALSE(fs::exists(scratch / "run"));
}

}  // namespace gnntrain::testing
