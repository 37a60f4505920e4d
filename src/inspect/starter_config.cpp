#include "inspect/starter_config.h"

#include <spdlog/spdlog.h>

#include "config/scalars.h"
#include "dataset/formats/layout.h"
#include "dataset/formats/layout_files.h"
#include "inspect/sections.h"
#include "inspect/user_files.h"
#include "io/unpacked_archive.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

void write_training(const GraphOutline& graph, ConfigText& text) {
  constexpr std::size_t kFewNodes = 50'000;
  const bool is_small = graph.examples > 0 && graph.examples < kFewNodes;
  text.add(0, "\nmodel:");
  text.add(1, graph.has_types ? "type: rgcn" : "type: sage", "mlp shows what the features alone can do");
  text.add(1, graph.has_types ? "hidden: 64" : "hidden: 128");
  if (graph.has_links) text.add(1, "dropout: 0.1");
  text.add(0, "\nsampler:");
  text.add(1, graph.has_links ? "fanout: [10, 5]" : "fanout: [10, 10]",
           "neighbours drawn for each of two layers");
  text.add(0, "\ntrain:");
  text.add(1, graph.has_links ? "epochs: 20" : "epochs: 50");
  text.add(1, graph.has_links ? "patience: 3" : "patience: 10", "epochs without a better validation score");
  text.add(1, is_small ? "batch_size: 256" : "batch_size: 1024");
  text.add(1, "lr: 0.003");
}

void write_layout(const fs::path& path, const char* layout, bool for_links, ConfigText& text) {
  text.add(0, "data:");
  text.add(1, "path: " + config::text_yaml(path.string()), layout);
  text.add(1, "undirected: true", "messages flow both ways; auto leaves that to the layout");
  if (for_links) {
    write_link_task(false, text);
  } else {
    text.add(1, "split: auto", "its own, or else a random one");
  }
  write_training({.has_links = for_links}, text);
}

void write_tables(std::span<const fs::path> paths, bool for_links, ConfigText& text) {
  UserFiles files = read_user_files(paths);
  if (for_links || (files.tables.size() == 1 && is_edge_list(files.tables[0])))
    return write_training(write_link_section(files, text), text);
  const GraphOutline graph = write_data_section(std::move(files), text);
  write_training(graph, text);
}

// `given` is what the config is to name: the same paths, or the archive that they were unpacked from.
void write_sections(std::span<const fs::path> paths, const fs::path& given, StarterTask task,
                    ConfigText& text) {
  const char* layout = paths.size() == 1 && task != StarterTask::rows ? layout_name(paths[0]) : nullptr;
  const bool may_be_table = layout == nullptr || !is_folder(paths[0]);
  const RowsLikeness likeness =
      task == StarterTask::guessed && may_be_table ? judge_as_rows(paths) : RowsLikeness::none;
  if (task == StarterTask::rows || likeness == RowsLikeness::sure) return write_rows_config(paths, text);
  if (layout != nullptr)
    return write_layout(given, layout, task == StarterTask::links || holds_only_edges(paths[0]), text);
  try {
    ConfigText graph = text;
    write_tables(paths, task == StarterTask::links, graph);
    text = graph;
  } catch (const DataError&) {
    if (likeness == RowsLikeness::none) throw;
    spdlog::warn("no edges were found, so the config is for rows without a graph");
    write_rows_config(paths, text);
  }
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

std::string starter_config(std::vector<fs::path> paths, StarterTask task) {
  for (fs::path& path : paths) {
    path = fs::absolute(path).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
  }
  if (paths.size() == 1) paths[0] = lone_archive_or(paths[0]);
  ConfigText text;
  text.comment(
      0, "Written by `gnntrain init`. `gnntrain check` describes the data, and `man 5 gnntrain` every key.");
  if (paths.size() > 1 || is_folder(paths[0]) || !is_archive_name(paths[0])) {
    write_sections(paths, paths[0], task, text);
    return text.text();
  }
  const UnpackedArchive archive(paths[0]);
  text.rename(archive.folder(), paths[0]);
  try {
    write_sections({&archive.folder(), 1}, paths[0], task, text);
    return text.text();
  } catch (const DataError& error) {
    Place place = error.place();
    place.file = archive.with_archive_path(place.file);
    throw DataError(place, archive.with_archive_path(error.what()), error.fix());
  }
}

}  // namespace gnntrain
