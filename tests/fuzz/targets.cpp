#include "fuzz/targets.h"

#include <array>
#include <cmath>
#include <filesystem>
#include <sstream>
#include <vector>

#include "dataset/dataset_fields.h"
#include "dataset/import.h"
#include "doctor/random_dataset.h"
#include "experiment/experiment.h"
#include "inspect/starter_config.h"
#include "inspect/table_profile.h"
#include "io/npz.h"
#include "io/pack_file.h"
#include "support/numpy_files.h"
#include "support/sqlite.h"
#include "support/torch_files.h"
#include "table/open_table.h"
#include "train/checkpoint.h"

namespace gnntrain::testing {
namespace {

constexpr const char* kTables =
    "data: {nodes: {path: input, label: -1}, edges: {path: edges.csv, unknown_nodes: drop}}\n";

void import_with(const ScratchFolder& folder, const std::string& config,
                 const std::vector<std::string>& keys = {}) {
  const Experiment experiment = read_experiment({folder.write("config.yaml", config).string(), keys});
  import_data(task_request(experiment).data);
}

// The first byte picks the options.
void parse_table(const ScratchFolder& folder, std::string_view bytes) {
  constexpr std::array kKeys = {"seed=0",
                                "data.nodes.header=true",
                                "data.nodes.header=false",
                                "data.nodes.short_rows=empty",
                                "data.nodes.row_names=true",
                                "data.nodes.separator=whitespace",
                                "data.nodes.id=id",
                                "task.type=node_regression"};
  if (bytes.empty()) return;
  folder.write("edges.csv", "source,target\na,b\n");
  folder.write("input", bytes.substr(1));
  import_with(folder, kTables, {kKeys[static_cast<unsigned char>(bytes[0]) % kKeys.size()]});
}

// All tables of a file that holds several.
void parse_tables(const ScratchFolder& folder, std::string_view bytes) {
  const std::filesystem::path file = folder.write("input", bytes);
  for (const StoredTable& table : list_tables(file)) {
    TableSource source;
    source.config.path = {file};
    source.config.format.table = table.name;
    if (table.unused_because.empty()) profile_table(source);
  }
}

std::string sqlite_example(const ScratchFolder& folder) {
  run_sqlite(folder / "example",
             "PRAGMA page_size = 512; CREATE TABLE a (id PRIMARY KEY, b REFERENCES a); INSERT INTO a VALUES "
             "(1, 'x'), (2.5, x'ff');");
  return folder.read("example");
}

void read_all(const NpyArray& array) {
  if (array.size() > 0) array.element_text(array.size() - 1);
  if (!array.header().is_text()) array.read_all<double>();
}

void parse_npz(const ScratchFolder& folder, std::string_view bytes) {
  const NpzFile file(folder.write("input.npz", bytes));
  for (const std::string& key : file.keys()) read_all(file.array(key));
  import_with(folder, "data: {path: input.npz}\n");
}

std::string npz_example(const ScratchFolder& /*folder*/) {
  return npz({{"node_features", npy_floats({1, 2, 3}, {3, 1})},
              {"node_labels", npy_integers({0, 1, 0})},
              {"edges", npy_integers({0, 1, 1, 2, 2, 0}, {3, 2})}},
             false);
}

void parse_link_split(const ScratchFolder& folder, std::string_view bytes) {
  folder.write("set/raw/edge.csv", "0,1\n");
  folder.write("set/raw/num-node-list.csv", "200\n");
  folder.write("set/split/time/split_dict.pt", bytes);
  import_with(folder, "data: {path: set}\ntask: {type: link_prediction}\n");
}

std::string link_split_example(const ScratchFolder& /*folder*/) {
  const std::string pairs = pickled_array({0, 1, 130, 2}, {2, 2});
  const std::string one = pickled_array({3});
  return torch_file(pickled_dictionary(
      {{"train", pickled_dictionary({{"edge", pairs + "q\x01"}, {"year", pickled_array({2001, 2002})}})},
       {"valid", pickled_dictionary({{"edge", "h\x01"}, {"edge_neg", "h\x01"}})},
       {"test",
        pickled_dictionary(
            {{"source_node", one + "q\x02"}, {"target_node", "h\x02"}, {"target_node_neg", "h\x02"}})}}));
}

void parse_cache(const ScratchFolder& folder, std::string_view bytes) {
  PackReader pack(folder.write("input", bytes), true);
  Dataset dataset;
  try {
    pack_dataset(pack, dataset);
  } catch (const std::logic_error&) {
    if (!kIgnoresChecksums) throw;  // Sizes that disagree are found, but only a checksum calls that damage.
  }
}

std::string cache_example(const ScratchFolder& folder) {
  const Dataset dataset = random_dataset({.nodes = 8, .edges = 8, .sparse_width = 3});
  PackWriter pack;
  pack_dataset(pack, dataset);
  pack.save(folder / "example");
  return folder.read("example");
}

void parse_checkpoint(const ScratchFolder& folder, std::string_view bytes) {
  folder.write("run/checkpoint/0.safetensors", bytes);
  load_checkpoint(RunFolder(folder / "run", true));
}

std::string checkpoint_example(const ScratchFolder& folder) {
  Checkpoint checkpoint;
  checkpoint.data = {{"edges", 1}, {"features", 2}, {"labels", 3}, {"split", 4}};
  checkpoint.weights["w"] = {{2}, [](std::size_t, std::span<float> out) { std::ranges::fill(out, 1.0F); }};
  checkpoint.position.best.val.emplace().metrics.push_back({Metric::accuracy, 0.5});
  RunFolder run(folder / "run", true);
  run.begin("seed: 0\n", "{}");
  save_checkpoint(checkpoint, run);
  return folder.read("run/checkpoint/0.safetensors");
}

// An override on each line. What is read must be printed in a form that reads back the same.
void parse_overrides(const ScratchFolder& folder, std::string_view bytes) {
  std::vector<std::string> keys;
  std::istringstream lines(std::string(bytes.substr(0, bytes.find('\0'))));
  for (std::string line; std::getline(lines, line);) keys.push_back(line);
  const std::string printed =
      config::to_yaml(read_experiment({folder.write("config.yaml", kTables).string(), keys}));
  try {
    require(config::to_yaml(read_experiment({folder.write("again.yaml", printed).string()})) == printed,
            "a config changes when it is saved");
  } catch (const ConfigError& error) {
    throw std::logic_error(error.report());
  }
}

using Folder = const ScratchFolder&;

constexpr std::array kTargets = {
    FuzzTarget{"csv", parse_table,
               [](Folder) -> std::string {
                 return "0id,size,day,tags,vector,label\na,1.5,2024-01-02,x|y,\"[1, "
                        "2]\",p\n\"b\",2e3,2024-03-04,y,\"[3, 4]\",q\n";
               }},
    FuzzTarget{"json", parse_table,
               [](Folder) -> std::string {
                 return "0{\"id\": \"a\", \"x\": [1, 2], \"t\": [\"u\"], \"label\": 1}\n{\"id\": \"b\", "
                        "\"x\": [3, 4], \"t\": null, \"label\": 0}\n";
               }},
    FuzzTarget{"sqlite", parse_tables, sqlite_example},
    FuzzTarget{
        "graphml", parse_tables,
        [](Folder) -> std::string {
          return R"(<graphml><key id="k" for="all" attr.name="x" attr.type="double"><default>1</default></key><graph>)"
                 R"(<node id="a"><data key="k">2</data></node><node id="b"/><edge source="a" target="b"/></graph></graphml>)";
        }},
    FuzzTarget{"init",
               [](Folder folder, std::string_view bytes) {
                 const std::size_t half = std::min(bytes.find('\f'), bytes.size());
                 folder.write("in/users.csv", bytes.substr(0, half));
                 folder.write("in/orders.csv", bytes.substr(std::min(half + 1, bytes.size())));
                 starter_config({folder / "in"},
                                {bytes.size() % 2 == 0 ? StarterTask::links : StarterTask::guessed});
               },
               [](Folder) -> std::string {
                 return "id,label\n1,a\n2,b\n3,a\n\fuser_id,item_id,time\n1,7,2024-01-02\n1,8,2024-01-03\n3,"
                        "7,2024-01-04\n2,8,2024-01-05\n";
               }},
    FuzzTarget{
        "npy",
        [](Folder folder, std::string_view bytes) { read_all(NpyArray(folder.write("input", bytes))); },
        [](Folder) {
          return npy_floats({1, 2, 3, 4}, {2, 2});
        }},
    FuzzTarget{"npz", parse_npz, npz_example},
    FuzzTarget{"pickle", parse_link_split, link_split_example},
    FuzzTarget{"safetensors",
               [](Folder folder, std::string_view bytes) { read_safetensors(folder.write("input", bytes)); },
               checkpoint_example},
    FuzzTarget{
        "matrix-market",
        [](Folder folder, std::string_view bytes) {
          folder.write("input.mtx", bytes);
          import_with(folder, "data: {path: input.mtx}\ntask: {type: link_prediction}\n");
        },
        [](Folder) -> std::string {
          return "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n3 3 2\n2 1 0.5\n3 2 1\n";
        }},
    FuzzTarget{"cache", parse_cache, cache_example},
    FuzzTarget{"checkpoint", parse_checkpoint, checkpoint_example},
    FuzzTarget{"overrides", parse_overrides,
               [](Folder) -> std::string {
                 return "sampler.fanout=[3,all]\ndata.nodes.features={a: {type: set, separator: \"|\"}, 'b "
                        "c': number}\ntrain.max_time=2h\noutput.dir=${UNSET:-x}\ntask.class_weights.p=1e1\n";
               }},
};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kTargets; }

}  // namespace gnntrain::testing
