#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/file.h"
#include "report/html/field.h"
#include "report/html/page.h"
#include "report/html/settings.h"

namespace gnntrain::html {
namespace {

namespace fs = std::filesystem;

constexpr double kNewestFormat = 1;
constexpr const char* kRestore = "restore the file, or move it away to get a page without it";

// Anything but a plain "no" is left for the read to explain.
bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() != fs::file_type::not_found;
}

bool is_run(const fs::path& folder) {
  return is_there(folder / "metrics.jsonl") || is_there(folder / "result.json");
}

void require_run(const fs::path& folder) {
  const Place place = {folder.string()};
  const char* fix = "name the output.dir of a run, which is runs/NAME for a config NAME.yaml";
  std::error_code error;
  if (!fs::is_directory(folder, error)) {
    throw DataError(place, error ? "cannot read this folder: " + error.message() : "this is not a folder",
                    fix);
  }
  if (is_run(folder)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!is_run(entry.path())) continue;
    throw DataError(
        place, "this is not a run, but it holds runs",
        fmt::format("name one, such as {}, or all with {}", entry.path().string(), (folder / "*").string()));
  }
  throw DataError(place, "this is not a run: it has neither metrics.jsonl nor result.json", fix);
}

// Not mapped, since a run may be writing the file.
std::string contents(const fs::path& path) {
  const InputFile file(path);
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

Field read_json(const fs::path& path) {
  if (!is_there(path)) return {};
  Field file = Field::parse(contents(path), {path.string()}, kRestore);
  if (const Figure format = file["format"].number(); format > kNewestFormat) {
    throw DataError({path.string()},
                    fmt::format("this has format {}, which is newer than this gnntrain", *format),
                    "make the page with the release that trained the run");
  }
  return file;
}

SplitScores read_scores(const Field& split) {
  SplitScores scores;
  for (const std::string& key : split.keys()) {
    const std::optional<Metric> metric = parse_metric(key);
    if (!metric) continue;
    if (const Figure value = split[key.c_str()].number()) scores.values[*metric] = *value;
  }
  return scores;
}

// Returns the last whole line.
Field read_history(const fs::path& path, Run& run) {
  if (!is_there(path)) return {};
  const std::string text = contents(path);
  Field last;
  std::size_t number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = std::string_view(text).substr(start, end - start);
    ++number;
    if (line.find_first_not_of(" \r") == std::string_view::npos) continue;
    try {
      last = Field::parse(line, {path.string(), number}, "restore the file, or delete this line");
    } catch (const DataError&) {
      const bool torn = end + 1 >= text.size() && run.status != Status::completed;
      if (torn) break;
      throw;
    }
    const Figure epoch = last["epoch"].amount();
    if (!epoch) last["epoch"].refuse("a number");
    run.history.push_back({*epoch, read_scores(last["train"]), read_scores(last["val"])});
  }
  return last;
}

// As the trainer chooses: the earliest on a tie, and the last without validation.
const Epoch& best_epoch(const Run& run) {
  const double sign = more_is_better(run.metric) ? 1 : -1;
  const Epoch* best = nullptr;
  double highest = 0;
  for (const Epoch& epoch : run.history) {
    const Figure value = epoch.val[run.metric];
    if (!value || (best && sign * *value <= highest)) continue;
    best = &epoch;
    highest = sign * *value;
  }
  return best ? *best : run.history.back();
}

void take_progress(const Field& last_line, Run& run) {
  if (run.history.empty()) return;
  const Epoch& best = best_epoch(run);
  run.best_epoch = best.number;
  run.train = best.train;
  run.val = best.val;
  run.epochs = run.history.back().number;
  run.steps = last_line["steps"].amount();
  run.total_seconds = last_line["seconds"].amount();
  run.examples_per_second = last_line["examples_per_second"].amount();
  run.last_epoch = read_trainer_shares(last_line["trainer"]);
}

void take(const Field& field, Figure& figure) {
  if (field) figure = field.amount();
}

