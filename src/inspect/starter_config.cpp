#include "inspect/starter_config.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/scalars.h"
#include "dataset/formats/layout.h"
#include "dataset/formats/layout_files.h"
#include "inspect/same_rows.h"
#include "inspect/sections.h"
#include "inspect/user_files.h"
#include "io/unpacked_archive.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

void write_training(const GraphOutline& graph, ConfigText& text) {
  if (graph.has_times || graph.has_links) {
    text.add(0, "");
    text.comment(0, fmt::format("{}, the defaults of `model`, `sampler` and `train` work well as they are.",
                                graph.has_links ? "For links" : "With times"));
    if (graph.splits_by_time) write_refit(text);
    return;
  }
  constexpr std::size_t kFewNodes = 50'000;
  const bool is_small = graph.examples > 0 && graph.examples < kFewNodes;
  text.add(0, "\nmodel:");
  text.add(1, graph.has_types ? "type: rgcn" : "type: sage", "mlp shows what the features alone can do");
  text.add(1, graph.has_types ? "hidden: 64" : "hidden: 128");
  text.add(0, "\nsampler:");
  text.add(1, graph.reach > 2 ? "fanout: [10, 5, 3]" : "fanout: [10, 10]", "neighbours drawn for each layer");
  if (graph.reach > 3)
    text.comment(1,
                 fmt::format("Some tables lie {} edges from the label, and count only with as many layers.",
                             graph.reach));
  text.add(0, "\ntrain:");
  text.add(1, "epochs: 50");
  text.add(1, "patience: 10", "epochs without a better validation score");
  text.add(1, is_small ? "batch_size: 256" : "batch_size: 1024");
  text.add(1, "lr: 0.003");
  if (!is_small && !graph.has_types)
    text.add(1, "# precision: bf16", "faster on a GPU, or on a CPU with AVX512-BF16 or AMX");
}

void write_layout(const fs::path& path, const char* layout, bool for_links, bool has_link_split,
                  ConfigText& text) {
  text.add(0, "data:");
  text.add(1, "path: " + config::text_yaml(path.string()), layout);
  if (!has_link_split)
    text.add(1, "undirected: true", "messages flow both ways; auto leaves that to the layout");
  if (for_links) {
    write_link_task(false, has_link_split, text);
  } else {
    text.add(1, "split: auto", "its own, or else a random one");
  }
  write_training({.has_links = for_links}, text);
}

// Whether the one table is better streamed as rows than read as a graph.
bool is_table_of_rows(const TableProfile& table, const TableKeys& keys, const StarterOptions& options) {
  if (!keys.references.empty() || options.task == StarterTask::links) return false;
  if (!options.label.empty()) return true;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (guess_label(table, column).value_or(LabelGuess()).is_named_so) return !is_edge_list(table);
  }
  return false;
}

void write_rows_instead(std::span<const fs::path> paths, const StarterOptions& options, ConfigText& text) {
  text.warn(0, "No edges were found, so the config is for rows without a graph.");
  write_rows_config(paths, options, text);
}

// This and the next two return whether the config is settled.
bool write_schema(UserFiles& files, std::span<const fs::path> paths, const StarterOptions& options,
                  ConfigText& text) {
  if (options.forecast.empty() && write_whole_graphs(files, options, text)) return true;
  Keys keys = unite_tables(files);
  if (!options.forecast.empty()) {
    std::ranges::move(keys.notes, std::back_inserter(files.notes));
    write_training(write_graph(files, forecast_schema(files, std::move(keys), options), text), text);
    return true;
  }
  const bool is_alone = files.tables.size() == 1;
  if (is_alone && files.tables[0].config.join.empty() &&
      is_table_of_rows(files.tables[0], keys.tables[0], options)) {
    for (const std::string& note : files.notes) text.warn(0, note);
    if (options.label.empty() || !write_labelled_edges(files.tables[0], options.label, text))
      write_rows_instead(paths, options, text);
    return true;
  }
  std::ranges::move(keys.notes, std::back_inserter(files.notes));
  const bool for_links = options.task == StarterTask::links ||
                         (is_alone && keys.tables[0].references.empty() && is_edge_list(files.tables[0]));
  const Schema schema =
      for_links ? link_schema(files, keys) : node_schema(files, std::move(keys), options.label);
  write_training(write_graph(files, schema, text), text);
  return schema.is_settled;
}

