#include <doctest/doctest.h>

#include "example.h"
#include "support/scratch_folder.h"

namespace gnntrain::config::example {
namespace {

namespace fs = std::filesystem;
using testing::ScratchFolder;

TEST_CASE("extends merges maps deeply and replaces lists and values, through a chain of files") {
  const ScratchFolder folder;
  folder.write("bases/first.yaml", "seed: 1\nname: first\ntrain: {lr: 0.1, epochs: 5, fanout: [1, 2, 3]}");
  folder.write("bases/second.yaml", "extends: first.yaml\nseed: 2\ntrain: {fanout: [9]}");
  const fs::path file = folder.write("run.yaml", "train: {epochs: 7}\nextends: bases/second.yaml");
  CHECK(read_file(file, {"name=typed"}) ==
        Run{.train = {.epochs = 7, .lr = 0.1, .fanout = {9}}, .seed = 2, .name = "typed"});
}

TEST_CASE("a blank section inherits from the base, and null returns it to its defaults") {
  const ScratchFolder folder;
  folder.write("base.yaml", "train: {epochs: 5}");
  CHECK(read_file(folder.write("blank.yaml", "extends: base.yaml\ntrain:\n")).train.epochs == 5);
  CHECK(read_file(folder.write("null.yaml", "extends: base.yaml\ntrain: null\n")).train == Train{});
}

TEST_CASE("an error in a base is placed in the base") {
  const ScratchFolder folder;
  const std::string base = folder.write("base.yaml", "seed: 1\ntrain: {epochs: 0}");
  CHECK(file_refusal(folder.write("run.yaml", "extends: base.yaml\ntrain: {lr: 1}")) ==
        Says{base + ":2:17: error: train.epochs must be"});
}

TEST_CASE("a circle of extends is refused with its files") {
  const ScratchFolder folder;
  const std::string a = folder.write("a.yaml", "extends: sub/b.yaml");
  const std::string b = folder.write("sub/b.yaml", "extends: ../a.yaml");
  CHECK(file_refusal(a) ==
        Says{b + ":1:10: error: extends goes in a circle: " + a + " -> " + b + " -> " + a});

  fs::create_directory_symlink(folder.path(), folder / "again");
  CHECK(file_refusal(folder.write("self.yaml", "extends: again/self.yaml")) == Says{"goes in a circle"});
}

TEST_CASE("a config that cannot be opened is refused where it was asked for") {
  const ScratchFolder folder;
  CHECK(file_refusal(folder / "absent.yaml") == Says{"absent.yaml: No such file or directory"});
  CHECK(file_refusal(folder.path()) == Says{"is a folder, not a config"});
  CHECK(file_refusal(folder.write("run.yaml", "seed: 1\nextends: absent.yaml")) ==
        Says{"run.yaml:2:10: error: cannot open the config"});
  CHECK(refusal("extends: [a.yaml, b.yaml]") == Says{"extends must be the path of one config"});
}

TEST_CASE("a relative path starts from the file that sets it") {
  const ScratchFolder folder;
  folder.write("bases/base.yaml", "data: {path: ../cora/}");
  const Run run = read_file(
      folder.write("runs/run.yaml", "extends: ../bases/base.yaml\ndata: {nodes: {path: [a.csv, /b.csv]}}"));
  CHECK(run.data.path == folder / "cora");
  CHECK(run.data.nodes->path == std::vector<fs::path>{folder / "runs/a.csv", "/b.csv"});
}

TEST_CASE("two dots after a link lead where they do for the system, and other links stay") {
  const ScratchFolder folder;
  fs::create_directories(folder / "disk/sets");
  fs::create_directory_symlink(folder / "disk/sets", folder / "link");
  const fs::path file =
      folder.write("run.yaml", "data: {nodes: {path: [link/../a.csv, link/./b/../c.csv, /../d.csv]}}");
  CHECK(read_file(file).data.nodes->path ==
        std::vector<fs::path>{folder / "disk/a.csv", folder / "link/c.csv", "/d.csv"});
}

TEST_CASE("a path starts from the working directory on the command line, on standard input and if declared") {
  const ScratchFolder folder;
  const Run run = read_file(folder.write("run.yaml", "out: runs/a"), {"data.path=cora"});
  CHECK(run.data.path == fs::current_path() / "cora");
  CHECK(run.out == fs::current_path() / "runs/a");
  CHECK(read_text("data: {path: cora}").data.path == fs::current_path() / "cora");
}

TEST_CASE("a config on standard input can extend a file") {
  const ScratchFolder folder;
  const std::string base = folder.write("base.yaml", "data: {path: cora}");
  CHECK(read_text("extends: " + base).data.path == folder / "cora");
}

TEST_CASE("a path may start from the home folder") {
  const ScopedVariable home("HOME", "/home/ada");
  CHECK(read_text("data: {path: ~/cora}").data.path == "/home/ada/cora");
}

}  // namespace
}  // namespace gnntrain::config::example
