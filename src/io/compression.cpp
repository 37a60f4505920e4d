#include "io/compression.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "io/cell_text.h"
#include "io/expansion_limit.h"
#include "io/file.h"
#include "io/utf8_locale.h"

namespace gnntrain {
namespace {

constexpr std::size_t kChunk = std::size_t{1} << 20;

[[noreturn]] void fail(const std::filesystem::path& path, const char* detail) {
  throw DataError(
      {path.string()},
      fmt::format("the compressed data is damaged: {}", detail != nullptr ? detail : "it ends early"),
      "copy or export the file again");
}

// Through zlib, because libarchive does not verify gzip's checksum.
Array<char> expand_gzip(std::string_view input, const std::filesystem::path& path, std::size_t enough) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> release(&stream, inflateEnd);

  Array<char> output;
  const ExpansionLimit limit(archive_of(path).value_or(path));
  while (output.size() < enough) {
    limit.check(output.size());
    const std::size_t filled = output.size();
    const std::size_t offered = std::min(input.size(), kChunk);
    output.resize(filled + kChunk);
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(output.data() + filled);
    stream.avail_out = kChunk;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) fail(path, stream.msg);
    input.remove_prefix(offered - stream.avail_in);
    output.resize(output.size() - stream.avail_out);
    if (status != Z_STREAM_END) continue;
    if (input.find_first_not_of('\0') == std::string_view::npos) return output;
    inflateReset(&stream);  // Another member follows, as after `cat a.gz b.gz`.
  }
  return output;
}

bool has_other_signature(std::string_view input) {
  const bool is_bzip2 = input.size() >= 10 && input.starts_with("BZh") &&
                        (input.substr(4, 6) == "1AY&SY" || input.substr(4, 6) == "\x17rE8P\x90");
  return is_bzip2 || input.starts_with("\3757zXZ") || input.starts_with("\x28\xB5\x2F\xFD") ||
         input.starts_with("\x04\x22\x4D\x18");
}

using Reader = std::unique_ptr<archive, decltype(&archive_read_free)>;

Reader new_reader() {
  Reader reader(archive_read_new(), archive_read_free);
  if (!reader) throw std::bad_alloc();
  return reader;
}

Array<char> read_entry(archive* reader, const std::filesystem::path& path, std::size_t enough) {
  Array<char> output;
  const ExpansionLimit limit(archive_of(path).value_or(path));
  while (output.size() < enough) {
    limit.check(output.size());
    const std::size_t filled = output.size();
    output.resize(filled + kChunk);
    const la_ssize_t count = archive_read_data(reader, output.data() + filled, kChunk);
    if (count < 0) fail(path, archive_error_string(reader));
    output.resize(filled + static_cast<std::size_t>(count));
    if (count == 0) break;
  }
  return output;
}

Array<char> expand_other(std::string_view input, const std::filesystem::path& path, std::size_t enough) {
  const Reader owner = new_reader();
  archive* reader = owner.get();
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_lz4(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);

  archive_entry* entry = nullptr;
  int status = archive_read_open_memory(reader, input.data(), input.size());
  if (status == ARCHIVE_OK) status = archive_read_next_header(reader, &entry);
  if (status == ARCHIVE_EOF) return {};
  if (status != ARCHIVE_OK) fail(path, archive_error_string(reader));
  return read_entry(reader, path, enough);
}

SharedArray<char> map_file(const std::filesystem::path& path) {
  const MappedFile file(path);
  return file.view<char>(0, file.size());
}

SharedArray<char> expand(const SharedArray<char>& bytes, const std::filesystem::path& path,
                         std::size_t enough) {
  const std::string_view input(bytes.data(), bytes.size());
  if (input.starts_with("\x1F\x8B")) return expand_gzip(input, path, enough);
  if (has_other_signature(input)) return expand_other(input, path, enough);
  return bytes;
}

bool is_archive(std::string_view input) {
  using namespace std::string_view_literals;
  constexpr std::size_t kTarSignatureAt = 257;
  const std::string_view signature = input.substr(std::min(kTarSignatureAt, input.size()), 8);
  return input.starts_with("PK\3\4") || signature.starts_with("ustar\0"sv) || signature == "ustar  \0"sv;
}

// macOS adds a hidden companion for each file.
bool is_own_file(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  return archive_entry_filetype(entry) == AE_IFREG &&
         (name == nullptr || !std::filesystem::path(name).filename().string().starts_with('.'));
}

// Calls `visit(reader, entry)` on each member.
template <class Visit>
void for_each_member(std::string_view input, const std::filesystem::path& path, const Visit& visit) {
  const Utf8Locale locale;
  const Reader owner = new_reader();
  archive* reader = owner.get();
  archive_read_support_format_zip(reader);
  archive_read_support_format_tar(reader);
  if (archive_read_open_memory(reader, input.data(), input.size()) != ARCHIVE_OK) {
    fail(path, archive_error_string(reader));
  }
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN) fail(path, archive_error_string(reader));
    visit(reader, entry);
  }
}

Array<char> named_member(const std::filesystem::path& path, const std::filesystem::path& name) {
  const SharedArray<char> bytes = read_expanded(path);
  const std::string_view input(bytes.data(), bytes.size());
  const Place place = {(path / name).string()};
  if (!is_archive(input)) {
    throw DataError(place, fmt::format("{} is neither a folder nor an archive", path.filename().string()),
                    "check the path");
  }
  std::optional<Array<char>> content;
  for_each_member(input, path, [&](archive* reader, archive_entry* entry) {
    const char* own = archive_entry_pathname(entry);
    if (is_own_file(entry) && own != nullptr && std::filesystem::path(own).lexically_normal() == name)
      content = read_entry(reader, path, SIZE_MAX);
  });
  if (content) return *std::move(content);
  throw DataError(place, "the archive has no such file", "give the file's whole path within the archive");
}

Array<char> only_member(std::string_view input, const std::filesystem::path& path, std::size_t enough) {
  Array<char> content;
  std::size_t files = 0;
  for_each_member(input, path, [&](archive* reader, archive_entry* entry) {
    if (is_own_file(entry) && files++ == 0) content = read_entry(reader, path, enough);
  });
  if (files == 1) return content;
  const std::string ending = fold_name(path.extension().string());
  if (ending == ".xlsx" || ending == ".xlsm" || ending == ".ods") {
    throw DataError({path.string()}, "this is a workbook, not a text file", "save the sheet as CSV");
  }
  throw DataError({path.string()}, fmt::format("this archive holds {} files, where one is expected", files),
                  fmt::format("name the one that is meant, as in {}/NAME", path.filename().string()));
}

}  // namespace

SharedArray<char> read_expanded(const std::filesystem::path& path) {
  return expand(map_file(path), path, SIZE_MAX);
}

std::optional<std::filesystem::path> archive_of(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::path outer = path.parent_path();
  while (outer.has_relative_path() && !std::filesystem::exists(outer, ignored)) outer = outer.parent_path();
  return std::filesystem::is_regular_file(outer, ignored) ? std::optional(outer) : std::nullopt;
}

SharedArray<char> read_unpacked(const std::filesystem::path& path, std::size_t enough) {
  if (const auto outer = archive_of(path))
    return expand(named_member(*outer, path.lexically_relative(*outer)), path, enough);
  SharedArray<char> bytes = expand(map_file(path), path, enough);
  if (!is_archive({bytes.data(), bytes.size()})) return bytes;
  if (enough != SIZE_MAX) bytes = read_expanded(path);
  return only_member({bytes.data(), bytes.size()}, path, enough);
}

}  // namespace gnntrain
