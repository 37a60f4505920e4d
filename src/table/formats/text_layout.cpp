#include "table/formats/text_layout.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "io/cell_text.h"

namespace gnntrain {
namespace {

constexpr std::size_t kSampledRecords = 100;
constexpr std::string_view kSeparators = "\t;,|";

// The lines that are no part of the table, whatever its separator.
struct Preamble {
  std::size_t end = 0;
  std::optional<std::size_t> last_comment;  // After its '#'. NumPy and SNAP put the header there.
  char declared_separator = kDetectSeparator;
};

Preamble read_preamble(std::string_view text, std::size_t skip_rows) {
  Preamble preamble;
  for (std::size_t count = 0; preamble.end < text.size(); ++count) {
    const std::size_t line_end = std::min(text.find_first_of("\r\n", preamble.end), text.size());
    const std::string_view line = text.substr(preamble.end, line_end - preamble.end);
    if (count >= skip_rows && !trim(line).empty()) {
      if (line.size() == 5 && line.starts_with("sep=")) {
        preamble.declared_separator = line.back();
      } else if (is_plainly_comment(line)) {
        preamble.last_comment = preamble.end + 1;
      } else {
        break;
      }
    }
    preamble.end = std::min(line_end + (text.substr(line_end, 2) == "\r\n" ? 2 : 1), text.size());
  }
  return preamble;
}

struct Record {
  TextRow cells;
  std::size_t offset = 0;
  std::size_t end = 0;

  // The number of cells without the empty ones at the end.
  std::size_t filled() const {
    return static_cast<std::size_t>(cells.rend() - std::find_if_not(cells.rbegin(), cells.rend(), is_empty));
  }
  bool has_one_value() const { return std::ranges::count_if(cells, is_empty) + 1 == std::ssize(cells); }
  bool is_marked() const { return cells[0].starts_with('#') || cells[0].starts_with('%'); }
  static bool is_empty(const std::string& cell) { return cell.empty(); }
};

// The first records, as one separator cuts them.
struct Sample {
  char separator = ',';
  std::vector<Record> records;
  std::size_t width = 0;    // The commonest number of cells above one, if there is such a record.
  std::size_t regular = 0;  // How many records have that width.

  bool is_regular(const Record& record) const { return record.cells.size() == width; }
};

Sample take_sample(NamedText source, std::size_t offset, char separator) {
  Sample sample{separator};
  RecordScanner scanner(source, offset, separator);
  std::vector<std::string_view> cells;
  std::map<std::size_t, std::size_t> widths;
  try {
    for (std::size_t taken = 0;
         sample.records.size() < kSampledRecords && taken < 2 * kMostCells && scanner.next(cells);
         taken += cells.size()) {
      if (!sample.records.empty() && scanner.is_comment(cells, sample.width)) continue;
      sample.records.push_back({{cells.begin(), cells.end()}, scanner.record_offset(), scanner.offset()});
      if (cells.size() > 1 && ++widths[cells.size()] >= sample.regular) {
        sample.width = cells.size();
        sample.regular = widths[cells.size()];
      }
    }
  } catch (const DataError&) {
    if (sample.records.empty() && cells.size() > kMostCells) throw;
    // Quotes look stray under a wrong separator. Under the right one, reading the rows reports them.
    return sample;
  }
  return sample;
}

void pad_records(Sample& sample) {
  for (const Record& record : sample.records) sample.width = std::max(sample.width, record.cells.size());
  if (sample.width > 0) sample.records.resize(std::min(sample.records.size(), 2 * kMostCells / sample.width));
  for (Record& record : sample.records) record.cells.resize(sample.width);
}

std::size_t count_names(const Record& record, std::span<const std::string> names) {
  std::set<std::string> cells;
  for (const std::string& cell : record.cells) cells.insert(fold_name(cell));
  return static_cast<std::size_t>(
      std::ranges::count_if(names, [&](const std::string& name) { return cells.contains(fold_name(name)); }));
}

// The first record that has all of `names`, if any are given.
const Record* find_named_header(const Sample& sample, std::span<const std::string> names) {
  if (names.empty()) return nullptr;
  const auto found = std::ranges::find_if(
      sample.records, [&](const Record& record) { return count_names(record, names) == names.size(); });
  return found == sample.records.end() ? nullptr : &*found;
}

// Whether the commas that this sample did not cut at all sit inside numbers.
bool has_only_decimal_commas(const Sample& sample) {
  return std::ranges::all_of(sample.records, [](const Record& record) {
    return std::ranges::all_of(record.cells, [](const std::string& cell) {
      return cell.find(',') == std::string::npos || parse_number(cell, DecimalMark::comma).has_value();
    });
  });
}

// Spaces also occur in titles and inside cells, so they separate only where nothing else comes close.
bool is_whitespace_better(const Sample& spaced, const Sample& other) {
  const auto is_regular = [&](const Record& record) { return other.is_regular(record); };
  const bool stays_regular =
      std::all_of(std::ranges::find_if(other.records, is_regular), other.records.end(), is_regular);
  if (other.separator == '\t' && !stays_regular) return spaced.regular > other.regular;
  // A list of names has a space here and there.
  return spaced.regular > 2 * other.regular && 4 * spaced.regular > spaced.records.size();
}

class LayoutFinder {
 public:
  LayoutFinder(NamedText source, const TextFormat& format, const TableHints& hints)
      : source_(source),
        format_(format),
        hints_(hints),
        preamble_(read_preamble(source.text, format.skip_rows)) {
    if (format.header != false) names_ = hints.names;
  }

