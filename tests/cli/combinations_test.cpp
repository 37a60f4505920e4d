// Two tables. The first crosses nodes, links, rows and whole graphs with plain and typed graphs, times,
// models and placements; there the edges have features with gin and gatv2. The second crosses every task, as
// the doctor has them, with placements, precisions and ranks.
#include "cli/timed_shop.h"
#include "doctor/example_tasks.h"
#include "doctor/numbers.h"

namespace gnntrain::testing {
namespace {

struct Placement {
  std::string keys;
  bool on_gpu = false;
  bool is_resident = false;  // Some features are to stay on the GPU.
  bool gpu_draws = false;
};

const std::vector<Placement> kPlacements = {
    {"runtime.device=cpu"},
    {"runtime.device=cpu runtime.features=sharded"},
    {"runtime.device=cuda runtime.features=host runtime.gpu_cache=0", true},
    {"runtime.device=cuda runtime.features=host runtime.gpu_cache=50%", true, true},
    {"runtime.device=cuda runtime.features=device runtime.sampling=host", true, true},
    {"runtime.device=cuda runtime.features=device runtime.sampling=device", true, true, true}};

struct Cell {
  std::string task;
  bool is_typed = false;
  bool is_timed = false;
  std::string model;

  bool has_edge_features() const { return model == "gin" || model == "gatv2"; }

  // Adam would turn the rounding of a gradient near 0 into a whole step.
  std::string config() const {
    const char* time = is_timed ? ", time: when" : "";
    const char* label = task == "nodes" ? ", label: label" : "";
    const std::string graph = task == "graphs" ? ", graph: graph" : "";
    const bool has_graphs = task == "graphs";
    const char* other = is_typed ? "item" : "user";
    std::string text = fmt::format(
        "data:\n  cache: false\n  undirected: true\n"
        "  node_types: {{user: {{path: users.csv, features: {{x: number, y: number}}{}}}{}}}\n"
        "  edge_types: {{met: {{path: {}.csv, source_type: user, target_type: {}{}{}}}}}\n",
        label + graph, is_typed ? ", item: {path: users.csv, features: {y: number}" + graph + "}" : "",
        has_graphs ? "bonds" : "edges", other, time + graph,
        has_edge_features() ? ", features: {size: number, kind: category}" : "");
    if (has_graphs)
      text +=
          "  graphs: {path: graphs.csv, label: label}\n  split: {train: 0.8, val: 0.1}\ntask: {type: "
          "graph_classification}\n";
    if (task == "rows") {
      text += fmt::format(
          "  rows: {{path: edges.csv, label: liked, features: {{when: number}}, nodes: {{source: user, "
          "target: {}}}}}\n",
          other);
    }
    if (task == "links")
      text += "task: {type: link_prediction, eval_negatives: 3, loss: bce, negatives: 1}\n";
    return text +
           fmt::format("model: {{{}: {}, hidden: 4{}{}}}\n", task == "rows" ? "encoder" : "type", model,
                       task == "rows" ? ", deep: [4]" : "",
                       task == "links" && !is_timed && model == "sage" ? ", overlap: true" : "") +
           (has_graphs ? "" : "sampler: {fanout: [2, 2]}\n") +
           "train: {batch_size: 8, max_steps: 3, optimizer: sgd, momentum: 0.5, "
           "lr: 0.3, precision: fp32}\n";
  }

