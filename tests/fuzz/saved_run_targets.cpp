// What gnntrain writes and reads back, and weights from elsewhere.
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <stdexcept>

#include "base/load_word.h"
#include "compute/cpu/cpu_backend.h"
#include "dataset/dataset_fields.h"
#include "doctor/random_dataset.h"
#include "encode/encoding.h"
#include "fuzz/targets.h"
#include "infer/warm_start.h"
#include "io/event_file.h"
#include "io/pack_file.h"
#include "report/html/page.h"
#include "report/saved_result.h"
#include "run/decision_file.h"
#include "run/run_record.h"
#include "run/tensorboard_log.h"
#include "support/paths.h"
#include "train/checkpoint.h"

namespace gnntrain::testing {
namespace {

void parse_cache(FuzzFolder folder, std::string_view bytes) {
  PackReader pack(folder.write("input", bytes), true);
  Dataset dataset;
  try {
    pack_dataset(pack, dataset);
  } catch (const std::logic_error&) {
    if (!kIgnoresChecksums) throw;  // Sizes that disagree are found, but only a checksum calls that damage.
  }
}

std::string cache_example(FuzzFolder folder) {
  const Dataset dataset = random_dataset({.nodes = 8, .edges = 8, .sparse_width = 3});
  PackWriter pack;
  pack_dataset(pack, dataset);
  pack.save(folder / "example");
  return folder.read("example");
}

void parse_checkpoint(FuzzFolder folder, std::string_view bytes) {
  folder.write("run/checkpoint/0.safetensors", bytes);
  load_checkpoint(RunFolder(folder / "run", true));
}

std::string checkpoint_example(FuzzFolder folder) {
  Checkpoint checkpoint;
  checkpoint.data = {{"edges", 1}, {"features", 2}, {"labels", 3}, {"split", 4}};
  checkpoint.weights["w"] = {{2}, [](std::size_t, std::span<float> out) { std::ranges::fill(out, 1.0F); }};
  checkpoint.position.best.val.emplace().metrics.push_back({Metric::accuracy, 0.5});
  RunFolder run(folder / "run", true);
  run.begin("seed: 0\n", "{}");
  save_checkpoint(checkpoint, run);
  return folder.read("run/checkpoint/0.safetensors");
}

std::filesystem::path examples() { return source_folder() / "tests/fuzz/examples"; }

std::string saved_file(const std::string& name) {
  return std::string(MappedFile(examples() / "run" / name).text());
}

// Its input is some of the files of a run, which `read` finds in the folder that it is given.
FuzzTarget run_target(std::string_view name, const std::vector<std::string>& names,
                      void (*read)(const std::filesystem::path& run)) {
  std::vector<FuzzFile> files;
  files.reserve(names.size());
  for (const std::string& file : names) files.push_back({"run/" + file, saved_file(file)});
  return folder_target(name, files, [read](FuzzFolder folder) { read(folder / "run"); });
}

void read_results(const std::filesystem::path& run) {
  read_lead_over_naive(run / "result.json");
  read_result_numbers(run / "result.json");
  read_best_so_far(run / "metrics.jsonl", Metric::accuracy);
}

void read_report(const std::filesystem::path& run) { html::page(html::read_runs({&run, 1})); }

// The lines of metrics.jsonl, on their way to TensorBoard.
void parse_metrics(FuzzFolder folder, std::string_view bytes) {
  std::filesystem::remove_all(folder / "run");
  make_folder(folder / "run");
  TensorBoardLog(folder / "run").add(bytes);
}

std::string events_example(FuzzFolder folder) {
  EventFile file(folder / "example", 1);
  for (const std::uint64_t step : {1, 300}) file.add(step, std::vector<TaggedScalar>{{"val/loss", 0.5F}});
  return folder.read("example");
}

// The header and the tensors are two parts, so that a name may change its length.
void parse_state_dict(FuzzFolder folder, std::string_view bytes) {
  const std::vector<std::string> parts = split_parts(bytes, 2);
  const std::uint64_t length = parts[0].size();
  WarmStart start = read_warm_start(folder.write(
      "weights.safetensors", std::string(bytes_of(std::span(&length, 1))) + parts[0] + parts[1]));
  const Experiment experiment = read_experiment({(examples() / "run.yaml").string()});
  const std::unique_ptr<Task> task = load_task(experiment, task_request(experiment));
  warm_start_weights(std::move(start), resolved(experiment, *task, *make_cpu_backend()), *task);
}

std::string state_dict_example(FuzzFolder /*folder*/) {
  const std::string bytes = saved_file("model.safetensors");
  const std::size_t length = load_word<std::uint64_t>(bytes.data());
  return bytes.substr(sizeof(std::uint64_t)).insert(length, kPartSeparator);
}

}  // namespace

std::vector<FuzzTarget> saved_run_targets() {
  return {
      {"safetensors",
       [](FuzzFolder folder, std::string_view bytes) { read_safetensors(folder.write("input", bytes)); },
       checkpoint_example},
      {"cache", parse_cache, cache_example},
      {"checkpoint", parse_checkpoint, checkpoint_example},
      {"state-dict", parse_state_dict, state_dict_example},
      {"encoding", [](FuzzFolder, std::string_view bytes) { parse_encoding(bytes, "encoding.json"); },
       [](FuzzFolder) { return saved_file("encoding.json"); }},
      run_target("record", {"run-record.json", "trained-on.safetensors"},
                 [](const std::filesystem::path& run) { read_record(run); }),
      run_target("decision", {"decision.json"},
                 [](const std::filesystem::path& run) { read_decision(run, 2); }),
      run_target("results", {"result.json", "metrics.jsonl"}, read_results),
      run_target("report",
                 {"metrics.jsonl", "result.json", "diagnostics.json", "explanation.json", "utilization.json",
                  "config.yaml"},
                 read_report),
      {"metrics", parse_metrics, [](FuzzFolder) { return saved_file("metrics.jsonl"); }},
      {"events",
       [](FuzzFolder folder, std::string_view bytes) { cut_event_file(folder.write("input", bytes), 2); },
       events_example},
  };
}

}  // namespace gnntrain::testing
