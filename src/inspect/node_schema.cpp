#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dataset/table_schema.h"
#include "inspect/overlap.h"
#include "inspect/schema.h"
#include "inspect/sections.h"
#include "inspect/table_times.h"
#include "table/time_span.h"

namespace gnntrain {
namespace {

class NodeSchemaFinder {
 public:
  NodeSchemaFinder(UserFiles& files, Keys keys)
      : files_(files), tables_(files.tables), keys_(std::move(keys.tables)) {
    for (std::size_t table = 0; table < tables_.size(); ++table) is_edges_.push_back(holds_edges(table));
  }

  Schema run(const std::string& given) {
    const auto is_related = [](const TableKeys& keys) { return !keys.references.empty(); };
    if (std::ranges::none_of(keys_, is_related)) refuse_without_edges();
    const LabelChoice& label = schema_.label.emplace(given.empty() ? guess_the_label() : take_label(given));
    root_ = label.table;
    add_tables();
    if (const std::optional<std::size_t> time = time_column(tables_[root_]);
        time && time != label.column && !keys_[root_].references.empty()) {
      add_table_times(files_, root_, *time, std::vector<bool>(tables_.size()), schema_);
      note(fmt::format(
          "Each row of {} is predicted as of {}, from earlier rows alone, and without their labels. If those "
          "are known at once, they often say the most: see \"Nodes with times\" in docs/times.md. If the "
          "label has nothing to do with time, remove each `time` and `split`.",
          tables_[root_].name, tables_[root_].describe(*time)));
    } else if (!timed_.empty()) {
      note(fmt::format(
          "The times in {} do not limit what the model sees, so a later row may give a label away. To keep "
          "only earlier rows, give their tables a condition such as `where: {{{}}}`.",
          fmt::join(timed_, ", "), time_condition_));
    }
    return std::move(schema_);
  }

  Schema run_forecast(const StarterOptions& options) {
    const std::size_t colon = options.forecast.find(':');
    if (colon == std::string::npos || !span_spelled(options.window))
      throw ConfigError("--forecast takes the nodes and their timed table, and --window a duration",
                        "write them as --forecast customer:order --window 30d");
    ForecastChoice& forecast = schema_.forecast.emplace(ForecastChoice{.window = options.window});
    root_ = forecast.table = table_named(options.forecast.substr(colon + 1));
    forecast.from = tables_[root_].name;
    const std::vector<bool> lasting = find_subject(options.forecast.substr(0, colon), forecast);
    add_tables();
    if (forecast.column) schema_.nodes.push_back({forecast.subject});

    // The table may take its times from one that it refers to.
    std::size_t timed = root_;
    for (const Reference& reference : keys_[root_].references) {
      if (!time_column(tables_[timed]) && reference.holds() && !lasting[reference.target])
        timed = reference.target;
    }
    std::optional<std::size_t> time = time_column(tables_[timed]);
    if (!time && is_plain_span(options.window)) time = year_column(tables_[timed = root_]);
    if (!time)
      throw DataError({tables_[root_].file},
                      fmt::format("no column of {} gives every row a time", forecast.from),
                      "name a table of events that has a column of dates without gaps; with a column of "
                      "years, give --window a plain number");
    add_table_times(files_, timed, *time, lasting, schema_);
    return std::move(schema_);
  }

 private:
  static constexpr std::size_t kApart = SIZE_MAX;

  std::size_t table_named(const std::string& name) const {
    if (const std::optional<std::size_t> table = find_table(tables_, name)) return *table;
    throw ConfigError(
        fmt::format("--forecast names {}, which is no table", quote(name)),
        fmt::format("choose from {}", fmt::join(tables_ | std::views::transform(&TableProfile::name), ", ")));
  }

  // By its table, or by the column that names it. Returns which tables are the subject's or describe it.
  std::vector<bool> find_subject(const std::string& name, ForecastChoice& forecast) {
    const TableProfile& events = tables_[root_];
    std::optional<std::size_t> column = events.find(name);
    for (std::size_t at = 0; !column && at < events.columns.size(); ++at) {
      if (events.columns[at].naming.stem == table_stem(name)) column = at;
    }
    const std::optional<std::size_t> table = find_table(tables_, name);
    std::vector<Reference>& references = keys_[root_].references;
    auto key = std::ranges::find(references, column, &Reference::column);
    if (key == references.end()) key = std::ranges::find(references, table, &Reference::target);
    std::vector<bool> lasting(tables_.size());
    if (key == references.end()) {
      if (!column)
        throw ConfigError(fmt::format("no column of {} names {}", events.name, quote(name)),
                          "give --forecast that column, or a table that one refers to, before the colon");
      forecast.column = column;
      forecast.subject = foreign_key_name("", name).substr(1) + (table ? "_id" : "");
      is_edges_[root_] = false;
      return lasting;
    }
    key->certainty = Certainty::sure;
    keys_[key->target].is_target = true;
    forecast.subject = tables_[key->target].name;
    if (std::ranges::count(references, key->target, &Reference::target) > 1 && !is_edges_[root_])
      forecast.from = foreign_key_name(events.name, events.columns[key->column].name);
    for (std::vector<std::size_t> open = {key->target}; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      if (lasting[next] || next == root_) continue;
      lasting[next] = true;
      for (const Reference& reference : keys_[next].references) open.push_back(reference.target);
    }
    return lasting;
  }

