#include <archive.h>
#include <archive_entry.h>
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "io/table_files.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"
#include "table/edge_columns.h"
#include "table/formats/formats.h"
#include "table/row_filter.h"

namespace gnntrain {
namespace {

using testing::contains;
using Rows = std::vector<TextRow>;

// Reads tables that have the columns `id` and `value`.
struct Files : testing::ScratchFolder {
  testing::LogCapture log;
  TextFormat format;

  std::unique_ptr<Table> open(std::string_view name) const {
    return open_text_table(table_files(std::vector{*this / name}), format, {"table", {"id", "value"}});
  }

  Rows rows_in(std::string_view name) const {
    const auto table = open(name);
    Rows rows;
    table->scan([&](const RowBlock& block) {
      const auto ids = block.texts(table->column("id", "table.id"));
      const auto values = block.texts(table->column("value", "table.value"));
      for (std::size_t i = 0; i < block.size(); ++i)
        rows.push_back({std::string(ids[i]), std::string(values[i])});
    });
    return rows;
  }

  Rows rows_of(std::string_view text) const {
    write("t.csv", text);
    return rows_in("t.csv");
  }

  std::string error_in(std::string_view name) const {
    return testing::error_text<DataError>([&] { rows_in(name); });
  }

  std::string error_of(std::string_view text) const {
    write("t.csv", text);
    return error_in("t.csv");
  }
};

std::string compressed(std::string_view text, const char* filter) {
  std::string bytes(text.size() + 1024, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_add_filter_by_name(writer, filter);
  archive_write_set_format_raw(writer);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_header(writer, entry);
  archive_write_data(writer, text.data(), text.size());
  archive_entry_free(entry);
  archive_write_free(writer);
  return bytes.substr(0, size);
}

const Rows kTwoRows = {{"a", "1"}, {"b", "2"}};

TEST_CASE_FIXTURE(Files, "a table reads the same however it was saved") {
  for (const std::string_view text : {
           "id,value\na,1\nb,2",
           "id,value\r\na,1\r\nb,2\r\n",
           "id,value\ra,1\rb,2\r",
           "\xEF\xBB\xBFid;value\na;1\nb;2\n",
           "id\tvalue\na\t1\nb\t2\n",
           "id|value\na|1\nb|2\n",
           "id   value\n a  1\nb \t2\n",
           "\"id\",\"value\"\n\"a\",\"1\"\n\"b\",\"2\"\n",
           " ID , Value \n a , 1 \n\n,\n b , 2 \n",
           "id,value,\na,1,\nb,2,\n",
           "value,note,id\n1,x,a\n2,y,b\n",
           "Export of May\n\nid,value\na,1\nb,2\n",
           "# made by a script\n# id value\na 1\nb 2\n",
           "sep=;\nid;value\na;1\nb;2\n",
           "id,value\na,1\nid,value\nb,2\n",
       }) {
    CAPTURE(text);
    CHECK(rows_of(text) == kTwoRows);
  }
}

TEST_CASE_FIXTURE(Files, "quoted cells keep their separators, quotes, spaces and line ends") {
  CHECK(rows_of("id,value\n\"a,b\",\"say \"\"hi\"\"\"\n\" c \",\"two\nlines\"\n") ==
        Rows{{"a,b", "say \"hi\""}, {" c ", "two\nlines"}});
}

TEST_CASE_FIXTURE(Files, "a byte-order mark gives the encoding, and no other is guessed") {
  const std::string_view latin = "id,value\ncaf\xE9,1\n";
  std::string wide = "\xFF\xFE";
  for (const char c : latin) wide += {c, '\0'};
  CHECK(rows_of(wide) == Rows{{"café", "1"}});
  CHECK(contains(error_of(latin), "t.csv:2: error: this line is not UTF-8\n  fix: set table.encoding"));
  CHECK(contains(error_of(wide.substr(2)), "table.encoding"));
  format.encoding = "utf-8";
  CHECK(contains(error_of(latin), "not UTF-8"));
}

TEST_CASE_FIXTURE(Files, "a named encoding is used, and mixed encodings stop") {
  CHECK(contains(error_of("id,value\né,1\n\xE9,2\n"), "t.csv:3: error: this line is not UTF-8"));
  format.encoding = "koi8-r";
  CHECK(rows_of("id,value\n\xD1,1\n") == Rows{{"я", "1"}});
}

TEST_CASE_FIXTURE(Files, "compressed tables are recognised by their content") {
  for (const char* filter : {"gzip", "bzip2", "xz", "zstd"}) {
    CAPTURE(filter);
    CHECK(rows_of(compressed("id,value\na,1\nb,2\n", filter)) == kTwoRows);
  }
  CHECK(rows_of(compressed("id,value\na,1\n", "gzip") + compressed("b,2\n", "gzip")) == kTwoRows);
}

TEST_CASE_FIXTURE(Files, "a gzip file that is cut short or fails its checksum stops") {
  std::string bytes = compressed("id,value\na,1\nb,2\n", "gzip");
  CHECK(contains(error_of(bytes.substr(0, bytes.size() - 10)), "cannot unpack this file, as it is damaged"));
  bytes[bytes.size() - 6] ^= 1;
  CHECK(contains(error_of(bytes), "cannot unpack this file, as it is damaged"));
}

TEST_CASE_FIXTURE(Files, "a malformed row stops with its line") {
  CHECK(contains(error_of("id,value\n\"a\na\",1\nb\nc,3\n"),
                 "t.csv:4: error: the row that starts with 'b' has 1 cell"));
  CHECK(contains(error_of("id,value\na,1\nb,2,3\nc,3\n"),
                 "t.csv:3: error: the row that starts with 'b' has 3 cells"));
  CHECK(contains(error_of("id,value\na,1\n\"b,2\nc,3\n"), "t.csv:3: error: a quote opens a cell"));
}

TEST_CASE_FIXTURE(Files, "advice about a table that an option names has no key of a config") {
  for (const char* text :
       {"a,1\nb\nc,3\n", "a,1\nb,2,3\nc,3\n", "title\na,1\nb,2\n", "a;b,c\nd;e,f\n", "caf\xE9,1\n"}) {
    const std::string error = testing::error_text<DataError>([&] {
      const TableHints hints = {"--ids", {}, [](std::span<const TextRow>) { return FirstRow::data; }};
      open_text_table({write("t.csv", text)}, {}, hints)->scan([](const RowBlock&) {});
    });
    CHECK_MESSAGE((contains(error, "fix: ") && !contains(error, "--ids.")), error);
  }
}

TEST_CASE_FIXTURE(Files, "a binary file is not taken for a table") {
  CHECK(contains(error_of(std::string("\2\3\4\5") + "columns"), "not a text file"));
}

TEST_CASE_FIXTURE(Files, "a missing or repeated column stops with the names there are") {
  CHECK(contains(error_of("id,amount\na,1\n"),
                 "no column 'value', which table.value names\n  fix: use one of 'id', 'amount'"));
  CHECK(contains(error_of("id,value,value\na,1,2\n"), "columns 1 and 2 are both named 'value'"));
}

TEST_CASE_FIXTURE(Files, "a folder or a glob is one table, with columns matched by name") {
  write("parts/1.csv", "value,id\n2,b\n");
  write("parts/0.csv", "id,value\na,1\n");
  write("parts/2.csv", "");
  write("parts/_SUCCESS", "done");
  CHECK(rows_in("parts") == kTwoRows);
  CHECK(rows_in("parts/*.csv") == kTwoRows);
  write("parts/3.csv", "id,other\nc,3\n");
  CHECK(contains(error_in("parts"), "3.csv: error: the header has 'other'"));
}

TEST_CASE_FIXTURE(Files, "a glob that matches nothing stops") {
  CHECK(contains(error_in("*.tsv"), "this pattern matches no file"));
  CHECK(contains(error_in("absent.csv"), "there is no such file"));
}

TEST_CASE_FIXTURE(Files, "a row is traced to its file and line across blocks and files") {
  std::string text = "id,value\n";
  for (int row = 0; row < 10000; ++row) text += std::to_string(row) + ",x\n";
  write("parts/0.csv", text);
  const auto second = write("parts/1.csv", text);
  const Place place = open("parts")->place(19000);
  CHECK(place.file == second.string());
  CHECK(place.line == 9002);
  CHECK(rows_in("parts").at(19000)[0] == "9000");
}

TEST_CASE_FIXTURE(Files, "a row is traced to its line through two choices of rows") {
  write("t.csv", "id,value\na,0\nb,0\nc,1\nd,1\ne,1\n");
  TableConfig config;
  config.where.emplace_back("value", TextRow{"1"});
  const std::vector<std::uint8_t> marks = {0, 1, 1};
  CHECK(marked_rows(filter_rows(open("t.csv"), config, "table"), marks)->place(0).line == 5);
}

TEST_CASE_FIXTURE(Files, "times with an exponent keep their order, whatever its case") {
  for (const char* text : {"id,value\na,1e-03\nb,2e-03\n", "id,value\na,1E-03\nb,2E-03\n"}) {
    write("t.csv", text);
    const auto table = open("t.csv");
    const Array<Time> times = TimeReader(*table, 1, {}, "table", nullptr).read_all();
    CHECK((times[0] == 1 && times[1] == 2));
  }
}

}  // namespace
}  // namespace gnntrain
