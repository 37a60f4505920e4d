#include <filesystem>

#include "cli/workplace.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE_FIXTURE(Workplace, "init prints a config that check describes and that trains, from any folder") {
  const std::string folder = "'" + (source_folder() / "datasets/debian").string() + "'/";
  const Reply started = run("init " + folder + "nodes.csv.gz " + folder + "edges.csv.gz");
  REQUIRE(started.status == 0);
  write("elsewhere/debian.yaml", started.out);
  const Reply checked = run("check elsewhere/debian.yaml");
  CHECK(checked.status == 0);
  for (const char* part : {"24,426", "in-degree", "games", "in all"}) CHECK(contains(checked.out, part));
  CHECK(contains(checked.err, "mapped from the cache"));
  CHECK(!fs::exists(*this / "runs"));
  CHECK(run("elsewhere/debian.yaml train.max_steps=2 train.eval_every=never").status == 0);
  expect_failure("init nowhere", 3, "no such file");
}

TEST_CASE_FIXTURE(Workplace, "prepare fills the cache, which changes no bit and is no setting to resume by") {
  CHECK(contains(run("prepare small.yaml", "XDG_CACHE_HOME=$PWD/xdg").out,
                 "now in " + (*this / "xdg/gnntrain/data").string()));
  CHECK(fs::status(*this / "xdg/gnntrain/data").permissions() == fs::perms::owner_all);
  CHECK(contains(run("prepare small.yaml data.cache_dir=xdg/gnntrain/data seed=5").out, "already in"));
  CHECK(contains(run("small.yaml data.cache_dir=xdg/gnntrain/data").err, "mapped from the cache"));
  REQUIRE(run("small.yaml data.cache=false output.dir=plain").status == 0);
  CHECK(read("plain/model.safetensors") == read("runs/small/model.safetensors"));
  CHECK(run("small.yaml --resume data.cache=false").status == 0);
  CHECK(run("small.yaml --resume data.cache_dir=other").status == 0);
  expect_failure("prepare small.yaml data.cache=false", 2, "no cache");
}

TEST_CASE_FIXTURE(Workplace, "jobs that start together import once") {
  const std::string program = "'" + (build_folder() / "gnntrain").string() + "'";
  const Reply reply = run("--version", "for job in 1 2 3 4 5 6; do " + program +
                                           " prepare small.yaml data.cache_dir=cache & done; wait;");
  const auto count = [&](std::string_view part) {
    std::size_t found = 0;
    for (std::size_t at = reply.out.find(part); at != std::string::npos; at = reply.out.find(part, at + 1))
      ++found;
    return found;
  };
  CHECK(count("now in") == 1);
  CHECK(count("already in") == 5);
}

TEST_CASE_FIXTURE(Workplace, "a full cache fails prepare, but not a run") {
  const char* small_files = "ulimit -f 32;";  // Too small for the entry, and large enough for a run's files.
  CHECK(run("prepare small.yaml data.cache_dir=cache", small_files).status == 4);
  const Reply reply = run("small.yaml data.cache_dir=cache", small_files);
  CHECK(reply.status == 0);
  CHECK(contains(reply.err, "not cached"));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*this / "cache"))
    CHECK((entry.is_directory() || entry.path().filename() == "lock"));
}

}  // namespace
}  // namespace gnntrain::testing
