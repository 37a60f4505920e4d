#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/formats/formats.h"
#include "table/formats/record_table.h"

namespace gnntrain {

std::unique_ptr<Table> open_list_table(std::span<const std::filesystem::path> files, const TextFormat& format,
                                       const std::string& section) {
  auto table = std::make_unique<RecordTable>(files[0].string());
  const std::size_t source = table->add_column("");
  const std::size_t target = table->add_column("");
  for (const std::filesystem::path& path : files) {
    const SharedArray<char> bytes = read_text(path, format.encoding, encoding_key(section));
    const std::string_view text(bytes.data(), bytes.size());
    table->start_file(path.string());
    RecordScanner scanner({path.native(), text},
                          after_lines(text, format.skip_rows + (format.header.value_or(false) ? 1 : 0)),
                          format.separator == kDetectSeparator ? kWhitespace : format.separator);
    std::size_t line = 1;
    std::size_t counted = 0;
    for (std::vector<std::string_view> cells; scanner.next(cells);) {
      line += line_number(text.substr(counted), scanner.record_offset() - counted) - 1;
      counted = scanner.record_offset();
      if (cells[0].starts_with('#') || cells[0].starts_with('%')) continue;
      for (const std::string_view cell : std::span(cells).subspan(1)) {
        if (cell.empty()) continue;
        table->start_row(line);
        table->add_cell(source, cells[0]);
        table->add_cell(target, cell);
      }
    }
  }
  return table;
}

}  // namespace gnntrain
