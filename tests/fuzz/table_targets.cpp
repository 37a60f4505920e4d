// Tables, and the text in their cells.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "base/unicode.h"
#include "base/utf8.h"
#include "config/scalars.h"
#include "experiment/experiment.h"
#include "fuzz/targets.h"
#include "inspect/starter_config.h"
#include "inspect/table_profile.h"
#include "io/cell_text.h"
#include "io/text_file.h"
#include "support/archive_files.h"
#include "support/sqlite.h"
#include "table/date_text.h"
#include "table/edge_columns.h"
#include "table/open_table.h"
#include "table/partitions.h"
#include "table/stored_text.h"
#include "table/time_span.h"

namespace gnntrain::testing {
namespace {

constexpr const char* kTables =
    "data: {nodes: {path: input, label: -1}, edges: {path: edges.csv, unknown_nodes: drop}}\n";

// The first byte picks the options.
void parse_table(FuzzFolder folder, std::string_view bytes) {
  constexpr std::array kKeys = {"seed=0",
                                "data.nodes.header=true",
                                "data.nodes.header=false",
                                "data.nodes.short_rows=empty",
                                "data.nodes.row_names=true",
                                "data.nodes.separator=whitespace",
                                "data.nodes.id=id",
                                "task.type=node_regression"};
  if (bytes.empty()) return;
  folder.write("edges.csv", "source,target\na,b\n");
  folder.write("input", bytes.substr(1));
  import_with(folder, kTables, {kKeys[static_cast<unsigned char>(bytes[0]) % kKeys.size()]});
}

// All tables of a file that holds several.
void parse_tables(FuzzFolder folder, std::string_view bytes) {
  const std::filesystem::path file = folder.write("input", bytes);
  for (const StoredTable& table : list_tables(file)) {
    TableSource source;
    source.config.path = {file};
    source.config.format.table = table.name;
    if (table.unused_because.empty()) profile_table(source);
  }
}

std::string sqlite_example(FuzzFolder folder) {
  run_sqlite(folder / "example",
             "PRAGMA page_size = 512; CREATE TABLE a (id PRIMARY KEY, b REFERENCES a); INSERT INTO a VALUES "
             "(1, 'x'), (2.5, x'ff');");
  return folder.read("example");
}

// Each line is given to every reader of a cell, a span or an instant.
void parse_cells(FuzzFolder /*folder*/, std::string_view bytes) {
  std::istringstream lines{std::string(bytes)};
  for (std::string cell; std::getline(lines, cell);) {
    std::vector<double> numbers;
    std::vector<std::string> members;
    for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) parse_number(cell, mark);
    for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) parse_date(cell, order);
    parse_number_list(cell, numbers);
    parse_member_list(cell, members);
    if (is_utf8(cell)) for_each_folded_word(cell, [](std::string_view) {});
    for (const TimeUnit unit : {TimeUnit{false, 0}, {false, 6}, {true, 0}, {true, 6}}) {
      if (const std::optional<Time> time = time_from_text(cell, unit)) time_text(*time, unit);
      if (span_spelled(cell) && is_plain_span(cell) != unit.is_date) span_in(unit, cell, "window", {});
    }
  }
}

std::string cells_example(FuzzFolder /*folder*/) {
  return "-1,234.5e2\n(R$ 1.234,5)\n12 %\n1 days 02:03:04.5\nP1DT2H3M\n[1, 2.5]\n['a\\x41', \"b\"]\n"
         "2024-03-05T14:30:15.25+01:00\n5-Mar-24\nMarch 5, 2024 2:30 PM\n05/03/2024\n1709649015.5\n1.5d\n";
}

// Three conditions of `where`, and the table that they filter.
void parse_where(FuzzFolder folder, std::string_view bytes) {
  const std::vector<std::string> parts = split_parts(bytes, 4);
  std::vector<std::string> keys;
  for (const std::string column : {"size", "day", "kind"})
    keys.push_back("data.nodes.where." + column + '=' + config::text_yaml(parts[keys.size()]));
  folder.write("edges.csv", "source,target\na,b\n");
  folder.write("input", parts[3]);
  import_with(folder, kTables, keys);
}

