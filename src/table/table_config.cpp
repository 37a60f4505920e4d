#include "table/table_config.h"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "config/section.h"
#include "table/condition.h"

namespace gnntrain {
namespace {

std::optional<char> parse_separator(std::string_view text) {
  if (text == "auto") return kDetectSeparator;
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "whitespace") return kWhitespace;
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0) return std::nullopt;
  return text[0];
}

std::string print_separator(char separator) {
  if (separator == kDetectSeparator) return "auto";
  if (separator == '\t') return "tab";
  return separator == kWhitespace ? "whitespace" : std::string(1, separator);
}

config::KeyBuilder describe_unknown_nodes(config::Section& section, UnknownNodes& rule) {
  return section.choice(
      "unknown_nodes", rule,
      {{"error", UnknownNodes::error}, {"drop", UnknownNodes::drop}, {"add", UnknownNodes::add}});
}

void validate_files(const TableConfig& table, std::string_view section) {
  if (table.path.empty()) {
    throw ConfigError(table.origin.of("path"), fmt::format("{}.path is not set", section),
                      "set it to a file, a list of files, a glob or a folder");
  }
  validate_reading(table, section);
}

void validate_feature(const FeatureConfig& feature, const std::string& key, const config::Origin& origin,
                      std::string_view section) {
  const auto refuse_unless = [&](bool is_fine, std::string_view option, std::string_view types) {
    if (is_fine) return;
    throw ConfigError(origin.of(fmt::format("{}.{}", key, option)),
                      fmt::format("{}.{}.{} applies only to the type {}", section, key, option, types),
                      "set the column's type, or remove this key");
  };
  const FeatureConfig defaults;
  const bool has_numbers = feature.type == FeatureType::number || feature.type == FeatureType::vector ||
                           feature.type == FeatureType::date;

  refuse_unless(feature.missing == defaults.missing || has_numbers, "missing", "number, date or vector");
  refuse_unless(feature.transform == defaults.transform || (has_numbers && feature.type != FeatureType::date),
                "transform", "number or vector");
  refuse_unless(feature.separator == defaults.separator || feature.type == FeatureType::set, "separator",
                "set");
  refuse_unless(!feature.buckets || has_words(feature.type), "buckets", "category, set or text");
  if (feature.separator.empty()) {
    throw ConfigError(origin.of(key + ".separator"), fmt::format("{}.{}.separator is empty", section, key),
                      R"(give the text between the members, such as "|" or " ")");
  }
}

}  // namespace

void FeatureConfig::describe(config::Section& section) {
  section.help("How one column becomes features. A single word is its type.").shorthand("type");
  section
      .choice("type", type,
              {{"auto", FeatureType::automatic},
               {"number", FeatureType::number},
               {"category", FeatureType::category},
               {"set", FeatureType::set},
               {"vector", FeatureType::vector},
               {"date", FeatureType::date},
               {"text", FeatureType::text}})
      .help(
          "A number is standardised, a category is one of several values, a set is any number of them, "
          "a vector is a list of numbers, a date is standardised as a number of days, and text is free text, "
          "as lower-case words. With auto, the content decides.");
  section
      .choice("missing", missing,
              {{"error", Missing::error}, {"mean", Missing::mean}, {"zero", Missing::zero}})
      .help("What replaces a missing value in a number, a date or a vector.");
  section.choice("transform", transform, {{"none", Transform::none}, {"log", Transform::log}})
      .help("With log, x becomes sign(x) ln(1 + |x|) before it is scaled.");
  section.field("separator", separator).help("The text between the members of a set.");
  section.field("buckets", buckets)
      .at_least(1)
      .at_most(std::numeric_limits<std::uint32_t>::max())
      .help("Hash the values of a category, set or text into this many features, and keep no vocabulary.");
}

void TableConfig::describe_files(config::Section& section) {
  section.origin(origin).shorthand("path");
  section.field("path", path)
      .help(
          "Delimited text, JSON Lines, Parquet, Feather, SQLite or GraphML, possibly compressed: a file, one "
          "in an archive as in data.zip/nodes.csv, a glob, a folder, or a list of these.");
  describe_format(section);
  section.choice("absent_columns", format.allows_absent_columns, {{"error", false}, {"empty", true}})
      .help("What it means if a file lacks a column that another of the table's files has.");
}

void TableConfig::describe_format(config::Section& section) {
  section.field("table", format.table)
      .help("The table or view of an SQLite file. A GraphML file has `nodes` and `edges`.");
  section.field("header", format.header).none_is("auto").help("Whether the first row names the columns.");
  section
      .custom("separator", format.separator, "auto, tab, whitespace or one character", parse_separator,
              print_separator)
      .help("What stands between the cells. auto tries a tab, a semicolon, a comma, a bar and whitespace.");
  section.field("encoding", format.encoding)
      .help("The text's encoding, as iconv names it. auto is UTF-8. A byte-order mark overrules it.");
  section.field("skip_rows", format.skip_rows).help("Lines to pass over at the top of each file.");
  section.choice("short_rows", format.allows_short_rows, {{"error", false}, {"empty", true}})
      .help("What it means if a row of text ends before its last cells.");
  section.field("row_names", format.has_row_names)
      .help("Whether each row starts with a cell that the header has no name for, as R writes them.");
}