  void add_tables() {
    const std::vector<std::size_t> near = distances(false);
    const std::vector<std::size_t> perhaps_near = distances(true);
    schema_.is_settled = schema_.forecast || keys_[root_].is_target ||
                         std::ranges::any_of(keys_[root_].references, &Reference::holds);
    if (!schema_.is_settled && std::ranges::count(perhaps_near, kApart) + 1 == std::ssize(tables_))
      refuse_without_edges();
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (perhaps_near[table] == kApart) {
        note_unused(table);
      } else if (is_edges_[table]) {
        add_edges(table);
      } else {
        add_nodes(table);
        if (near[table] != kApart) schema_.reach = std::max(schema_.reach, near[table]);
      }
    }
  }

  void note(std::string sentence) { files_.notes.push_back(std::move(sentence)); }

  bool is_key_column(std::size_t table, std::size_t column) const {
    const Reference* reference = keys_[table].of(column);
    return column == keys_[table].id || (reference != nullptr && reference->holds());
  }

  bool has_features(std::size_t table) const {
    for (std::size_t column = 0; column < tables_[table].columns.size(); ++column) {
      if (!is_key_column(table, column) && guess_feature(tables_[table], column).config) return true;
    }
    return false;
  }

  // Two keys and nothing else, or two ends of an edge and no label.
  bool holds_edges(std::size_t index) const {
    const TableProfile& table = tables_[index];
    const std::vector<Reference>& references = keys_[index].references;
    if (keys_[index].is_target || references.size() != 2 ||
        !std::ranges::all_of(references, &Reference::holds))
      return false;
    const auto is_plain_end = [&](const Reference& end) {
      const ColumnName& naming = table.columns[end.column].naming;
      return looks_like_end(table, end.column) &&
             (naming.core.empty() ||
              (references[0].target == references[1].target && table.columns.size() <= 4));
    };
    if (!std::ranges::all_of(references, is_plain_end)) return !has_features(index);
    // An export of a graph calls the kind of an edge its label.
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const std::optional<LabelGuess> label =
          is_key_column(index, column) ? std::nullopt : guess_label(table, column);
      if (label && label->is_named_so && table.columns[column].is_binary()) return false;
    }
    return true;
  }

  // Labels of other tables' rows at given times, with their own split.
  bool holds_examples(std::size_t index) const {
    const std::vector<ColumnProfile>& columns = tables_[index].columns;
    return !keys_[index].id && !keys_[index].references.empty() && std::ranges::any_of(columns, is_split) &&
           std::ranges::any_of(columns, &ColumnProfile::holds_times) &&
           !(schema_.label && schema_.label->table == index);
  }

  [[noreturn]] void refuse_without_edges() const {
    const std::string cause =
        tables_.empty()       ? "there is no table here"
        : tables_.size() == 1 ? "this is the only table, but a graph takes a node table and an edge table"
        : schema_.label
            ? fmt::format("no table refers to {}, and it refers to none", tables_[schema_.label->table].name)
            : "no table has a column whose values are mostly ids in another table";

    throw DataError({tables_.size() == 1 ? tables_[0].file : ""}, cause,
                    "name a table with one row for each node and its label, and one with the ids at both "
                    "ends of each edge, spelled the "
                    "same; or add --links to predict the edges, or --rows for labelled rows without a graph");
  }

  LabelChoice take_label(const std::string& given) {
    const auto [table, column] = find_label(tables_, given);
    if (column == keys_[table].id)
      throw DataError({tables_[table].file}, tables_[table].describe(column) + " holds the table's ids",
                      "give --label another column");
    if (const Reference* reference = keys_[table].of(column)) classes_ = reference->target;
    std::erase_if(keys_[table].references,
                  [&, column = column](const Reference& reference) { return reference.column == column; });
    is_edges_[table] = false;
    return {table, column, guess_label(tables_[table], column, true).value(), true};
  }

