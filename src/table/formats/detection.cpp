#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/compression.h"
#include "table/formats/formats.h"

namespace gnntrain {
namespace {

using namespace std::string_view_literals;

// A column may be named PAR1 or ARROW1 too, so what follows a signature must be binary.
bool is_columnar(std::string_view start) {
  const bool is_binary = start.find('\0') != std::string_view::npos;
  const std::array signatures = {"PAR1"sv, "PARE"sv, "ARROW1"sv, "FEA1"sv, "\xFF\xFF\xFF\xFF"sv};
  return is_binary &&
         std::ranges::any_of(signatures, [&](std::string_view own) { return start.starts_with(own); });
}

// What is left is the same in every encoding.
std::string visible_ascii(std::string_view start) {
  std::string text(start);
  std::erase_if(text, [](unsigned char c) { return c <= ' ' || c > '~'; });
  return text;
}

struct UnreadFormat {
  const char* name;
  const char* fix;
};

constexpr const char* kExportTables = "export its tables as CSV or Parquet";
constexpr const char* kExportGraph =
    "save the graph as GraphML, as Gephi and networkx's write_graphml do, or as tables of nodes and edges";

std::optional<UnreadFormat> unread_binary(std::string_view start) {
  for (const auto& [signature, name] : {std::pair{"Obj\1"sv, "an Avro file"},
                                        {"\x89HDF"sv, "an HDF5 file"},
                                        {"\xD0\xCF\x11\xE0"sv, "a workbook"},
                                        {"\x93NUMPY"sv, "a NumPy array"},
                                        {"RDX"sv, "a file of R"},
                                        {"X\n\0"sv, "a file of R"},
                                        {"ORC"sv, "an ORC file"},
                                        {"\x80"sv, "a pickle"},
                                        {"PGDMP"sv, "a dump of PostgreSQL"}}) {
    if (start.starts_with(signature)) return UnreadFormat{name, "export the table as CSV or Parquet"};
  }
  if (start.size() > 12 && start.substr(8, 4) == "DUCK")
    return UnreadFormat{"a DuckDB database", kExportTables};
  return std::nullopt;
}

// `text` is the visible ASCII of the start.
std::optional<UnreadFormat> unread_text(const std::string& text, const std::string& ending) {
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  if (text.starts_with('<') && has("<gexf")) return UnreadFormat{"a GEXF graph", kExportGraph};
  if (ending == ".ttl" || ending == ".nt" || ending == ".nq" || text.starts_with("@prefix") ||
      (text.starts_with('<') && has("<rdf:RDF")))
    return UnreadFormat{"a knowledge graph of RDF triples",
                        "export the pairs of each relation as a table of its own"};
  if (text.starts_with("<?xml")) return UnreadFormat{"an XML document", kExportTables};
  if (has("graph[") && (text.starts_with("graph[") || text.starts_with("Creator\"") || ending == ".gml"))
    return UnreadFormat{"a GML graph", kExportGraph};
  if (const std::string first = fold_name(text.substr(0, 9));
      first == "*vertices" || first.starts_with("*network"))
    return UnreadFormat{"a Pajek network", kExportGraph};
  if (has("{") && (ending == ".dot" || ending == ".gv"))
    return UnreadFormat{"a Graphviz graph", kExportGraph};
  if (ending == ".sql")
    return UnreadFormat{"a dump of SQL statements",
                        "load it into its database, and export the tables as CSV or Parquet"};
  if (ending == ".json" && text.starts_with('{') &&
      (text.starts_with(R"({"nodes":[{)") || text.starts_with(R"({"links":[{)") || has(R"("multigraph":)")))
    return UnreadFormat{"a graph in node-link JSON, as networkx and D3 have it", kExportGraph};
  return std::nullopt;
}

void refuse_unread(const std::filesystem::path& file, const std::optional<UnreadFormat>& format) {
  if (format)
    throw DataError({file.string()}, fmt::format("this is {}, which gnntrain does not read", format->name),
                    format->fix);
}

}  // namespace

TableFormat format_of(const std::filesystem::path& file, const TextFormat& format) {
  constexpr std::size_t kSniffedBytes = 4096;
  const SharedArray<char> bytes = read_unpacked(file, kSniffedBytes);
  const std::string_view start(bytes.data(), std::min(bytes.size(), kSniffedBytes));
  if (start.size() < kSniffedBytes && start.find_first_not_of(" \t\r\n\xEF\xBB\xBF") == start.npos)
    return TableFormat::empty;
  if (is_columnar(start)) return TableFormat::columnar;
  if (start.starts_with("SQLite format 3\0"sv)) return TableFormat::sqlite;
  if (start.find('\0') != start.npos) refuse_unread(file, unread_binary(start));
  if (format.separator != kDetectSeparator || format.has_lists) return TableFormat::text;

  const std::string text = visible_ascii(start);
  const std::string ending = std::filesystem::path(plain_name(file)).extension().string();
  if (text.starts_with('<') && (ending == ".graphml" || text.find("<graphml") != text.npos))
    return TableFormat::graphml;
  refuse_unread(file, unread_text(text, ending));
  const bool is_json = ending == ".jsonl" || ending == ".ndjson" || text.starts_with("{\"") ||
                       text.starts_with("[{\"") || text == "[]";
  return is_json ? TableFormat::json : TableFormat::text;
}

}  // namespace gnntrain
