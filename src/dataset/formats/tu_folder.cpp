// The TU collection's folders (Morris et al., 2020). Nodes and graphs are numbered from 1 through the whole
// set.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "dataset/formats/graph_sets.h"
#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/readers.h"
#include "dataset/node_columns.h"
#include "io/compression.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// The files NAME_PART.txt, in the folder or, as PyG keeps them, in raw/ below it.
class TuFiles {
 public:
  static std::optional<TuFiles> in(const fs::path& path) {
    constexpr std::string_view kEnding = "graph_indicator.txt";
    for (const fs::path& folder : {path, path / "raw"}) {
      for (const fs::path& file : list_folder(folder)) {
        if (const std::string name = plain_name(file); name.ends_with(kEnding))
          return TuFiles(folder, file.filename().string().substr(0, name.size() - kEnding.size()));
      }
    }
    return std::nullopt;
  }

  std::optional<fs::path> find(const std::string& part) const {
    return find_file(folder_, prefix_ + part + ".txt");
  }
  fs::path require(const std::string& part) const { return require_file(folder_, prefix_ + part + ".txt"); }

  // Its labels are categories, and its attributes numbers. `owner` is `node` or `edge`.
  std::vector<FeaturePart> features(const std::string& owner, std::size_t rows,
                                    const TypeEncoding* saved) const {
    std::vector<FeaturePart> parts;
    for (const auto& [kind, type] :
         {std::pair{"label", FeatureType::category}, {"attribute", FeatureType::number}}) {
      if (const auto path = find(fmt::format("{}_{}s", owner, kind)))
        std::ranges::move(read_layout_columns(*path, fmt::format("{} {}", owner, kind), type, rows, saved),
                          std::back_inserter(parts));
    }
    return parts;
  }

 private:
  TuFiles(fs::path folder, std::string prefix) : folder_(std::move(folder)), prefix_(std::move(prefix)) {}

  fs::path folder_;
  std::string prefix_;
};

std::vector<std::string> numbers_from_one(std::size_t count) {
  std::vector<std::string> ids;
  while (ids.size() < count) ids.push_back(std::to_string(ids.size() + 1));
  return ids;
}

// The cells of a column of classes that mean no label. Any other word among numbers is a damaged cell.
std::vector<std::string> find_gaps(const Table& table) {
  std::set<std::string> gaps;
  std::optional<std::pair<std::size_t, std::string>> word;  // The first, after its row.
  bool has_numbers = false;
  table.scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      const std::string_view cell = block.texts(0)[i];
      if (means_missing(cell)) {
        gaps.emplace(cell);
      } else if (std::isfinite(parse_number(cell, DecimalMark::point).value_or(NAN))) {
        has_numbers = true;
      } else if (!word) {
        word.emplace(block.first_row() + i, cell);
      }
    }
  });
  if (!word) return {gaps.begin(), gaps.end()};
  if (!has_numbers) return {"nan"};
  throw DataError(table.place(word->first), fmt::format("{} is not a class number", quote(word->second)),
                  "correct the value, or write nan for a graph without a label");
}

// -1 is a class like any other.
ClassLabels read_tu_labels(const TuFiles& files, const DataRequest& data, std::size_t graphs) {
  const std::optional<fs::path> numbers = files.find("graph_attributes");
  if (numbers && !data.use.numeric_labels && !files.find("graph_labels"))
    throw DataError({numbers->string()}, "the graphs have numbers to predict, and no classes",
                    "set task.type to graph_regression");
  const SharedTable table =
      open_label_table(numbers && data.use.numeric_labels ? *numbers : files.require("graph_labels"));
  ClassLabels labels;
  if (data.use.numeric_labels || table->names().size() != 1) {
    labels = read_label_table(*table, data.use.numeric_labels);
  } else {
    LabelReader reader(*table, 0, find_gaps(*table));
    table->scan([&](const RowBlock& block) { reader.add(block); });
    labels = reader.finish();
  }
  check_row_count(table->file(), labels.labels.size(), graphs, "graphs");
  return labels;
}

}  // namespace

bool is_tu_folder(const fs::path& path) { return TuFiles::in(path).has_value(); }

bool has_tu_classes(const fs::path& folder) {
  return TuFiles::in(folder).value().find("graph_labels").has_value();
}

StoredGraph read_tu_folder(const fs::path& folder, const DataRequest& data) {
  if (!data.use.whole_graphs) refuse_several_graphs({folder.string()});
  const TuFiles files = TuFiles::in(folder).value();
  const SharedTable indicator = open_number_columns(files.require("graph_indicator"), 1);
  NodeGraphs graphs(1);
  indicator->scan(
      [&](const RowBlock& block) { append_numbers(*indicator, block, 0, kMaxNodes, graphs[0], 1); });
  const std::size_t nodes = graphs[0].size();
  const std::size_t count = nodes == 0 ? 0 : std::ranges::max(graphs[0]) + std::size_t{1};
  if (nodes == 0 || count > nodes)
    throw DataError({indicator->file()}, fmt::format("there are {} nodes for {} graphs", nodes, count),
                    "give each node the number of its graph, counted from 1");

  StoredGraph stored;
  stored.graphs.ids = NodeIds::of(numbers_from_one(count));
  stored.first_id = 1;
  EdgeList edges = read_edge_columns(*open_number_columns(files.require("A"), 2), nodes, nodes, 1);
  const std::size_t rows = edges.sources.size();
  edges.undirected = data.undirected.value_or(false);
  stored.set_edges(nodes, std::move(edges),
                   data.reads_edge_features("")
                       ? join_edge_parts(files.features("edge", rows, data.saved_edges("")), rows, data)
                       : EncodedEdges());
  stored.nodes().features = files.features("node", nodes, data.saved_type(""));
  group_nodes(graphs, count, folder.string(), stored);
  if (data.use.needs_labels) stored.set_labels(read_tu_labels(files, data, count));
  return stored;
}

}  // namespace gnntrain
