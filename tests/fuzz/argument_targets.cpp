// What a user gives a command: overrides, the grid of a sweep, and the ids of `predict`.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "cli/predict_on_demand.h"
#include "experiment/experiment.h"
#include "fuzz/targets.h"
#include "sweep/sweep.h"

namespace gnntrain::testing {
namespace {

constexpr const char* kConfig = "data: {nodes: {path: input, label: -1}, edges: edges.csv}\n";

// As far as a command line could hold them.
std::vector<std::string> words_of(std::string_view bytes) {
  std::vector<std::string> words;
  std::istringstream lines(std::string(bytes.substr(0, bytes.find('\0'))));
  for (std::string line; std::getline(lines, line);) words.push_back(line);
  return words;
}

// An override on each line. What is read must be printed in a form that reads back the same.
void parse_overrides(FuzzFolder folder, std::string_view bytes) {
  const std::string printed =
      config::to_yaml(read_experiment({folder.write("config.yaml", kConfig).string(), words_of(bytes)}));
  try {
    require(config::to_yaml(read_experiment({folder.write("again.yaml", printed).string()})) == printed,
            "a config changes when it is saved");
  } catch (const ConfigError& error) {
    throw std::logic_error(error.report());
  }
}

void parse_grid(FuzzFolder /*folder*/, std::string_view bytes) {
  const std::vector<Axis> axes = parse_axes(words_of(bytes));
  random_settings(axes, 3, 0);
}

// Stands in for a model that knows two ids.
Responder two_ids() {
  const auto ids = std::make_shared<const IdIndex>(
      2, "node", [](NodeId node) { return std::string(node == 0 ? "a" : "17"); });
  const auto find = [ids](const Query& query) {
    allow_only(query, {"at", "type"});
    return Pick{ids->find(query.id)};
  };
  const auto write = [](std::span<const Pick>, const PredictionOptions& options) {
    if (options.take_rows)
      options.take_rows(std::vector<OutputColumn>{{.name = "prediction", .texts = {"p"}}});
    return std::string("predictions");
  };
  return {{"user"}, find, write};
}

// While it lives, standard input holds the bytes, and standard output is thrown away.
class StandardStreams {
 public:
  explicit StandardStreams(std::string_view bytes) : lines_(std::string(bytes)) {
    std::fflush(stdout);
    dup2(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC)).number(), STDOUT_FILENO);
  }
  ~StandardStreams() {
    std::fflush(stdout);
    dup2(former_output_.number(), STDOUT_FILENO);
    std::cin.rdbuf(former_input_);
  }
  StandardStreams(const StandardStreams&) = delete;
  StandardStreams& operator=(const StandardStreams&) = delete;

 private:
  std::stringbuf lines_;
  std::streambuf* former_input_ = std::cin.rdbuf(&lines_);
  Descriptor former_output_{dup(STDOUT_FILENO)};
};

void parse_id_lines(FuzzFolder /*folder*/, std::string_view bytes) {
  const StandardStreams streams(bytes);
  answer_lines(two_ids(), "-", {});
}

// The ending of the file's name decides how it is read.
FuzzTarget ids_target(std::string_view name, const FuzzFile& file) {
  return folder_target(name, {file},
                       [file](FuzzFolder folder) { predict_listed(two_ids(), folder / file.name, {}); });
}

}  // namespace

std::vector<FuzzTarget> argument_targets() {
  return {
      {"overrides", parse_overrides,
       [](FuzzFolder) -> std::string {
         return "sampler.fanout=[3,all]\ndata.nodes.features={a: {type: set, separator: \"|\"}, 'b "
                "c': number}\ntrain.max_time=2h\noutput.dir=${UNSET:-x}\ntask.class_weights.p=1e1\n"
                "runtime.memory_limit=2GB\ntask.threshold.precision=0.9\n"
                "output.require={test.auc: '> baselines.naive.test.auc'}\n";
       }},
      {"grid", parse_grid,
       [](FuzzFolder) -> std::string {
         return "train.lr=1e-4..0.1\nmodel.hidden=8..64\nsampler.fanout=[3,2],[all,1]\ntask.target='a,b',c\n";
       }},
      ids_target("id-list", {"ids.txt", "a\r\n\n{\"id\": 17, \"type\": \"user\"}\n"}),
      ids_target("id-table", {"ids.csv", "note,user,at\nx,a,\n\"y\",17,\n"}),
      {"id-lines", parse_id_lines,
       [](FuzzFolder) -> std::string {
         return "a\t2024-03-05\n{\"id\": 17, \"at\": 1.5, \"target\": null}\nunknown\n";
       }},
  };
}

}  // namespace gnntrain::testing
