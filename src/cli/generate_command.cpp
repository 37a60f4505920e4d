#include <fmt/core.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "dataset/synthetic.h"

namespace gnntrain {
namespace {

SyntheticGraph starting_point(const GenerateOptions& options) {
  for (const SyntheticPreset& preset : synthetic_presets()) {
    if (preset.name == options.preset) return preset.graph;
  }
  const std::string fix =
      fmt::format("name one of {}, or give --nodes, --edges, --features and --classes", preset_names());
  if (!options.preset.empty()) throw ConfigError(fmt::format("there is no preset `{}`", options.preset), fix);
  if (!options.nodes || !options.edges || !options.features || !options.classes) {
    throw ConfigError("the graph's size is not complete", fix);
  }
  return {};
}

void check_folder(const GenerateOptions& options) {
  if (options.out.empty()) throw ConfigError("--out is empty", "name the folder to write");
  if (!options.overwrite && std::filesystem::is_directory(options.out) &&
      !std::filesystem::is_empty(options.out)) {
    throw ConfigError({options.out}, "the folder is not empty",
                      "choose another, or add --overwrite to replace the data in it");
  }
}

void generate_clicks(const GenerateOptions& options) {
  if (options.nodes || options.edges || options.features || options.classes)
    throw ConfigError("the only size of a click log is --rows", "leave out the others");
  check_folder(options);
  with_threads(available_cpus(),
               [&] { write_synthetic_clicks(options.rows.value_or(1'000'000), options.seed, options.out); });
  print_result(fmt::format("Wrote a click log to train, val and test in {}.\n", options.out));
}

}  // namespace

std::string preset_names() {
  std::string names;
  for (const SyntheticPreset& preset : synthetic_presets())
    names += fmt::format("{}{}", names.empty() ? "" : ", ", preset.name);
  return names + ", clicks";
}

void run_generate(const GenerateOptions& options) {
  if (options.preset == "clicks") return generate_clicks(options);
  if (options.rows) throw ConfigError("--rows is for a click log", "name the preset clicks");
  SyntheticGraph graph = starting_point(options);
  graph.nodes = options.nodes.value_or(graph.nodes);
  graph.edges = options.edges.value_or(graph.edges);
  graph.features = options.features.value_or(graph.features);
  graph.classes = options.classes.value_or(graph.classes);
  check_folder(options);
  with_threads(available_cpus(), [&] { write_synthetic(graph, options.seed, options.out); });
  print_result(fmt::format("Wrote {}, {}, {} and {} to {}.\n", counted(graph.nodes, "node"),
                           counted(graph.edges, "edge"), counted(graph.features, "feature"),
                           counted(graph.classes, "class"), options.out));
}

}  // namespace gnntrain