std::string where_example(FuzzFolder /*folder*/) {
  return fmt::format("> 1{0}<= 2024-06-01{0}!= w{0}", kPartSeparator) +
         "id,size,day,kind,label\na,2,2024-01-02,u,p\nb,3,2024-03-04,v,q\nc,0,2024-07-08,w,p\n";
}

// The input is the path of a file's folder, which need not exist.
void parse_partitions(FuzzFolder folder, std::string_view bytes) {
  TableConfig config;
  config.path = {folder.write("part.csv", "id,size\na,1\n")};
  config.format.header = true;
  const std::array<std::filesystem::path, 2> files = {std::string(bytes) + "/part.csv", "set/part.csv"};
  const std::array<std::string, 2> wanted = {"country", "year"};
  const SharedTable table =
      with_partitions(open_table(config, {"data.nodes"}), files[0], partition_columns(files, wanted));
  table->scan([&](const RowBlock& block) { block.texts(table->names().size() - 1); });
}

void read_forecast(FuzzFolder folder) {
  const std::string config =
      "data:\n  cache: false\n  node_types:\n    user: {path: users.csv, id: user}\n"
      "    order: {path: orders.csv, id: none, time: time, foreign_keys: {user: user}}\n"
      "  forecast: {for: user, from: order, aggregate: sum, column: amount, window: 2d}\n";
  const Experiment experiment = read_experiment({folder.write("config.yaml", config).string()});
  import_task(experiment, task_request(experiment));
}

}  // namespace

std::vector<FuzzTarget> table_targets() {
  return {
      {"csv", parse_table,
       [](FuzzFolder) -> std::string {
         return "0id,size,day,tags,vector,label\na,1.5,2024-01-02,x|y,\"[1, "
                "2]\",p\n\"b\",2e3,2024-03-04,y,\"[3, 4]\",q\n";
       }},
      {"json", parse_table,
       [](FuzzFolder) -> std::string {
         return "0{\"id\": \"a\", \"x\": [1, 2], \"t\": [\"u\"], \"label\": 1}\n{\"id\": \"b\", "
                "\"x\": [3, 4], \"t\": null, \"label\": 0}\n";
       }},
      {"sqlite", parse_tables, sqlite_example},
      {"graphml", parse_tables,
       [](FuzzFolder) -> std::string {
         return R"(<graphml><key id="k" for="all" attr.name="x" attr.type="double"><default>1</default></key><graph>)"
                R"(<node id="a"><data key="k">2</data></node><node id="b"/><edge source="a" target="b"/></graph></graphml>)";
       }},
      {"init",
       [](FuzzFolder folder, std::string_view bytes) {
         const std::size_t half = std::min(bytes.find('\f'), bytes.size());
         folder.write("in/users.csv", bytes.substr(0, half));
         folder.write("in/orders.csv", bytes.substr(std::min(half + 1, bytes.size())));
         starter_config({folder / "in"}, {bytes.size() % 2 == 0 ? StarterTask::links : StarterTask::guessed});
       },
       [](FuzzFolder) -> std::string {
         return "id,label\n1,a\n2,b\n3,a\n\fuser_id,item_id,time\n1,7,2024-01-02\n1,8,2024-01-03\n3,"
                "7,2024-01-04\n2,8,2024-01-05\n";
       }},
      {"compressed",
       [](FuzzFolder folder, std::string_view bytes) { read_text(folder.write("input", bytes), "auto", ""); },
       [](FuzzFolder) {
         return archive_bytes(ArchiveKind::tar_gz, {{"nodes.csv", "id,label\na,p\n"}});
       }},
      {"cells", parse_cells, cells_example},
      {"where", parse_where, where_example},
      {"partitions", parse_partitions,
       [](FuzzFolder) -> std::string { return "set/country=a%20b/year=__HIVE_DEFAULT_PARTITION__"; }},
      folder_target("forecast",
                    {{"users.csv", "user,age\na,30\nb,40\n"},
                     {"orders.csv",
                      "user,time,amount\na,2024-01-01,1\nb,2024-01-02,2\na,2024-01-04,3\nb,2024-01-06,4\n"
                      "a,2024-01-08 12:30,5\nb,2024-01-10,6\na,2024-01-11,7\nb,2024-01-13,8\n"}},
                    read_forecast),
  };
}

}  // namespace gnntrain::testing
