#include "io/pack_file.h"

#include <link.h>
#include <xxhash.h>

#include <array>
#include <cstring>

#include "base/parallel.h"
#include "io/mapped_pages.h"
#include "io/mappings.h"

namespace gnntrain {
namespace {

constexpr std::array<char, 8> kSignature = {'g', 'n', 'n', 'p', 'a', 'c', 'k', '1'};
constexpr std::size_t kTileBytes = std::size_t{4} << 20;

struct Header {
  std::array<char, 8> signature = kSignature;
  std::uint64_t build = 0;
  std::uint64_t file_size = 0;
  std::uint64_t list_size = 0;
  std::uint64_t list_checksum = 0;
};

// The version, and the program's ELF notes, which hold the linker's hash of its code.
std::uint64_t build_id() {
  std::uint64_t id = XXH3_64bits(GNNTRAIN_VERSION, sizeof GNNTRAIN_VERSION);
  const auto add_notes = [](dl_phdr_info* program, std::size_t, void* out) {
    auto& hash = *static_cast<std::uint64_t*>(out);
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_NOTE) continue;
      hash = XXH3_64bits_withSeed(reinterpret_cast<const void*>(program->dlpi_addr + segment.p_vaddr),
                                  segment.p_filesz, hash);
    }
    return 1;  // The libraries, which follow, do not count.
  };
  dl_iterate_phdr(add_notes, &id);
  return id;
}

std::uint64_t checksum(std::string_view bytes) {
  std::vector<std::uint64_t> tiles(divide_up(bytes.size(), kTileBytes));
  parallel_ranges(bytes.size(), kTileBytes, [&](std::size_t begin, std::size_t end) {
    tiles[begin / kTileBytes] = XXH3_64bits(bytes.data() + begin, end - begin);
    release_mapped_pages(bytes.substr(begin, end - begin));
  });
  return XXH3_64bits(tiles.data(), tiles.size() * sizeof tiles[0]);
}

std::size_t padded(std::size_t bytes) { return round_up(bytes, kCacheLine); }

// Long writes leave the file in huge pages of the system's cache, but what is read for one is resident.
void write_padded(AtomicFile& file, std::string_view bytes) {
  const std::size_t piece = is_on_disk(bytes) ? 2 * kTileBytes : 16 * kTileBytes;
  for (std::size_t first = 0; first < bytes.size(); first += piece) {
    file.write(bytes.substr(first, piece));
    release_mapped_pages(bytes.substr(first, piece));
  }
  file.write(std::string(padded(bytes.size()) - bytes.size(), '\0'));
}

}  // namespace

void PackWriter::value(const std::string& text) {
  value(text.size());
  list_ += text;
}

// Its size, the other file that it is in if any, its offset, and for one in this file its checksum.
void PackWriter::add_array(std::string_view bytes) {
  value(bytes.size());
  if (bytes.empty()) return;
  if (const auto from = mapped_from(bytes); from && !from->path.empty()) {
    if (const std::string path = std::filesystem::absolute(from->path); lasting_files_.contains(path)) {
      value(path);
      return value(from->offset);
    }
  }
  value(std::string());
  const auto [place, is_new] = places_.try_emplace({bytes.data(), bytes.size()}, array_bytes_);
  value(place->second);
  value(checksum(bytes));
  if (!is_new) return;
  arrays_.push_back(bytes);
  array_bytes_ += padded(bytes.size());
}

void PackWriter::save(const std::filesystem::path& path) const {
  const Header header = {.build = build_id(),
                         .file_size = padded(sizeof(Header) + list_.size()) + array_bytes_,
                         .list_size = list_.size(),
                         .list_checksum = checksum(list_)};
  AtomicFile file(path);
  write_padded(file, std::string(bytes_of(std::span(&header, 1))) + list_);
  for (const std::string_view bytes : arrays_) write_padded(file, bytes);
  file.commit();
}

PackReader::PackReader(const std::filesystem::path& path, bool verifies_arrays)
    : name_(path.string()), file_(path), verifies_arrays_(verifies_arrays), list_(file_.text()) {
  Header header;
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  if (header.signature != kSignature || header.build != build_id())
    fail("another build of gnntrain wrote it");
  list_ = take(header.list_size);
  if (header.file_size != file_.size() || (header.list_checksum != checksum(list_) && !kIgnoresChecksums))
    fail("it is damaged");
  arrays_start_ = padded(sizeof header + header.list_size);
  file_.prefer_huge_pages();
}

void PackReader::value(std::string& text) { text = take(take_number()); }

void PackReader::fail(const char* cause) const { throw DataError({name_}, cause, "remove this file"); }

std::string_view PackReader::take(std::size_t count) {
  if (count > list_.size()) fail("it is damaged");
  list_.remove_prefix(count);
  return {list_.data() - count, count};
}

std::uint64_t PackReader::take_number() {
  std::uint64_t number = 0;
  value(number);
  return number;
}

SharedArray<char> PackReader::take_array() {
  const std::size_t size = take_number();
  if (size == 0) return {};
  const std::string_view other = take(take_number());
  const std::size_t offset = take_number() + (other.empty() ? arrays_start_ : 0);
  const MappedFile file = other.empty() ? file_ : MappedFile(other);
  if (offset > file.size() || size > file.size() - offset) fail("it is damaged");
  if (!other.empty()) {
    file.prefer_huge_pages();
  } else if (const std::uint64_t stored = take_number();
             verifies_arrays_ && stored != checksum(file.text().substr(offset, size))) {
    fail("it is damaged");
  }
  return file.view<char>(offset, size);
}

}  // namespace gnntrain