void TableConfig::describe_cells(config::Section& section) {
  section.choice("decimal", decimal, {{".", DecimalMark::point}, {",", DecimalMark::comma}})
      .none_is("auto")
      .help("The decimal mark of number columns.");
  section.choice("date_order", date_order, {{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}})
      .none_is("auto")
      .help("Whether the day or the month comes first in a date such as 01/02/2024.");
  section.entries("where", where)
      .help(
          "Keeps the rows whose column NAME has one of the listed values, and meets each listed condition, "
          "such as \"> 0\", \"< 2024-01-01\" or \"!= returned\".");
}

void FeatureTableConfig::describe_unlabelled(config::Section& section) {
  section.field("unlabelled", unlabelled)
      .none_is("auto")
      .help(
          "The cells that mean no label, beside empty ones. auto takes words such as NA, null, ? and "
          "unknown.");
}

void FeatureTableConfig::describe_listed_features(config::Section& section) {
  section.entries("features", features)
      .none_is("auto")
      .help("The feature columns and their types, as a node table has them. auto takes all other columns.");
}

void FeatureTableConfig::describe_features(config::Section& section) {
  describe_unlabelled(section);
  section.entries("features", features)
      .none_is("auto")
      .help("The feature columns and their types. auto takes all other columns, and [] takes none.");
}

void JoinConfig::describe(config::Section& section) {
  describe_files(section);
  describe_cells(section);
  section.field("id", id).none_is("auto").help(
      "Its column of ids. auto is the name or position that the node table's has.");
}

void NodeTableConfig::describe(config::Section& section) {
  section.help(
      "A table with a row for each node. A column is given by its name or its position: 0 is the first, "
      "and -1 the last.");
  describe_files(section);
  describe_cells(section);
  section.field("id", id).none_is("none").help(
      "The column of ids. They are compared as text, so 007 is not 7. With none, the rows are numbered from "
      "0.");
  section.section("join", join)
      .help(
          "Tables with more columns for these nodes, matched by id. A node that one lacks has empty cells.");
  section.entries("foreign_keys", foreign_keys)
      .help(
          "Columns of ids, each with the node type that it names. Each makes the edge type TYPE_COLUMN and "
          "its reverse. "
          "An empty cell makes no edge.");
  describe_unknown_nodes(section, unknown_nodes)
      .help(
          "What a foreign key's value does if the other table lacks it: stop the run, make no edge, or add a "
          "node.");
  section.choice("id_type", id_type, {{"auto", IdType::automatic}, {"text", IdType::text}})
      .help("auto refuses ids that look like floating-point numbers, which may have lost digits.");
  describe_labels(section);
  section.field("time", time)
      .help(
          "A column of numbers or of dates: only examples later than that see the row. A labelled row is "
          "predicted as of its own time. If the column is one of `foreign_keys`, the row has the time of the "
          "row that it names.");
  describe_features(section);
  section.field("feature_file", feature_file)
      .help(
          "More features: a .npy or .npz matrix, dense or from SciPy, with a row for each row of the table, "
          "or a .json "
          "object from each id to a list of feature numbers.");
  section.field("embedding", embedding)
      .none_is("auto")
      .at_most(1 << 20)
      .help(
          "The width of a vector that is learned for each node and joins its features. auto is 64 for nodes "
          "without features, and otherwise 0.");
  section.field("graph", graph).help("With data.graphs: the column that names the graph of each node.");
}

void NodeTableConfig::describe_labels(config::Section& section) {
  section.field("label", label)
      .help(
          "The column of classes, or of numbers for regression; or a list of 0/1 columns for multi-label "
          "classification. An empty cell means unlabelled.");
  section.field("split", split)
      .help("A column that says train, val or test; an empty cell means none of them.");
}

void GraphTableConfig::describe(config::Section& section) {
  describe_files(section);
  describe_cells(section);
  section.field("id", id).help("The column of the graphs' ids.");
  describe_labels(section);
  describe_unlabelled(section);
  describe_listed_features(section);
}

