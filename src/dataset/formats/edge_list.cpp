#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "dataset/first_row.h"
#include "dataset/formats/layout_files.h"
#include "dataset/formats/readers.h"
#include "dataset/node_columns.h"
#include "io/compression.h"
#include "io/text_file.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// Lines of cells between spaces, tabs or commas. Comments may be anywhere, and nothing is quoted.
class Lines {
 public:
  explicit Lines(const fs::path& path)
      : name_(path.string()),
        bytes_(read_text(path, std::string(kDetectEncoding), "data.edges.encoding")),
        text_(bytes_.data(), bytes_.size()) {}

  std::string_view text() const { return text_; }

  // What comes before the current line.
  std::string_view passed() const { return text_.substr(0, start_); }

  const std::vector<std::string_view>& cells() const { return cells_; }

  // Moves to the next line that has cells, or returns false at the end.
  bool next() {
    for (cells_.clear(); cells_.empty() && at_ < text_.size(); ++at_) {
      start_ = at_;
      for (std::size_t cell = at_;; ++at_) {
        const char c = at_ < text_.size() ? text_[at_] : '\n';
        if (c != ' ' && c != '\t' && c != ',' && c != '\n' && c != '\r') continue;
        if (at_ > cell) cells_.push_back(text_.substr(cell, at_ - cell));
        cell = at_ + 1;
        if (c == '\n' || c == '\r') break;
      }
      const auto is_comment = [](std::string_view cell) { return cell[0] == '#' || cell[0] == '%'; };
      cells_.erase(std::ranges::find_if(cells_, is_comment), cells_.end());
    }
    return !cells_.empty();
  }

  std::optional<std::uint64_t> number(std::size_t index) const {
    const std::string_view cell = cells_[index];
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return error == std::errc() && end == cell.data() + cell.size() ? std::optional(value) : std::nullopt;
  }

  void expect_width(std::size_t width, const char* fix) const {
    if (cells_.size() != width)
      fail(fmt::format("expected {} values, but found {}", width, cells_.size()), fix);
  }

  [[noreturn]] void fail(const std::string& cause, const std::string& fix) const {
    throw DataError({name_, line_number(text_, start_)}, cause, fix);
  }

 private:
  std::string name_;
  SharedArray<char> bytes_;
  std::string_view text_;
  std::vector<std::string_view> cells_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

struct Banner {
  std::size_t width = 2;  // Of an entry's line.
  bool is_symmetric = false;
};

Banner read_banner(const Lines& lines) {
  const std::string_view line = lines.text().substr(0, lines.text().find_first_of("\r\n"));
  std::string words = fold_name(line);
  words.erase(0, words.find_first_not_of('%'));
  for (const std::string field : {"pattern", "integer", "unsigned-integer", "real", "double", "complex"}) {
    for (const std::string symmetry : {"general", "symmetric", "skew-symmetric", "hermitian"}) {
      if (words != fmt::format("matrixmarket_matrix_coordinate_{}_{}", field, symmetry)) continue;
      return {field == "pattern" ? 2U : field == "complex" ? 4U : 3U, symmetry != "general"};
    }
  }
  lines.fail(fmt::format("the first line is {}, which does not announce a sparse matrix", quote(line)),
             "start the file with a line such as '%%MatrixMarket matrix coordinate pattern general'");
}

NodeId matrix_node(const Lines& lines, std::size_t index, std::size_t nodes) {
  const std::uint64_t id = lines.number(index).value_or(0);
  if (id == 0 || id > nodes) {
    lines.fail(fmt::format("{} is not a node from 1 to {}", quote(lines.cells()[index]), nodes),
               "number the nodes from 1, and check the line of sizes");
  }
  return static_cast<NodeId>(id - 1);
}

NodeId snap_node(const Lines& lines, std::size_t index, StringIndex& ids) {
  if (!lines.number(index)) {
    lines.fail(fmt::format("{} is not a node's number", quote(lines.cells()[index])),
               "start comments with #; for other ids, name tables in data.nodes and data.edges");
  }
  return ids.add(lines.cells()[index]);
}

bool is_label_file(const fs::path& path) {
  const fs::path name = plain_name(path);
  return name.string().ends_with("labels") || name.stem().string().ends_with("labels");
}

enum class NewNodes { refused, added };

// `stored` must have its ids.
void read_labels_beside(const fs::path& edges, NewNodes new_nodes, StoredGraph& stored) {
  const std::optional<fs::path> path = find_labels(edges);
  if (!path) return;
  spdlog::info("{}: the labels are read from here", path->string());
  TableConfig config;
  config.path = {*path};
  const auto table = open_table(config, {"data.nodes", {}, judge_node_row});
  if (table->names().size() != 2) {
    throw DataError({path->string()}, fmt::format("this file has {} columns, not 2", table->names().size()),
                    "write a node's id and its class on each line");
  }
  IdReader id_reader(*table, 0, IdType::text);
  LabelReader label_reader(*table, 1);
  table->scan([&](const RowBlock& block) {
    id_reader.add(block);
    label_reader.add(block);
  });
  const StringIndex listed = id_reader.finish("data.nodes");
  ClassLabels rows = label_reader.finish();

  StringIndex& ids = stored.nodes().ids;
  std::vector<std::size_t> nodes;
  for (std::size_t row = 0; row < listed.size(); ++row) {
    const NodeId node = find_id(ids, listed[row]);
    if (node == StringIndex::kAbsent && new_nodes == NewNodes::refused) {
      throw DataError(table->place(row),
                      fmt::format("the id {} is no node of {}", quote(listed[row]), edges.string()),
                      fmt::format("number the nodes from 1 to {}, as the matrix does", ids.size()));
    }
    nodes.push_back(node != StringIndex::kAbsent ? node : ids.add(listed[row]));
  }

  const std::size_t width = rows.targets.kind == LabelKind::flags ? rows.classes.size() : 0;
  Array<std::int32_t> labels(ids.size());
  Array<std::uint8_t> flags(ids.size() * width);
  std::ranges::fill(labels, kUnlabelled);
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    labels[nodes[row]] = rows.labels[row];
    std::copy_n(rows.targets.flags.data() + row * width, width, flags.data() + nodes[row] * width);
  }
  stored.set_labels({std::move(labels), std::move(rows.classes), {rows.targets.kind, std::move(flags)}});
}

}  // namespace

