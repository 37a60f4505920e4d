#include "io/compression.h"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/load_word.h"
#include "io/archive_reader.h"
#include "io/cell_text.h"
#include "io/file.h"

namespace gnntrain {
namespace {

constexpr std::size_t kChunk = std::size_t{1} << 20;

ExpansionLimit limit_for(const std::filesystem::path& path) {
  return ExpansionLimit(archive_of(path).value_or(path));
}

// Through zlib, because libarchive does not verify gzip's checksum.
Array<char> expand_gzip(std::string_view input, const std::filesystem::path& path, std::size_t enough) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> release(&stream, inflateEnd);

  Array<char> output;
  // The file ends with the size of its last member, below 4 GB. Room that is never touched costs nothing.
  constexpr std::size_t kMostRatio = 32;
  if (enough == SIZE_MAX && input.size() > kChunk)
    output.resize(std::min<std::size_t>(load_word<std::uint32_t>(input.data() + input.size() - 4),
                                        kMostRatio * input.size()) +
                  kChunk);
  output.resize(0);
  const ExpansionLimit limit = limit_for(path);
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
    if (status != Z_OK && status != Z_STREAM_END) fail_to_unpack(path.string(), stream.msg);
    input.remove_prefix(offered - stream.avail_in);
    output.resize(output.size() - stream.avail_out);
    if (status != Z_STREAM_END) continue;
    if (input.find_first_not_of('\0') == std::string_view::npos) return output;
    inflateReset(&stream);  // Another member follows, as after `cat a.gz b.gz`.
  }
  return output;
}

// Through libzstd, because libarchive refuses the large windows of `zstd --long`.
Array<char> expand_zstd(std::string_view input, const std::filesystem::path& path, std::size_t enough) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!stream) throw std::bad_alloc();
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION  // A fuzzer counts a window of 2 GB that is never touched.
  ZSTD_DCtx_setParameter(stream.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
#endif
  ZSTD_inBuffer in = {input.data(), input.size(), 0};
  Array<char> output;
  const ExpansionLimit limit = limit_for(path);
  while (output.size() < enough) {
    limit.check(output.size());
    const std::size_t filled = output.size();
    output.resize(filled + kChunk);
    ZSTD_outBuffer out = {output.data() + filled, kChunk, 0};
    const std::size_t left = ZSTD_decompressStream(stream.get(), &out, &in);
    if (ZSTD_isError(left) != 0) fail_to_unpack(path.string(), ZSTD_getErrorName(left));
    output.resize(filled + out.pos);
    if (in.pos == in.size && left == 0) break;
    if (in.pos == in.size && out.pos < kChunk) fail_to_unpack(path.string(), "it ends early");
  }
  return output;
}

// `pzstd` starts with a frame that is to be skipped.
bool is_zstd(std::string_view input) {
  return input.starts_with("\x28\xB5\x2F\xFD") ||
         (input.size() > 4 && (input[0] & 0xF0) == 0x50 && input.substr(1, 3) == "\x2A\x4D\x18");
}

bool has_other_signature(std::string_view input) {
  const bool is_bzip2 = input.size() >= 10 && input.starts_with("BZh") &&
                        (input.substr(4, 6) == "1AY&SY" || input.substr(4, 6) == "\x17rE8P\x90");
  return is_bzip2 || input.starts_with("\3757zXZ") || input.starts_with("\x04\x22\x4D\x18");
}

SharedArray<char> map_file(const std::filesystem::path& path) {
  const MappedFile file(path);
  return file.view<char>(0, file.size());
}

SharedArray<char> expand(const SharedArray<char>& bytes, const std::filesystem::path& path,
                         std::size_t enough) {
  const std::string_view input(bytes.data(), bytes.size());
  if (input.starts_with("\x1F\x8B")) return expand_gzip(input, path, enough);
  if (is_zstd(input)) return expand_zstd(input, path, enough);
  if (!has_other_signature(input)) return bytes;
  ArchiveReader reader(input, ArchiveReader::Holds::stream, path.string());
  return reader.next() ? reader.content(limit_for(path), enough) : Array<char>();
}

bool is_archive(std::string_view input) {
  using namespace std::string_view_literals;
  constexpr std::size_t kTarSignatureAt = 257;
  const std::string_view signature = input.substr(std::min(kTarSignatureAt, input.size()), 8);
  return input.starts_with("PK\3\4") || signature.starts_with("ustar\0"sv) || signature == "ustar  \0"sv;
}

// macOS adds a hidden companion for each file.
bool is_own_file(const ArchiveReader& member) {
  return member.is_file() && (member.name() == nullptr ||
                              !std::filesystem::path(member.name()).filename().string().starts_with('.'));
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
  for (ArchiveReader reader(input, ArchiveReader::Holds::members, path.string()); reader.next();) {
    if (is_own_file(reader) && reader.name() != nullptr &&
        std::filesystem::path(reader.name()).lexically_normal() == name)
      content = reader.content(limit_for(path));
  }
  if (content) return *std::move(content);
  throw DataError(place, "the archive has no such file", "give the file's whole path within the archive");
}

Array<char> only_member(std::string_view input, const std::filesystem::path& path, std::size_t enough) {
  Array<char> content;
  std::size_t files = 0;
  for (ArchiveReader reader(input, ArchiveReader::Holds::members, path.string()); reader.next();) {
    if (is_own_file(reader) && files++ == 0) content = reader.content(limit_for(path), enough);
  }
  if (files == 1) return content;
  const std::string ending = fold_name(path.extension().string());
  if (ending == ".xlsx" || ending == ".xlsm" || ending == ".ods") {
    throw DataError({path.string()}, "this is a workbook, not a text file", "save the sheet as CSV");
  }
  throw DataError({path.string()}, fmt::format("this archive holds {} files, where one is expected", files),
                  fmt::format("name the one that is meant, as in {}/NAME", path.filename().string()));
}

}  // namespace

std::string plain_name(const std::filesystem::path& path) {
  std::string name = path.filename().string();
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  for (const std::string_view ending : {".gz", ".bz2", ".xz", ".zst", ".lz4"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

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
  return expand(only_member({bytes.data(), bytes.size()}, path, enough), path, enough);
}

}  // namespace gnntrain
