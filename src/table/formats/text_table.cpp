// A file is divided into pieces at line ends, and threads cut the pieces on the guess that each starts a
// record. The guess is wrong inside a quoted cell, which shows when the piece before ends elsewhere; such a
// piece is cut again.
#include <algorithm>
#include <deque>
#include <exception>
#include <map>
#include <numeric>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "io/compression.h"
#include "io/file.h"
#include "io/mappings.h"
#include "io/spill.h"
#include "table/formats/formats.h"
#include "table/formats/text_block.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;  // Its cells stay in the second-level cache.
constexpr std::size_t kLeastBytesPerColumn = 64;
constexpr std::size_t kPiecesPerThread = 8;
constexpr std::size_t kMostStoredBytesAhead = std::size_t{128} << 20;
constexpr std::size_t kReleasedBytes = std::size_t{8} << 20;
constexpr std::size_t kPartBytes = std::size_t{8} << 20;

std::string_view view(const SharedArray<char>& bytes) { return {bytes.data(), bytes.size()}; }

std::size_t line_start_after(std::string_view text, std::size_t offset) {
  const std::size_t end = text.find_first_of("\r\n", offset);
  return end == text.npos ? text.size() : end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
}

// Returns whether to go on.
using Visit = FunctionRef<bool(const TextFile&, Wave)>;

// One pass over a table's files.
class WaveCutter {
 public:
  explicit WaveCutter(Visit visit) : visit_(visit) {}

  bool scan(const TextFile& file) {
    const std::string_view text = file.source.text;
    const std::size_t step = std::max(kPieceBytes, kLeastBytesPerColumn * file.columns.size());
    std::size_t released = 0;
    offset_ = file.layout.data_offset;
    for (std::size_t guess = offset_; guess < text.size();) {
      std::size_t count = 0;
      for (; count < length_ && guess < text.size(); ++count) {
        if (count == pieces_.size()) pieces_.emplace_back();
        pieces_[count].begin = guess;
        pieces_[count].limit = guess = line_start_after(text, guess + step);
      }
      parallel_for(count, [&](std::size_t i) { cut_on_guess(file, pieces_[i]); });
      if (!visit_pieces(file, count)) return false;
      if (offset_ - released < kReleasedBytes) continue;
      release_mapped_pages(text.substr(released, offset_ - released));
      released = offset_;
    }
    return true;
  }

 private:
  struct Piece {
    TextBlock block;
    std::size_t begin = 0;
    std::size_t limit = 0;
    std::optional<std::size_t> end;  // Empty after a fault.
  };

  // The text starts at the piece, so that a fault which the guess causes counts few lines for its message.
  static void cut_on_guess(TextFile file, Piece& piece) {
    file.source.text.remove_prefix(piece.begin);
    try {
      piece.end = piece.begin + piece.block.cut(file, 0, piece.limit - piece.begin);
    } catch (const DataError&) {
      piece.end.reset();
    }
  }

  // The rows before a fault are visited first, as they may have an earlier one.
  bool visit_pieces(const TextFile& file, std::size_t count) {
    std::vector<const RowBlock*> wave;
    std::exception_ptr fault;
    for (std::size_t i = 0; i < count && !fault; ++i) {
      Piece& piece = pieces_[i];
      try {
        offset_ =
            piece.begin == offset_ && piece.end ? *piece.end : piece.block.cut(file, offset_, piece.limit);
      } catch (const DataError&) {
        fault = std::current_exception();
      }
      piece.block.set_first_row(rows_);
      rows_ += piece.block.size();
      if (piece.block.size() > 0) wave.push_back(&piece.block);
    }
    if (!wave.empty() && !visit_(file, wave)) return false;
    if (fault) std::rethrow_exception(fault);
    return true;
  }

  Visit visit_;
  std::size_t length_ = thread_budget() == 1 ? 1 : kPiecesPerThread * thread_budget();
  std::deque<Piece> pieces_;
  std::size_t offset_ = 0;  // Where the next record truly starts.
  std::size_t rows_ = 0;
};

struct Expanded {
  SharedArray<char> bytes;
  std::exception_ptr fault;
};

// Of the first few files, at least one.
std::vector<Expanded> expand_some(std::span<const fs::path> files) {
  std::size_t count = 0;
  for (std::size_t stored = 0; count < std::min(files.size(), thread_budget()); ++count) {
    std::error_code ignored;
    stored += std::min<std::size_t>(fs::file_size(files[count], ignored), kMostStoredBytesAhead);
    if (stored > kMostStoredBytesAhead) break;
  }
  std::vector<Expanded> expanded(count);
  parallel_for(count, [&](std::size_t i) {
    try {
      expanded[i].bytes = read_unpacked(files[i]);
    } catch (const Error&) {
      expanded[i].fault = std::current_exception();
    }
  });
  return expanded;
}

class TextTable final : public Table {
 public:
  TextTable(std::vector<fs::path> files, TextFormat format, const TableHints& hints)
      : files_(std::move(files)),
        format_(std::move(format)),
        hints_{hints.section, hints.names},
        forms_(files_.size()) {
    for (;; ++first_) {
      first_text_ = decode(first_, read_unpacked(files_.at(first_)), hints);
      if (!names().empty() || first_ + 1 == files_.size()) break;
    }
    forms_[first_].columns.resize(names().size());
    std::iota(forms_[first_].columns.begin(), forms_[first_].columns.end(), 0);
    format_.header = forms_[first_].layout.has_header;
  }