std::optional<fs::path> find_labels(const fs::path& edges) {
  const std::string stem = fs::path(plain_name(edges)).stem().string();
  std::optional<fs::path> found;
  for (const fs::path& entry : list_folder(edges.has_parent_path() ? edges.parent_path() : ".")) {
    const std::string name = plain_name(entry);
    const bool belongs = name.starts_with(stem) && name.find_first_of("-_.", stem.size()) == stem.size();
    if (!belongs || !is_label_file(entry) || (found && plain_name(*found) == name)) continue;
    if (found) {
      throw DataError({edges.string()},
                      fmt::format("the labels could be in {} or in {}", found->filename().string(),
                                  entry.filename().string()),
                      "move the one that is not meant");
    }
    found = entry;
  }
  return found;
}

bool is_matrix_market(const fs::path& path) { return plain_name(path).ends_with(".mtx") && !is_folder(path); }

StoredGraph read_matrix_market(const fs::path& path, const DataRequest& data) {
  Lines lines(path);
  const Banner banner = read_banner(lines);
  if (!lines.next() || lines.cells().size() != 3 || !lines.number(0) || !lines.number(1) ||
      !lines.number(2)) {
    lines.fail("expected the numbers of rows, columns and entries", "write these three above the entries");
  }
  const std::size_t nodes = *lines.number(0);
  const std::size_t entries = *lines.number(2);
  if (nodes != *lines.number(1) || nodes == 0 || nodes > kMaxNodes) {
    lines.fail(fmt::format("the matrix is {} by {}", nodes, *lines.number(1)),
               fmt::format("use a square matrix, with a row for each of up to {} nodes", kMaxNodes));
  }

  // A symmetric matrix has both triangles, though the file lists one.
  EdgeList edges{.undirected = banner.is_symmetric || data.undirected.value_or(false)};
  while (lines.next()) {
    lines.expect_width(banner.width, "complete the entry, or correct the type in the first line");
    edges.sources.push_back(matrix_node(lines, 0, nodes));
    edges.targets.push_back(matrix_node(lines, 1, nodes));
  }
  if (edges.sources.size() != entries) {
    throw DataError({path.string()},
                    fmt::format("there are {} entries, but {} are announced", edges.sources.size(), entries),
                    "download the file again, or correct the line of sizes");
  }
  check_announced_nodes(path.string(), nodes, entries);
  if (banner.width > 2) spdlog::warn("{}: the matrix's values are ignored", path.string());

  StoredGraph stored;
  for (std::size_t id = 1; id <= nodes; ++id) stored.nodes().ids.add(std::to_string(id));
  read_labels_beside(path, NewNodes::refused, stored);
  stored.set_edges(nodes, std::move(edges));
  return stored;
}

bool is_snap_list(const fs::path& path) {
  const fs::path name = plain_name(path);
  const fs::path ending = name.extension();
  const bool is_prose = name.stem() == "readme" || name.stem() == "license" || name.stem() == "licence";
  return (ending == ".txt" || ending == ".edges" || ending == ".edgelist" || ending == ".el") && !is_prose &&
         !is_label_file(path) && !is_folder(path);
}

StoredGraph read_snap_list(const fs::path& path, const DataRequest& data) {
  Lines lines(path);
  if (!lines.next()) {
    throw DataError({path.string()}, "there are no edges", "check that this is the right file, and complete");
  }
  const std::string comments = fold_name(lines.passed());
  if (comments.starts_with("%_bip")) {
    throw DataError(
        {path.string()},
        "this graph is bipartite, so a number names one node on the left and another on the right",
        "name it in data.edge_types with two node types, as `gnntrain init` does");
  }
  const bool says_undirected = comments.starts_with("undirected_graph") || comments.starts_with("%_sym");
  const std::size_t width = std::max<std::size_t>(lines.cells().size(), 2);
  StoredGraph stored;
  EdgeList edges{.undirected = data.undirected.value_or(says_undirected)};
  do {
    edges.sources.push_back(snap_node(lines, 0, stored.nodes().ids));
    lines.expect_width(width, "write one edge on each line, with as many values as the first has");
    edges.targets.push_back(snap_node(lines, 1, stored.nodes().ids));
  } while (lines.next());
  if (width > 2) spdlog::warn("{}: the values after each edge's two nodes are ignored", path.string());

  read_labels_beside(path, NewNodes::added, stored);
  stored.set_edges(stored.nodes().ids.size(), std::move(edges));
  return stored;
}

}  // namespace gnntrain
