// Nothing of the user's is lost, and their text stays text.
#include <filesystem>

#include "cli/each_task.h"
#include "io/folder_lock.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE_FIXTURE(EachTask, "no output replaces an input, or a file that gnntrain did not write") {
  const auto check_kept = [&](const std::string& command, const std::string& file) {
    const std::string before = read(file);
    expect_failure(command, 2, "");
    CHECK_MESSAGE((read(file) == before), command);
  };
  for (const std::string& task : kTasks) {
    const std::string file = task + ".csv";
    const std::string run = "runs/" + task;
    succeed(task + ".yaml train.epochs=1");
    write("today.csv", read(file));
    fs::create_symlink(file, *this / ("link-" + file));
    for (const std::string& command :
         {"predict " + run, "report " + run, "predict " + run + " " + path_key(task) + "=today.csv"}) {
      for (const std::string& name : {file, "runs/../" + file, "link-" + file})
        check_kept(command + " --out " + name, file);
    }
    check_kept("predict " + run + " " + path_key(task) + "=today.csv --out today.csv", "today.csv");
    check_kept("report " + run + " --out " + task + ".yaml", task + ".yaml");
    check_kept("report " + run + " --out " + run + "/result.json", run + "/result.json");
    write("sweep/summary.csv", "mine\n");
    check_kept("sweep " + task + ".yaml --out sweep", "sweep/summary.csv");
    write("vectors.ids.csv", "id\nmine\n");
    check_kept("predict " + run + (task == "links" ? " --embeddings" : "") + " --out vectors.npy",
               "vectors.ids.csv");
    for (const std::string& command :
         {"predict " + run + " --out p.csv", "report " + run + " --out page",
          "predict " + run + (task == "links" ? " --embeddings" : "") + " --out p.npy"}) {
      for (int time = 0; time < 2; ++time) succeed(command);
    }
  }
  check_kept("predict runs/links --pairs today.csv --out today.csv", "today.csv");
  for (const char* side : {"log/train.csv", "val.csv"})
    write(side, read("rows.csv") + "r,0," + side + ",1\n");
  succeed(
      "rows.yaml --overwrite train.epochs=1 data.rows.path=[] data.rows.train=log data.rows.test=val.csv");
  check_kept("predict runs/rows --out log/train.csv", "log/train.csv");
  succeed("small.yaml");
  check_kept("predict runs/small --out graph/train_idx.npy", "graph/train_idx.npy");
}

TEST_CASE_FIXTURE(EachTask,
                  "a good model outlives runs that fail or are rejected, and errors say where it is") {
  succeed("nodes.yaml output.dir=run");
  const std::string good = read("run/model.safetensors");
  const std::string again = "nodes.yaml output.dir=run train.epochs=2 --overwrite ";
  for (int time = 0; time < 2; ++time) {
    CHECK(run(again + "'output.require={test.auc: \"> 0.99\"}'").status == 5);
    CHECK(said("run/previous-run"));
    CHECK(run(again + "train.lr=1e30").status == 1);
    for (const char* command : {"predict run --out p.csv", "eval run"})
      expect_failure(command, 3, "run/previous-run");
    CHECK((read("run/previous-run/model.safetensors") == good));
  }
  succeed("eval run/previous-run");
  succeed(again);
  CHECK_FALSE(fs::exists(*this / "run/previous-run"));
}

TEST_CASE_FIXTURE(EachTask,
                  "a run and a sweep lock a file in their folder, and a sweep's folder can be reported on") {
  const std::string sweep = "sweep small.yaml --grid train.lr=0.1,0.2 --out busy";
  fs::create_directory(*this / "busy");
  {
    const FolderLock lock(*this / "busy", "");
    CHECK(fs::is_regular_file(*this / "busy/.gnntrain.lock"));
    for (const std::string& command : {std::string("small.yaml output.dir=busy"), sweep})
      expect_failure(command, 2, "another gnntrain process");
  }
  succeed(sweep);
  CHECK(contains(succeed("report busy --out page.html").out, "2 runs"));
}

TEST_CASE_FIXTURE(EachTask, "an interrupted predict leaves no file behind") {
  write("links.csv", random_edges(20000, 40000));
  succeed("links.yaml train.max_steps=1 train.eval_every=never");
  for (const std::string signal : {"TERM", "HUP"}) {
    const Reply reply =
        run("predict runs/links --top-k 200 --out made/p.csv runtime.threads=1 & "
            "until [ -n \"$(ls -A made 2>/dev/null)\" ] || ! kill -0 $!; do sleep 0.01; done; kill -" +
                signal + " $!; wait $!",
            "env --default-signal");
    CHECK(reply.status > 128);
    CHECK(fs::is_empty(*this / "made"));
  }
}

TEST_CASE_FIXTURE(EachTask, "no control character from the data reaches the terminal") {
  for (const std::string control :
       {"\x1b[2J", "\u009b2J", "\a", "\xE2\x80\xAE"}) {  // NOLINT(misc-misleading-bidirectional)
    const auto examples = [&](const char* gap) {
      return table("id,x" + control + "y,label", 800, [&](std::size_t at) {
        return fmt::format("n{},{},a{}{}", at, at == 9 ? gap : std::to_string(at % 2), control, at % 2);
      });
    };
    bool is_shown = false;
    for (const char* gap : {"1", "soon"}) {
      write("nodes.csv", examples(gap));
      for (const char* command :
           {"check nodes.yaml", "nodes.yaml train.epochs=1 --overwrite -v", "init nodes.csv edges.csv",
            "check rows.yaml 'data.rows={path: nodes.csv, label: label}'"}) {
        const Reply reply = run(command);
        is_shown |= contains(reply.out + reply.err, "x\\");
        CHECK_FALSE(contains(reply.out + reply.err, control));
      }
    }
    CHECK(is_shown);
  }
}

}  // namespace
}  // namespace gnntrain::testing