  const std::string& file() const override { return files_[first_].native(); }
  const std::vector<std::string>& names() const override { return forms_[first_].layout.names; }
  bool suggests_decimal_comma() const override { return forms_[first_].layout.separator == ';'; }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    scan_waves([&](Wave wave) {
      for (const RowBlock* block : wave) visit(*block);
    });
  }

  void scan_waves(FunctionRef<void(Wave)> visit) const override {
    scan_files([&](const TextFile&, Wave wave) {
      visit(wave);
      return true;
    });
  }

  // Text that was expanded or converted is one part, since reaching any of it takes that work again.
  std::vector<TablePart> parts() const override {
    const std::size_t step = may_stay_open() ? kPartBytes : first_text_.size();
    std::vector<TablePart> found;
    scan([&](const RowBlock& block) {
      const std::size_t start = offset_of(block);
      if (found.empty() || start - found.back().begin >= step) {
        if (!found.empty()) found.back().end = start;
        found.push_back({block.first_row(), 0, start, first_text_.size()});
      }
      found.back().rows += block.size();
    });
    return found;
  }

  void scan_part(const TablePart& part, std::size_t first, std::size_t stop,
                 FunctionRef<void(const RowBlock&)> visit) const override {
    const std::string_view text = view(first_text_).substr(0, part.end);
    const Form& form = forms_[first_];
    TextBlock block;
    auto [row, begin] = std::pair(part.first_row, part.begin);
    if (const auto after = starts_.upper_bound(first);
        after != starts_.begin() && std::prev(after)->first > row)
      std::tie(row, begin) = *std::prev(after);
    std::size_t offset = begin;
    for (; offset < text.size() && row < stop; row += block.size()) {
      offset = block.cut({{file(), text}, form.layout, form.columns, hints_.section}, offset,
                         line_start_after(text, offset + kPieceBytes));
      block.set_first_row(row);
      if (block.size() > 0) visit(block);
    }
    release_mapped_pages(text.substr(std::min(begin, text.size()), offset - begin));
  }

  bool may_stay_open() const override { return mapped_from(view(first_text_)).has_value(); }

  bool keep_open() const override {
    if (!may_stay_open()) first_text_ = moved_to_disk(first_text_);
    scan([&](const RowBlock& block) { starts_[block.first_row()] = offset_of(block); });
    return true;
  }

  // Of the first file, by the lines in samples from all over it.
  std::size_t expected_rows() const override {
    constexpr std::size_t kSamples = 16;
    const std::string_view text = view(first_text_);
    const std::size_t stride = text.size() / kSamples;
    if (stride < kPieceBytes) return 0;
    std::size_t lines = 0;
    for (std::size_t i = 0; i < kSamples; ++i)
      lines += static_cast<std::size_t>(std::ranges::count(text.substr(i * stride, kPieceBytes), '\n'));
    return std::min(lines * divide_up(stride, kPieceBytes),
                    text.size() / std::max<std::size_t>(names().size(), 1));
  }

  Place place(std::size_t row) const override {
    Place found{file()};
    scan_files([&](const TextFile& text, Wave wave) {
      for (const RowBlock* block : wave) {
        if (row >= block->first_row() + block->size()) continue;
        const char* start = static_cast<const TextBlock*>(block)->start_of(row);
        found = text.source.place(static_cast<std::size_t>(start - text.source.text.data()));
        return false;
      }
      return true;
    });
    return found;
  }

 private:
  // What is found out, and logged, when a file is first reached.
  struct Form {
    bool is_known = false;
    TextLayout layout;
    std::vector<std::size_t> columns;
  };

  std::size_t offset_of(const RowBlock& block) const {
    return static_cast<std::size_t>(static_cast<const TextBlock&>(block).start_of(block.first_row()) -
                                    first_text_.data());
  }

  SharedArray<char> decode(std::size_t index, const SharedArray<char>& bytes, const TableHints& hints) const {
    const fs::path& path = files_[index];
    const std::string key = encoding_key(hints.section);
    Form& form = forms_[index];
    SharedArray<char> text =
        without_double_colons(decode_text(bytes, path, format_.encoding, key, form.is_known), format_);
    if (form.is_known) return text;
    form.layout = find_layout({path.native(), view(text)}, format_, hints);
    if (index != first_) form.columns = match_columns(form.layout.names, path.native());
    form.is_known = true;
    return text;
  }

  void scan_files(Visit visit) const {
    WaveCutter cutter(visit);
    const auto scan_file = [&](std::size_t index, const SharedArray<char>& text) {
      const Form& form = forms_[index];
      return cutter.scan({{files_[index].native(), view(text)}, form.layout, form.columns, hints_.section});
    };
    if (!scan_file(first_, first_text_)) return;
    for (std::size_t index = first_ + 1; index < files_.size();) {
      for (Expanded& next : expand_some(std::span(files_).subspan(index))) {
        if (next.fault) std::rethrow_exception(next.fault);
        if (!scan_file(index, decode(index, std::exchange(next.bytes, {}), hints_))) return;
        ++index;
      }
    }
  }

  std::vector<fs::path> files_;
  TextFormat format_;
  TableHints hints_;  // For the later files, which need no judge.
  mutable std::vector<Form> forms_;
  std::size_t first_ = 0;
  mutable SharedArray<char> first_text_;
  mutable std::map<std::size_t, std::size_t> starts_;  // Where some rows are, once it is kept open.
};

}  // namespace

std::unique_ptr<Table> open_text_table(std::vector<fs::path> files, const TextFormat& format,
                                       const TableHints& hints) {
  return std::make_unique<TextTable>(std::move(files), format, hints);
}

}  // namespace gnntrain