  // Words of the message, if the cell is refused.
  const char* refusal(const Placement& placement) const {
    if (task != "links" && model == "lightgcn") return "lightgcn is for links";
    if (task == "rows" && placement.is_resident) return "features stay on the host";
    if (is_typed && model == "gcn") return "gcn needs a graph with one type";
    if (placement.gpu_draws && (is_typed || model == "lightgcn" || has_edge_features() || task == "graphs" ||
                                (is_timed && task == "links")))
      return "the GPU cannot draw every hop";
    if (is_timed && task != "links") return "the examples have none";
    return nullptr;
  }
};

struct Combinations : EachTask {
  Combinations() {
    write("users.csv", table("id,x,y,label,graph", 24, [&](std::size_t at) {
            return fmt::format("n{},{},{},{},g{}", at, number(), number(), at % 2, at / 2);
          }));
    write("edges.csv", table("source,target,when,liked,size,kind", 60, [&](std::size_t at) {
            return fmt::format("n{},n{},{},{},{},k{}", at % 24, (at + 1 + numbers.below(23)) % 24, at,
                               at / 3 % 2, at % 5, at % 3);
          }));
    write("graphs.csv",
          table("id,label", 12, [](std::size_t at) { return fmt::format("g{},{}", at, at % 2); }));
    write("bonds.csv", table("source,target,graph,when,size,kind", 12, [](std::size_t at) {
            return fmt::format("n{},n{},g{},{},{},k{}", 2 * at, 2 * at + 1, at, at, at % 5, at % 3);
          }));
  }

  // Empty if the cell is refused.
  std::map<std::string, double> try_cell(const Cell& cell, const Placement& placement) const {
    const auto status = [&](const std::string& words) {
      return run(words + ' ' + placement.keys, placement.on_gpu ? Shop::on_stand_in() : "").status;
    };
    const int first = status("cell.yaml output.dir=whole --overwrite");
    INFO(read("err"));
    if (const char* words = cell.refusal(placement)) {
      CHECK(first == 2);
      CHECK((said(words) && said("fix: ")));
      return {};
    }
    CHECK(first == 0);
    if (first != 0) return {};
    CHECK(status("cell.yaml output.dir=broken --overwrite train.max_time=0s") == 75);
    CHECK(status("cell.yaml output.dir=broken --resume") == 0);
    CHECK((read("broken/model.safetensors") == read("whole/model.safetensors")));

    std::map<std::string, double> scores;
    CHECK(status(cell.task == "links" ? "predict broken --out predicted.csv --pairs edges.csv"
                                      : "predict broken --out predicted.csv") == 0);
    const std::vector<std::string> lines = lines_of(read("predicted.csv"));
    for (std::size_t row = 1; row < lines.size(); ++row) {
      const std::size_t end = lines[row].find(',', lines[row].find(',') + 1);  // The score is the third cell.
      scores[std::to_string(row)] = std::stod(lines[row].substr(end + 1));
    }
    CHECK_FALSE(scores.empty());
    return scores;
  }
};

struct ExampleTasks : Job {
  ExampleTasks() { write_example_tasks(path()); }

  static std::string words_for(const ExampleTask& task, const std::string& keys) {
    return task.name + ".yaml train.max_steps=8 runtime.threads=1 " + keys;
  }

  // Those of each epoch, of validation and of the test.
  std::vector<double> losses_of(const ExampleTask& task, const std::string& keys,
                                std::size_t ranks = 1) const {
    train(ranks, words_for(task, keys), "whole", Shop::on_stand_in());
    return losses("whole");
  }

  // After `losses_of` with the same keys.
  void check_resumes_and_predicts(const ExampleTask& task, const std::string& keys) const {
    const auto status = [&](const std::string& words) { return run(words, Shop::on_stand_in()).status; };
    CHECK(status(words_for(task, keys) + " output.dir=broken --overwrite train.max_time=0s") == 75);
    CHECK(status(words_for(task, keys) + " output.dir=broken --resume") == 0);
    CHECK((read("broken/model.safetensors") == read("whole/model.safetensors")));
    CHECK_MESSAGE(status("predict broken --out " + task.name + "-predicted.csv " + keys) == 0, read("err"));
  }