bool write_tables(std::span<const fs::path> paths, const StarterOptions& options, ConfigText& text) {
  UserFiles files = read_user_files(paths, options.encoding);
  try {
    return write_schema(files, paths, options, text);
  } catch (const Error&) {
    // A file that was left out may be the cause.
    for (const std::string& note : files.notes) spdlog::warn("{}", text.renamed(note));
    throw;
  }
}

// `given` is what the config is to name: the same paths, or the archive that they were unpacked from.
bool write_sections(std::span<const fs::path> paths, const fs::path& given, const StarterOptions& options,
                    ConfigText& text) {
  if (!options.forecast.empty()) return write_tables(paths, options, text);
  const StarterTask task = options.task;
  const char* layout = paths.size() == 1 && task != StarterTask::rows ? layout_name(paths[0]) : nullptr;
  const bool may_be_table = layout == nullptr || !is_folder(paths[0]);
  const RowsLikeness likeness =
      task == StarterTask::guessed && may_be_table ? judge_as_rows(paths, options) : RowsLikeness::none;
  if (task == StarterTask::rows || likeness == RowsLikeness::sure) {
    write_rows_config(paths, options, text);
  } else if (layout != nullptr) {
    if (!options.label.empty())
      throw ConfigError(fmt::format("--label names a column, but this is {}", layout),
                        "leave it out, or name tables");
    if (const std::optional<LabelKind> labels = labels_of_graphs(paths[0])) {
      text.add(0, "data:");
      text.add(1, "path: " + config::text_yaml(given.string()), layout);
      text.add(1, "split: auto", "its own, or else a random one");
      write_graph_task(labels == LabelKind::number, text);
      return true;
    }
    if (task == StarterTask::graphs)
      throw ConfigError(fmt::format("--graphs is given, but this is {} of one graph", layout),
                        "leave it out, or name tables");
    const bool has_link_split = holds_link_split(paths[0]);
    write_layout(given, layout, task == StarterTask::links || has_link_split || holds_only_edges(paths[0]),
                 has_link_split, text);
  } else {
    const ConfigText before = text;
    try {
      return write_tables(paths, options, text);
    } catch (const DataError&) {
      if (likeness == RowsLikeness::none) throw;
      write_rows_instead(paths, options, text = before);
    }
  }
  return true;
}

StarterConfig finish(const ConfigText& text, bool is_settled) {
  for (const std::string& warning : text.warnings()) spdlog::warn("{}", warning);
  return {text.text(), is_settled};
}

// A download that was never unpacked stands for its folder, unless there are other data.
fs::path lone_archive_or(const fs::path& path) {
  std::vector<fs::path> entries = list_folder(path);
  std::erase_if(entries,
                [](const fs::path& entry) { return is_no_data(entry) || entry.extension() == ".npz"; });
  const bool is_lone = entries.size() == 1 && is_archive_name(entries[0]) && layout_name(path) == nullptr;
  return is_lone ? entries[0] : path;
}

}  // namespace

StarterConfig starter_config(std::vector<fs::path> paths, const StarterOptions& options) {
  if (!is_known_encoding(options.encoding))
    throw ConfigError(
        fmt::format("--encoding is {}, which this system does not know", quote(options.encoding)),
        "use a name that iconv --list prints, such as windows-1252");
  for (fs::path& path : paths) {
    path = fs::absolute(path).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
  }
  if (paths.size() == 1) paths[0] = lone_archive_or(paths[0]);
  ConfigText text;
  text.comment(
      0, "Written by `gnntrain init`. `gnntrain check` describes the data, and `man 5 gnntrain` every key.");
  if (paths.size() > 1 || is_folder(paths[0]) || !is_archive_name(paths[0]))
    return finish(text, write_sections(paths, paths[0], options, text));
  const UnpackedArchive archive(paths[0]);
  text.rename(archive.folder(), paths[0]);
  try {
    return finish(text, write_sections({&archive.folder(), 1}, paths[0], options, text));
  } catch (const DataError& error) {
    Place place = error.place();
    place.file = archive.with_archive_path(place.file);
    throw DataError(place, archive.with_archive_path(error.what()), error.fix());
  }
}

}  // namespace gnntrain