  TextLayout find() const {
    if (has_attribute_maps()) return {kWhitespace, false, TextRow(3), preamble_.end, false, true};
    Sample sample = choose_sample();
    if (has_list_heading(sample)) {
      return {sample.separator, true, sample.records[0].cells, sample.records[0].end, false, true};
    }
    if (format_.has_row_names && !sample.records.empty())
      sample.records[0].cells.emplace(sample.records[0].cells.begin());
    if (format_.allows_short_rows) pad_records(sample);
    if (format_.has_row_names && !sample.records.empty()) return with_header(sample, sample.records[0]);
    if (auto layout = header_in_comment(sample)) return *std::move(layout);
    if (const Record* header = find_named_header(sample, names_)) return with_header(sample, *header);
    if (sample.records.empty()) {
      std::vector<std::string_view> cells;
      RecordScanner(source_, preamble_.end, sample.separator).next(cells);  // Throws for a stray quote.
      return {sample.separator, false, {}, source_.text.size()};
    }
    const std::span<const Record> records(first_table_record(sample), sample.records.end());
    return has_header(records) ? with_header(sample, records[0]) : without_header(sample, records[0]);
  }

 private:
  // networkx writes an edge as `a b {'weight': 4, 'kind': 'kin'}`.
  bool has_attribute_maps() const {
    if (format_.separator != kDetectSeparator || format_.header == true) return false;
    const std::string_view rest = source_.text.substr(preamble_.end);
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    const std::size_t map = std::min(line.find(" {'"), line.find(" {}"));
    return map != line.npos && line.ends_with('}') && std::ranges::count(line.substr(0, map), ' ') == 1 &&
           line.find_first_of(kSeparators) > map;
  }

  // JODIE's last heading, comma_separated_list_of_features, stands for all further cells.
  bool has_list_heading(const Sample& sample) const {
    return format_.header != false && !sample.records.empty() &&
           fold_name(sample.records[0].cells.back()).starts_with("comma_separated_");
  }

  Sample choose_sample() const {
    const char given =
        format_.separator != kDetectSeparator ? format_.separator : preamble_.declared_separator;
    if (given != kDetectSeparator) return take_sample(source_, preamble_.end, given);

    std::vector<Sample> samples;
    for (const char separator : kSeparators)
      samples.push_back(take_sample(source_, preamble_.end, separator));
    std::ranges::stable_sort(samples, std::greater(), &Sample::regular);
    samples.push_back(take_sample(source_, preamble_.end, kWhitespace));
    const Sample& best = samples[0];
    if (is_whitespace_better(samples.back(), best))
      std::rotate(samples.begin(), samples.end() - 1, samples.end());
    for (const Sample& sample : samples) {
      const Record* header = find_named_header(sample, names_);
      if (header != nullptr && header->cells.size() > 1 && sample.regular * 2 > best.regular) return sample;
    }
    reject_tie(best, samples[1]);
    return best;
  }

  void reject_tie(const Sample& best, const Sample& second) const {
    if (best.regular == 0 || best.regular != second.regular || best.separator == '\t') return;
    if (second.separator == ',' && has_only_decimal_commas(best)) return;
    throw DataError(
        source_.place(preamble_.end),
        fmt::format("the cells could be separated by '{}' or by '{}'", best.separator, second.separator),
        has_config_keys(hints_.section) ? fmt::format("set {}.separator", hints_.section)
                                        : "put quotes around the cells that hold either");
  }