  void check_refused(const ExampleTask& task, const std::string& keys, const char* words) const {
    const Reply reply = run(words_for(task, keys), Shop::on_stand_in());
    CHECK(reply.status == 2);
    CHECK_MESSAGE((contains(reply.err, words) && contains(reply.err, "fix: ")), reply.err);
  }
};

}  // namespace

TEST_CASE_FIXTURE(
    Combinations,
    "each combination trains, resumes and predicts as it does on the CPU, or is refused with a message") {
  for (const std::string& task : kTasks) {
    for (const auto& [is_typed, is_timed] :
         {std::pair{false, false}, {false, true}, {true, false}, {true, true}}) {
      for (const char* model : {"sage", "gcn", "gat", "rgcn", "lightgcn", "gin", "gatv2"}) {
        const Cell cell = {task, is_typed, is_timed, model};
        write("cell.yaml", cell.config());
        std::map<std::string, double> on_cpu;
        for (const Placement& placement : kPlacements) {
          if (placement.on_gpu && !Shop::has_stand_in()) continue;
          INFO(cell.config(), placement.keys);
          const std::map<std::string, double> scores = try_cell(cell, placement);
          if (&placement == kPlacements.data()) on_cpu = scores;
          CHECK(largest_change(scores, on_cpu) < 1e-3);
        }
      }
    }
  }
}

TEST_CASE_FIXTURE(ExampleTasks, "each task trains alike in each placement and precision, or is refused") {
  for (const ExampleTask& task : example_tasks()) {
    INFO(task.name);
    const std::vector<double> on_cpu = losses_of(task, "runtime.device=cpu");
    for (const Placement& placement : kPlacements) {
      if (placement.on_gpu && !Shop::has_stand_in()) continue;
      INFO(placement.keys);
      if (task.streams && placement.is_resident) {
        check_refused(task, placement.keys, "features stay on the host");
      } else if (placement.gpu_draws && !task.gpu_can_draw) {
        check_refused(task, placement.keys, "the GPU cannot draw every hop");
      } else {
        CHECK(worst_error(losses_of(task, placement.keys + " train.precision=fp32"), on_cpu) < 1e-4);
      }
    }
    for (const auto& [device, precision, most] :
         {std::tuple{"cpu", "bf16", 3e-2}, {"cuda", "tf32", 1e-2}, {"cuda", "bf16", 3e-2}}) {
      const std::string keys = fmt::format("runtime.device={} train.precision={}", device, precision);
      if (contains(keys, "cuda") && !Shop::has_stand_in()) continue;
      INFO(keys);
      CHECK(worst_error(losses_of(task, keys), on_cpu) < most);
      check_resumes_and_predicts(task, keys);
    }
  }
}

TEST_CASE_FIXTURE(ExampleTasks, "each task's printed config trains as the config does") {
  write("shared.yaml", "data: {cache: false}\n");
  for (const ExampleTask& task : example_tasks()) {
    INFO(task.name);
    const std::string words = words_for(task, "");
    train(1, words, "whole");
    for (const char* form : {"", " --json"}) {
      write("printed.yaml", run(words + " output.dir=whole --print-config" + form).out);
      const std::string config = read("whole/config.yaml");
      train(1, "printed.yaml", "whole");
      CHECK(read("whole/config.yaml") == config);
    }
  }
}

TEST_CASE_FIXTURE(ExampleTasks, "each task trains alike on two ranks that shard its data" * needs_mpi()) {
  const std::string device = Shop::has_stand_in() ? "cuda" : "cpu";
  for (const ExampleTask& task : example_tasks()) {
    INFO(task.name);
    const std::string keys =
        task.edges_can_shard ? "train.precision=fp32 eval.fanout=9 " : "train.precision=fp32 ";
    // The order of streamed rows depends on the number of ranks.
    const std::vector<double> whole = losses_of(task, keys + "runtime.device=cpu", task.streams ? 2 : 1);
    CHECK(worst_error(losses_of(task, keys + "runtime.device=cpu runtime.features=sharded", 2), whole) <
          1e-4);
    const std::string sharded = keys + "runtime.graph=sharded runtime.device=" + device;
    if (task.edges_can_shard) {
      CHECK(worst_error(losses_of(task, sharded, 2), whole) < 1e-4);
    } else {
      check_refused(task, sharded, "whole graphs");
    }
  }
}

}  // namespace gnntrain::testing