void take_result(const Field& result, Run& run) {
  run.device = result["device"].text();
  run.is_sampled = result["evaluation"].text() == "sampled";
  if (result["train"]) run.train = read_scores(result["train"]);
  if (result["val"]) run.val = read_scores(result["val"]);
  run.test = read_scores(result["test"]);
  run.popularity = read_scores(result["popularity"]["test"]);
  run.counting = read_scores(result["baselines"]["counting"]["test"]);
  run.recency = read_scores(result["baselines"]["recency"]["test"]);
  if (run.popularity.values.empty()) run.naive = read_scores(result["baselines"]["naive"]["test"]);
  run.no_graph = read_scores(result["baselines"]["no_graph"]["test"]);
  for (const auto& [metric, value] : run.test.values) {
    const std::vector<Field> ends = result["intervals"]["test"][name_of(metric).c_str()].items();
    if (ends.size() != 2) continue;
    run.low.values[metric] = ends[0].number().value_or(value);
    run.high.values[metric] = ends[1].number().value_or(value);
  }
  take(result["refit"]["epochs"], run.refit_epochs);
  take(result["best_epoch"], run.best_epoch);
  take(result["epochs"], run.epochs);
  take(result["steps"], run.steps);
  take(result["parameters"], run.parameters);
  take(result["data"]["nodes"], run.nodes);
  take(result["data"]["edges"], run.edges);
  take(result["data"]["features"], run.features);
  take(result["data"]["classes"], run.classes);
  take(result["seconds"]["load"], run.load_seconds);
  take(result["seconds"]["train"], run.train_seconds);
  take(result["seconds"]["eval"], run.eval_seconds);
  take(result["seconds"]["total"], run.total_seconds);
  take(result["examples_per_second"], run.examples_per_second);
  take(result["peak_memory_mb"], run.peak_memory_mb);
}

Run read_run(const fs::path& folder) {
  require_run(folder);
  Run run = {.folder = folder};
  // The result comes first, so that a run that ends meanwhile never seems complete with half its history.
  const Field result = read_json(folder / "result.json");
  if (is_there(folder / "checkpoint/last-good.safetensors")) run.status = Status::diverged;
  if (result) run.status = Status::completed;

  if (const fs::path config = folder / "config.yaml"; is_there(config)) {
    run.settings = read_settings(contents(config), config.string(), kRestore);
  }
  if (const std::string* metric = find_setting(run, "task.metric"))
    run.metric = parse_metric(*metric).value_or(run.metric);
  take_progress(read_history(folder / "metrics.jsonl", run), run);
  if (const Field file = read_json(folder / "utilization.json")) {
    run.utilization = read_utilization(file);
    take(file["load_seconds"], run.load_seconds);
    take(file["eval_seconds"], run.eval_seconds);
    take(file["peak_memory_mb"], run.peak_memory_mb);
  }
  take_result(result, run);
  run.trust =
      read_trust(result, read_json(folder / "diagnostics.json"), read_json(folder / "explanation.json"));
  return run;
}

std::string shortest_name(const std::string& path, const std::vector<std::string>& paths) {
  for (std::size_t slash = path.rfind('/'); slash > 0; slash = path.rfind('/', slash - 1)) {
    const auto shares_end = [&](const std::string& other) {
      return other != path && other.ends_with(path.substr(slash));
    };
    if (std::ranges::none_of(paths, shares_end)) return path.substr(slash + 1);
  }
  return path;
}

}  // namespace

std::vector<Run> read_runs(std::span<const fs::path> folders) {
  std::vector<Run> runs;
  std::vector<std::string> paths;
  for (const fs::path& folder : folders) {
    runs.push_back(read_run(folder));
    paths.push_back((fs::absolute(folder) / "").lexically_normal().parent_path().string());
  }
  for (std::size_t index = 0; index < runs.size(); ++index) {
    runs[index].name = shortest_name(paths[index], paths);
    runs[index].number = runs.size() > 1 ? index + 1 : 0;
  }
  return runs;
}

std::vector<fs::path> with_runs_of_sweeps(std::span<const fs::path> folders) {
  std::vector<fs::path> all;
  for (const fs::path& folder : folders) {
    std::set<fs::path> runs;
    std::error_code ignored;
    for (const fs::directory_entry& setting : fs::directory_iterator(folder, ignored)) {
      for (const fs::directory_entry& seed : fs::directory_iterator(setting.path(), ignored)) {
        if (seed.path().filename().string().starts_with("seed-") && is_run(seed.path()))
          runs.insert(seed.path());
      }
    }
    if (runs.empty() || is_run(folder)) runs = {folder};
    all.insert(all.end(), runs.begin(), runs.end());
  }
  return all;
}

}  // namespace gnntrain::html