  std::optional<TextLayout> header_in_comment(const Sample& sample) const {
    if (!preamble_.last_comment || names_.empty() || find_named_header(sample, names_) != nullptr) return {};
    const Sample comment = take_sample(source_, *preamble_.last_comment, sample.separator);
    const Record* header = find_named_header(comment, names_);
    if (header == nullptr) return {};
    return with_header(sample, *header);
  }

  // Titles are narrower than the table, or padded to its width with empty cells.
  static std::vector<Record>::const_iterator first_table_record(const Sample& sample) {
    std::size_t filled = 0;
    for (const Record& record : sample.records) {
      if (sample.is_regular(record)) filled = std::max(filled, record.filled());
    }
    const auto first = std::ranges::find_if(sample.records, [&](const Record& record) {
      const bool follows_index =
          record.cells.size() == 2 && record.cells[0].empty();  // As pandas saves a Series.
      return (!record.has_one_value() || follows_index) && record.cells.size() >= filled &&
             record.filled() <= sample.width;
    });
    return first == sample.records.end() ? sample.records.begin() : first;
  }

  bool has_header(std::span<const Record> records) const {
    if (format_.header) return *format_.header;
    if (!names_.empty()) return true;  // The message about the missing column will list this row.
    std::vector<TextRow> rows;
    for (const Record& record :
         records.first(std::min(records.size(), 2 * kMostCells / records[0].cells.size()))) {
      rows.push_back(record.cells);
      rows.back().resize(records[0].cells.size());
    }
    const FirstRow verdict = hints_.judge(rows);
    if (verdict == FirstRow::unclear) {
      throw DataError(source_.place(records[0].offset),
                      fmt::format("the row that starts with {} could be a header or data", quote(rows[0][0])),
                      fmt::format("set {}.header to true or false", hints_.section));
    }
    return verdict == FirstRow::header;
  }

  TextLayout with_header(const Sample& sample, const Record& header) const {
    if (!sample.records.empty() && header.offset > sample.records[0].offset) {
      spdlog::info("{}: the header is line {}; the lines above it are left out", source_.file,
                   source_.place(header.offset).line);
    }
    // A separator at the end of each line makes no column.
    std::size_t width = header.filled();
    for (const Record& record : sample.records) {
      if (record.offset > header.offset) width = std::max(width, record.filled());
    }
    TextLayout layout{sample.separator, true, {}, header.end};
    for (const std::string& cell : header.cells) {
      if (layout.names.size() < width) layout.names.emplace_back(trim(cell));
    }
    return layout;
  }

  // With no header below it, a line that does not fit may be a damaged row, so only a comment may go.
  TextLayout without_header(const Sample& sample, const Record& first) const {
    for (const Record* record = sample.records.data(); record != &first; ++record) {
      if (record->is_marked()) continue;
      if (sample.is_regular(*record) && format_.header == false) return without_header(sample, *record);
      throw DataError(
          source_.place(record->offset),
          fmt::format("the line that starts with {} is not like the rows below, which have {} cells",
                      quote(record->cells[0]), sample.width),
          has_config_keys(hints_.section)
              ? fmt::format("complete the row, or set {}.skip_rows to {} if it is no part of the table",
                            hints_.section, source_.place(first.offset).line - 1)
              : "complete the row or remove it");
    }
    return {sample.separator, false, TextRow(first.cells.size()), first.offset};
  }

  NamedText source_;
  const TextFormat& format_;
  const TableHints& hints_;
  Preamble preamble_;
  std::span<const std::string> names_;
};

}  // namespace

SharedArray<char> without_double_colons(const SharedArray<char>& text, const TextFormat& format) {
  const std::string_view all(text.data(), text.size());
  const std::string_view start = all.substr(after_lines(all, format.skip_rows), std::size_t{1} << 16);
  // Names in code and addresses have double colons too, but no number before them and another after.
  const std::size_t first = start.find_first_not_of("0123456789");
  const std::string_view line = start.substr(0, start.find('\n'));
  if (format.separator != kDetectSeparator || first == 0 || first == start.npos ||
      start.substr(first, 2) != "::" || line.find("::", first + 2) == line.npos ||
      line.find('\t') != line.npos)
    return text;
  Array<char> tabbed(all.size());
  std::size_t size = 0;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const bool separates = all.substr(at, 2) == "::";
    tabbed[size++] = separates ? '\t' : all[at] == '\t' ? ' ' : all[at];
    at += separates ? 1 : 0;
  }
  tabbed.resize(size);
  return tabbed;
}

TextLayout find_layout(NamedText source, const TextFormat& format, const TableHints& hints) {
  TextLayout layout = LayoutFinder(source, format, hints).find();
  layout.allows_short_rows = format.allows_short_rows;
  return layout;
}

}  // namespace gnntrain
