#include "table/table_writer.h"

#include <spdlog/spdlog.h>

#include <charconv>

#include "base/parallel.h"
#include "io/cell_text.h"
#include "io/file.h"
#include "table/formats/columnar_module.h"

namespace gnntrain {
namespace {

// A sign before a number, a telephone number or a single word calls nothing and computes nothing.
bool is_inert(std::string_view text, Formulas formulas) {
  const auto has_only = [&](std::string_view allowed) {
    return text.find_first_not_of(allowed, 1) == text.npos;
  };
  const bool is_signed = text[0] == '-' || text[0] == '+';
  if (formulas == Formulas::all_defused) return is_signed && text.size() > 1 && has_only("0123456789.");
  const auto is_of_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || c == '_' || c == '.' || c == '-';
  };
  return (is_signed && has_only("0123456789. -()")) ||
         ((is_signed || text[0] == '@') && std::ranges::all_of(text.substr(1), is_of_word));
}

bool needs_apostrophe(std::string_view text, Formulas formulas) {
  const std::size_t first = text.find_first_not_of(' ');
  return formulas != Formulas::kept && first != text.npos &&
         std::string_view("=+-@\t\r").find(text[first]) != text.npos &&
         !is_inert(text.substr(first), formulas);
}

class DelimitedWriter final : public TableWriter {
 public:
  DelimitedWriter(const std::filesystem::path& path, char separator, Formulas formulas)
      : name_(path.string()), file_(path), separator_(separator), formulas_(formulas) {}

  void add(std::span<const OutputColumn> columns) override {
    constexpr std::size_t kRows = 256;
    if (!std::exchange(has_header_, true)) write_header(columns);
    if (formulas_ == Formulas::defused) look_for_formula(columns);
    std::vector<std::string> pieces(divide_up(columns[0].rows(), kRows));
    parallel_ranges(columns[0].rows(), kRows, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) add_row(columns, row, pieces[begin / kRows]);
    });
    for (const std::string& piece : pieces) file_.write(piece);
  }

  void commit() override {
    file_.commit();
    if (!formula_) return;
    spdlog::warn(
        "{}: text such as {} has an apostrophe in front, or a spreadsheet would run it; --exact writes it as "
        "it is",
        name_, quote(*formula_));
  }

 private:
  void write_header(std::span<const OutputColumn> columns) {
    std::string line;
    for (const OutputColumn& column : columns) {
      const bool is_vector = column.kind == OutputColumn::Kind::vector;
      for (std::size_t index = 0; index < column.width; ++index) {
        add_text(is_vector ? fmt::format("{}_{}", column.name, index) : column.name, line);
      }
    }
    line.back() = '\n';
    file_.write(line);
  }

  void look_for_formula(std::span<const OutputColumn> columns) {
    for (const OutputColumn& column : columns) {
      for (const std::string& text : column.texts) {
        if (!formula_ && needs_apostrophe(text, formulas_)) formula_ = text;
      }
    }
  }

  void add_row(std::span<const OutputColumn> columns, std::size_t row, std::string& out) const {
    for (const OutputColumn& column : columns) {
      if (column.kind == OutputColumn::Kind::text) {
        add_text(column.texts[row], out);
      } else if (column.kind == OutputColumn::Kind::amount) {
        add_number(column.amounts[row], out);
      } else if (column.kind == OutputColumn::Kind::count) {
        add_number(static_cast<int>(column.numbers[row]), out);
      } else {
        for (const float value : std::span(column.numbers).subspan(row * column.width, column.width))
          add_number(value, out);
      }
    }
    out.back() = '\n';
  }

  void add_number(auto value, std::string& out) const {
    std::array<char, 32> digits = {};
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    out += separator_;
  }

  void add_text(std::string_view text, std::string& out) const {
    add_cell(text, formulas_, out);
    out += separator_;
  }

  std::string name_;
  AtomicFile file_;
  char separator_;
  Formulas formulas_;
  bool has_header_ = false;
  std::optional<std::string> formula_;
};

class ParquetWriter final : public TableWriter {
 public:
  explicit ParquetWriter(const std::filesystem::path& path)
      : encoder_(load_columnar_module(path.string()).make_encoder()), file_(path) {}

  void add(std::span<const OutputColumn> columns) override { file_.write(encoder_->add(columns)); }
  void commit() override {
    file_.write(encoder_->finish());
    file_.commit();
  }

 private:
  std::unique_ptr<ParquetEncoder> encoder_;
  AtomicFile file_;
};

}  // namespace

// Quotes also keep what readers would otherwise trim, skip as a comment, or take for another separator.
void add_cell(std::string_view text, Formulas formulas, std::string& out) {
  const bool is_defused = needs_apostrophe(text, formulas);
  const bool is_quoted = is_defused || text.empty() ||
                         text.find_first_of("\",;\t\r\n") != std::string_view::npos || text.front() == ' ' ||
                         text.back() == ' ' || text.front() == '#' || text.front() == '%';
  if (is_quoted) out += '"';
  if (is_defused) out += '\'';
  for (const char each : text) out.append(each == '"' ? 2 : 1, each);
  if (is_quoted) out += '"';
}

std::unique_ptr<TableWriter> write_delimited(const std::filesystem::path& path, char separator,
                                             Formulas formulas) {
  return std::make_unique<DelimitedWriter>(path, separator, formulas);
}

std::unique_ptr<TableWriter> write_parquet(const std::filesystem::path& path) {
  return std::make_unique<ParquetWriter>(path);
}

}  // namespace gnntrain
