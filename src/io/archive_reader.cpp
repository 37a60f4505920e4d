#include "io/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace gnntrain {

ExpansionLimit::ExpansionLimit(std::filesystem::path file) : file_(std::move(file)) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file_, error);
  // A pipe has no size to go by.
  stored_ = error ? SIZE_MAX / (2 * kMostTimes) : size;
}

void ExpansionLimit::check(std::size_t bytes) const {
  if (bytes <= kAnyFileBytes + kMostTimes * stored_) return;
  throw DataError({file_.string()}, fmt::format("this file expands to over {} times its size", kMostTimes),
                  "if you trust it, expand it yourself and name the result");
}

void fail_to_unpack(const std::string& file, const char* reason) {
  const std::string_view text = reason == nullptr ? "it ends early" : reason;
  throw DataError(
      {file}, fmt::format("cannot unpack this file, as it is damaged: {}", text.substr(0, text.find('\n'))),
      "copy, download or save the file again");
}

ArchiveReader::ArchiveReader(std::string_view bytes, Holds holds, std::string file)
    : archive_(archive_read_new(), archive_read_free), stored_(bytes.size()), file_(std::move(file)) {
  if (!archive_) throw std::bad_alloc();
  if (holds == Holds::members) {
    // The streaming reader would take a truncated zip for one with fewer members.
    for (const auto support : {archive_read_support_format_zip_seekable, archive_read_support_format_tar})
      support(archive_.get());
  } else {
    for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                               archive_read_support_filter_zstd, archive_read_support_filter_lz4,
                               archive_read_support_format_raw, archive_read_support_format_empty})
      support(archive_.get());
  }
  if (bytes.empty()) fail_to_unpack(file_, "it is empty");
  if (archive_read_open_memory(archive_.get(), bytes.data(), bytes.size()) == ARCHIVE_OK) return;
  if (holds == Holds::stream) fail_to_unpack(file_, archive_error_string(archive_.get()));
  fail_to_unpack(file_, bytes.starts_with("PK") ? "it is truncated" : "it is neither a zip nor a tar");
}

bool ArchiveReader::next() {
  for (int status = 0; (status = archive_read_next_header(archive_.get(), &entry_)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
      fail_to_unpack(file_, archive_error_string(archive_.get()));
    if (archive_entry_filetype(entry_) != AE_IFDIR) return true;
  }
  return false;
}

const char* ArchiveReader::name() const { return archive_entry_pathname(entry_); }

bool ArchiveReader::is_file() const {
  return archive_entry_filetype(entry_) == AE_IFREG && archive_entry_hardlink(entry_) == nullptr;
}

bool ArchiveReader::is_encrypted() const { return archive_entry_is_encrypted(entry_) != 0; }

std::size_t ArchiveReader::read(std::span<char> into) {
  const la_ssize_t count = archive_read_data(archive_.get(), into.data(), into.size());
  if (count < 0) fail_to_unpack(file_, archive_error_string(archive_.get()));
  return static_cast<std::size_t>(count);
}

// The size that a member claims is believed only as far as is usual; beyond that, it must show the bytes.
Array<char> ArchiveReader::content(const ExpansionLimit& limit, std::size_t enough) {
  constexpr std::size_t kUsualRatio = 16;
  constexpr std::size_t kGrowth = std::size_t{1} << 20;
  Array<char> bytes(
      std::min({static_cast<std::size_t>(archive_entry_size(entry_)), kUsualRatio * stored_, enough}) + 1);
  std::size_t size = 0;
  for (std::size_t count = 1; count > 0 && size < enough; size += count) {
    limit.check(size);
    if (size == bytes.size()) bytes.resize(size + kGrowth);
    count = read({bytes.data() + size, bytes.size() - size});
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace gnntrain