  // For each table, the share of all tables that keys connect it with. A label elsewhere would leave most
  // out.
  std::vector<double> group_shares() const {
    std::vector<std::size_t> parents(tables_.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root_of = [&](std::size_t table) {
      while (parents[table] != table) table = parents[table] = parents[parents[table]];
      return table;
    };
    for (const TableKeys& keys : keys_) {
      for (const Reference& reference : keys.references) {
        if (reference.holds()) parents[root_of(reference.table)] = root_of(reference.target);
      }
    }
    std::vector<double> shares(tables_.size());
    for (std::size_t table = 0; table < shares.size(); ++table)
      shares[root_of(table)] += 1 / static_cast<double>(shares.size());
    for (std::size_t table = 0; table < shares.size(); ++table) shares[table] = shares[root_of(table)];
    return shares;
  }

  std::vector<LabelChoice> possible_labels(bool among_examples) const {
    constexpr std::size_t kFewRows = 50;
    const std::vector<double> shares = group_shares();
    std::vector<LabelChoice> labels;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (is_edges_[table] || holds_examples(table) != among_examples) continue;
      const bool is_related = keys_[table].is_target || !keys_[table].references.empty();
      for (std::size_t column = 0; column < tables_[table].columns.size(); ++column) {
        std::optional<LabelGuess> guess =
            is_key_column(table, column) ? std::nullopt : guess_label(tables_[table], column);
        if (!guess) continue;
        guess->score -= (tables_[table].columns[column].filled() < kFewRows ? 2 : 0) +
                        (keys_[table].is_target ? 0 : 1) + (is_related ? 0 : 10) + 3 * (1 - shares[table]);
        labels.push_back({table, column, *std::move(guess)});
      }
    }
    std::ranges::stable_sort(labels, std::greater(),
                             [](const LabelChoice& label) { return label.guess.score; });
    return labels;
  }

  LabelChoice guess_the_label() {
    constexpr std::size_t kMostOtherLabels = 6;
    std::vector<LabelChoice> labels = possible_labels(false);
    if (labels.empty()) labels = possible_labels(true);
    if (labels.empty()) {
      throw DataError({tables_[0].file}, "no column of the nodes has classes or numbers to predict",
                      "add a column of labels to the node table; it may be empty for some nodes. Or add "
                      "--links to predict the edges");
    }
    LabelChoice chosen = labels[0];
    for (const LabelChoice& other :
         std::span(labels).subspan(1, std::min(kMostOtherLabels, labels.size() - 1))) {
      const ColumnProfile& column = tables_[other.table].columns[other.column];
      if (!column.name.empty() || column.survey.flags < column.survey.rows)
        chosen.others.push_back(
            fmt::format("{} ({})", tables_[other.table].describe(other.column), other.guess.content));
    }
    if (!chosen.others.empty() && (!chosen.guess.is_named_so || labels[1].guess.is_named_so)) {
      note(fmt::format("The label {} is a guess; --label names another, such as {}.",
                       tables_[chosen.table].describe(chosen.column),
                       tables_[labels[1].table].describe(labels[1].column)));
    }
    return chosen;
  }

