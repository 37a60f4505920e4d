// Every task, on a plain and a typed graph, with and without times, for each model, placement and back end.
// The edges have features with gin and gatv2.
#include "cli/each_task.h"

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
    const std::string module =
        "GNNTRAIN_CUDA_MODULE='" + (build_folder() / "tests/cuda/stand-in.so").string() + "'";
    const auto status = [&](const std::string& words) {
      return run(words + ' ' + placement.keys, placement.on_gpu ? module : "").status;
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

}  // namespace

TEST_CASE_FIXTURE(
    Combinations,
    "each combination trains, resumes and predicts as it does on the CPU, or is refused with a message") {
  const bool has_stand_in = std::filesystem::exists(build_folder() / "tests/cuda/stand-in.so");
  for (const std::string& task : kTasks) {
    for (const auto& [is_typed, is_timed] :
         {std::pair{false, false}, {false, true}, {true, false}, {true, true}}) {
      for (const char* model : {"sage", "gcn", "gat", "rgcn", "lightgcn", "gin", "gatv2"}) {
        const Cell cell = {task, is_typed, is_timed, model};
        write("cell.yaml", cell.config());
        std::map<std::string, double> on_cpu;
        for (const Placement& placement : kPlacements) {
          if (placement.on_gpu && !has_stand_in) continue;
          INFO(cell.config(), placement.keys);
          const std::map<std::string, double> scores = try_cell(cell, placement);
          if (&placement == kPlacements.data()) on_cpu = scores;
          CHECK(largest_change(scores, on_cpu) < 1e-3);
        }
      }
    }
  }
}

}  // namespace gnntrain::testing