void EdgeTableConfig::describe(config::Section& section) {
  section.help("A table with a row for each edge. Messages flow from source to target.");
  describe_files(section);
  describe_cells(section);
  section.field("lists", format.has_lists)
      .help("Whether each line is a source and then all of its targets, as LightGCN has them.");
  section.field("source", source).help("The column of the ids that edges start at.");
  section.field("target", target).help("The column of the ids that edges end at.");
  section.field("weight", weight)
      .help(
          "A column of weights, none below 0, for `gcn` and `lightgcn`, and for the samplers `weighted` and "
          "`topk`.");
  section.field("time", time)
      .help("A column of numbers or of dates. An example then sees only the edges before its own time.");
  describe_listed_features(section);
  section.field("graph", graph)
      .help(
          "With data.graphs, where each graph numbers its nodes anew: the column that names the graph of "
          "each edge.");
  describe_unknown_nodes(section, unknown_nodes)
      .help(
          "What an id that the node table lacks does: stop the run, drop its edge, or add a node without "
          "a label whose features are all zero.");
  section.field("val", val)
      .help("For the links to predict: files of validation links, in the form of `path`, which then trains.");
  section.field("test", test).help("Likewise, files of test links.");
  section.field("split", split)
      .help(
          "In place of those files: a column that says train, val or test. An empty cell means none of "
          "them.");
}

void EdgeTypeConfig::describe(config::Section& section) {
  EdgeTableConfig::describe(section);
  section.field("source_type", source_type).help("The node type that the edges start at.");
  section.field("target_type", target_type).help("The node type that the edges end at.");
  section.field("reverse", reverse).help("Adds the reverse of each edge, as an edge type of this name.");
}

void PairTableConfig::describe(config::Section& section) {
  describe_files(section);
  describe_cells(section);
  section.field("source", source)
      .help(
          "The column of the sources' ids. If neither end is set, columns with the names that the edge "
          "table's have are preferred.");
  section.field("target", target).help("The column of the targets' ids.");
  section
      .choice("unknown_nodes", unknown_nodes, {{"error", UnknownNodes::error}, {"drop", UnknownNodes::drop}})
      .help("What an id that the graph lacks does: stop, or leave its pair out.");
}

void validate_reading(const TableConfig& table, std::string_view section) {
  if (!is_known_encoding(table.format.encoding)) {
    throw ConfigError(table.origin.of("encoding"),
                      fmt::format("{}.encoding is {}, which this system does not know", section,
                                  quote(table.format.encoding)),
                      "use auto or a name that iconv --list prints, such as utf-8 or windows-1252");
  }
  for (const auto& [column, conditions] : table.where) {
    const auto refuse = [&, &column = column](const std::string& cause) {
      throw ConfigError(
          table.origin.of("where." + column), fmt::format("{}.where.{} {}", section, column, cause),
          R"(give values, or bounds such as "> 0" or "< 2024-01-01"; write "= <5" for the text <5)");
    };
    if (conditions.empty()) refuse("has no condition");
    std::set<bool> are_dates;
    for (const std::string& text : conditions) {
      const Condition condition = parse_condition(text);
      if (!is_bound(condition.comparison)) continue;
      const std::optional<Limited> limit = parse_limit(condition.value);
      if (!limit) refuse(fmt::format("compares with {}, which is no number or date", quote(condition.value)));
      are_dates.insert(limit.value().is_date);
    }
    if (are_dates.size() > 1) refuse("compares with both a number and a date");
  }
}

void validate_features(const FeatureTableConfig& table, std::string_view section) {
  if (!table.features) return;
  for (const auto& [name, feature] : *table.features)
    validate_feature(feature, "features." + name, table.origin, section);
}

void validate(const NodeTableConfig& nodes, std::string_view section) {
  const bool lists_columns = nodes.features && !nodes.features->empty();
  const bool needs_table = !nodes.label.empty() || nodes.split || nodes.time || lists_columns ||
                           nodes.feature_file || !nodes.join.empty() || !nodes.foreign_keys.empty() ||
                           !nodes.where.empty() || nodes.graph;
  if (needs_table || !nodes.path.empty()) validate_files(nodes, section);
  const auto refuse_if = [&](bool is_wrong, const char* key, const char* cause, const char* fix) {
    if (is_wrong) throw ConfigError(nodes.origin.of(key), fmt::format("{}.{} {}", section, key, cause), fix);
  };
  refuse_if(!nodes.id && !nodes.join.empty(), "join", "matches rows by id, but these have none",
            "name their column in `id`");
  refuse_if(!nodes.id && nodes.embedding.value_or(0) > 0, "embedding",
            "asks for learned vectors, which new data could not find without ids",
            "name a column in `id`, or remove this key");
  refuse_if(nodes.unknown_nodes != UnknownNodes::error && nodes.foreign_keys.empty(), "unknown_nodes",
            "applies to foreign keys, and there are none", "set it on the edge table instead");
  for (const JoinConfig& join : nodes.join) validate_files(join, fmt::format("{}.join", section));
  validate_features(nodes, section);
}

void validate(const EdgeTableConfig& edges, std::string_view section) {
  validate_files(edges, section);
  validate_features(edges, section);
  if (edges.split && !(edges.val.empty() && edges.test.empty())) {
    throw ConfigError(edges.origin.of("split"),
                      fmt::format("{0}.split is set, and so is {0}.{1}", section, edges.split_key()),
                      "keep either the column, or the files");
  }
}

}  // namespace gnntrain