  // How many edges lie between each table and the labelled one. A table of edges is as far as its nearer end.
  std::vector<std::size_t> distances(bool with_doubts) const {
    std::vector<std::vector<std::size_t>> neighbours(tables_.size());
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (keys_[table].references.empty() || holds_examples(table)) continue;
      for (const Reference& reference : keys_[table].references) {
        if (!with_doubts && !reference.holds()) continue;
        neighbours[table].push_back(reference.target);
        neighbours[reference.target].push_back(table);
      }
    }
    std::vector<std::size_t> found(tables_.size(), kApart);
    std::deque<std::size_t> open = {root_};
    for (found[open[0]] = 0; !open.empty();) {
      const std::size_t table = open.front();
      open.pop_front();
      for (const std::size_t next : neighbours[table]) {
        if (found[next] != kApart) continue;
        found[next] = found[table] + (is_edges_[next] ? 0 : 1);
        open.insert(is_edges_[next] ? open.begin() : open.end(), next);
      }
    }
    return found;
  }

  void note_unused(std::size_t index) {
    const TableProfile& table = tables_[index];
    if (index == classes_) return note(fmt::format("{} is left out: the label names its rows.", table.file));
    if (holds_examples(index))
      return note(
          fmt::format("{} is left out: it holds labels and a split of its own. --label {}.COLUMN predicts "
                      "one of its columns.",
                      table.file, table.name));
    std::string sentence = fmt::format(
        "{} is left out: no key leads from it to {}. If one does, list the table with `foreign_keys`, or in "
        "`join`.",
        table.file, tables_[root_].name);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (guess_label(table, column).value_or(LabelGuess()).is_named_so)
        sentence += fmt::format(" {} looks like a label.", table.describe(column));
    }
    note(sentence);
  }

  void add_times(std::size_t index) {
    const std::vector<ColumnProfile>& columns = tables_[index].columns;
    const auto time = std::ranges::find_if(columns, [](const ColumnProfile& column) {
      constexpr double kDaysInAMonth = 31;
      return column.holds_times() && column.values.size() > 2 &&
             (column.survey.dates > 0 || column.most > kDaysInAMonth);
    });
    const std::optional<std::size_t> year = year_column(tables_[index]);
    if (time == columns.end() && !year) return;
    const auto column = time == columns.end() ? *year : static_cast<std::size_t>(time - columns.begin());
    if (timed_.empty())
      time_condition_ = fmt::format(
          "{}: \"< {}\"", column_key_yaml(tables_[index], column),
          columns[column].survey.dates > 0 ? "2024-01-01" : fmt::format("{:.0f}", columns[column].most));
    timed_.push_back(tables_[index].describe(column));
  }

  void add_edges(std::size_t index) {
    const TableProfile& table = tables_[index];
    std::array ends = {keys_[index].references[0], keys_[index].references[1]};
    if (table.columns[ends[0].column].naming.end == EndWord::target) std::swap(ends[0], ends[1]);
    EdgeGuess& edges = schema_.edges.emplace_back(EdgeGuess{table.name, index});
    for (std::size_t end = 0; end < ends.size(); ++end) {
      const Reference& own = ends[end];
      const ColumnProfile& column = table.columns[own.column];
      edges.ends[end] = own.column;
      edges.types[end] = tables_[own.target].name;
      const bool has_unknown = count_unknown(column, tables_[own.target].columns[own.key]) > 0;
      // Those are forecast too, listed or not.
      const bool names_subjects = schema_.forecast && edges.types[end] == schema_.forecast->subject;
      if (column.filled() < table.rows || (has_unknown && !names_subjects)) {
        edges.unknown_nodes = UnknownNodes::drop;
      } else if (has_unknown && edges.unknown_nodes != UnknownNodes::drop) {
        edges.unknown_nodes = UnknownNodes::add;
      }
      if (own.certainty == Certainty::guess)
        note(fmt::format("{} is taken to name {}: {}. Check that it does.", table.describe(own.column),
                         edges.types[end], own.evidence));
    }
    add_times(index);
  }

  void add_nodes(std::size_t index) {
    const TableProfile& table = tables_[index];
    const LabelChoice label = schema_.label.value_or(LabelChoice{kApart});
    NodeGuess& nodes = schema_.nodes.emplace_back(NodeGuess{table.name, index, keys_[index]});
    for (Reference& reference : nodes.keys.references) {
      if (reference.certainty == Certainty::guess) reference.certainty = Certainty::doubt;
    }
    if (!nodes.keys.references.empty()) add_times(index);
    const std::vector<std::size_t> originals = table.originals();
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if ((index == label.table && column == label.column) || is_key_column(index, column)) continue;
      if (schema_.forecast && index == root_ && column == schema_.forecast->column) continue;
      const bool copies_label = index == label.table && originals[column] == originals[label.column];
      if (copies_label || originals[column] != column) {
        nodes.left_out[column] =
            "a copy of " + (copies_label ? "the label" : table.describe(originals[column]));
        continue;
      }
      if (!guess_label(table, column).value_or(LabelGuess()).is_named_so ||
          has_word(table.columns[column].name, {"class"}))
        continue;
      nodes.left_out[column] = "it looks like a label";
      note(fmt::format(
          "{} is left out: it looks like a label too. List it in `features` if it is known beforehand.",
          table.describe(column)));
    }
  }

  UserFiles& files_;
  const std::vector<TableProfile>& tables_;
  std::vector<TableKeys> keys_;
  std::vector<bool> is_edges_;
  std::optional<std::size_t> classes_;  // The table whose ids the label holds.
  std::size_t root_ = 0;                // The table of the labels, or of a forecast's rows.
  std::vector<std::string> timed_;      // A column of times for each table of events.
  std::string time_condition_;          // One that suits the first of those.
  Schema schema_;
};

}  // namespace

Schema node_schema(UserFiles& files, Keys keys, const std::string& label) {
  return NodeSchemaFinder(files, std::move(keys)).run(label);
}

Schema forecast_schema(UserFiles& files, Keys keys, const StarterOptions& options) {
  return NodeSchemaFinder(files, std::move(keys)).run_forecast(options);
}

}  // namespace gnntrain
