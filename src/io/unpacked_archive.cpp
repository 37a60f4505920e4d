#include "io/unpacked_archive.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <climits>
#include <new>
#include <string_view>
#include <system_error>

#include "base/error.h"
#include "io/archive_reader.h"
#include "io/cell_text.h"
#include "io/compression.h"
#include "io/file.h"
#include "io/input_log.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCopyBytes = std::size_t{1} << 20;
constexpr std::size_t kMostMembers = 100'000;

class Unpacker {
 public:
  // `read_expanded` verifies a gzip checksum, which libarchive's own filter does not.
  Unpacker(const fs::path& path, const fs::path& folder)
      : path_(path), folder_(folder), bytes_(read_expanded(path)) {}

  void run() {
    check_member_count();
    unpack();
  }

 private:
  ArchiveReader walk() const {
    return {{bytes_.data(), bytes_.size()}, ArchiveReader::Holds::members, path_.string()};
  }

  // Before any is written.
  void check_member_count() const {
    std::size_t files = 0;
    for (ArchiveReader reader = walk(); reader.next();) {
      if (++files <= kMostMembers) continue;
      throw DataError({path_.string()}, fmt::format("this archive has over {} files", kMostMembers),
                      "if you trust it, unpack it yourself and name the folder");
    }
  }

  void unpack() {
    make_folder(folder_);
    for (ArchiveReader reader = walk(); reader.next();) {
      const char* name = reader.name();
      if (name == nullptr) fail_to_unpack(path_.string(), "a member's name is unreadable");
      if (!reader.is_file()) {
        spdlog::warn("{}: left out {}, which is a link or a device", path_.string(), quote(name));
      } else if (reader.is_encrypted()) {
        refuse(name, "is encrypted");
      } else {
        copy_member(reader, place_of(name));
      }
    }
  }

  [[noreturn]] void refuse(const char* name, std::string_view why) const {
    throw DataError({path_.string()}, fmt::format("the member {} {}", quote(name), why),
                    "if you trust the archive, unpack it yourself and name the folder");
  }

  fs::path place_of(const char* name) const {
    const fs::path member = fs::path(name).lexically_normal();
    if (member.is_absolute() || std::ranges::count(member, fs::path("..")) > 0) {
      refuse(name, "would lie outside the archive's folder");
    }
    fs::path place = folder_;
    std::error_code ignored;
    for (const fs::path& part : member) {
      if (fs::is_regular_file(place, ignored)) refuse(name, "lies inside a member that is a file");
      place /= part;
      if (part.native().size() > NAME_MAX || place.native().size() + NAME_MAX >= PATH_MAX) {
        refuse(name, "has too long a name");
      }
    }
    if (!place.has_filename() || fs::is_directory(place, ignored)) refuse(name, "has a folder's name");
    return place;
  }

  void copy_member(ArchiveReader& reader, const fs::path& place) {
    make_folder(place.parent_path());
    AtomicFile file(place);
    while (const std::size_t count = reader.read(chunk_)) {
      limit_.check(written_ += count);
      file.write({chunk_.data(), count});
    }
    file.commit(Durability::temporary);
  }

  const fs::path& path_;
  const fs::path& folder_;
  SharedArray<char> bytes_;
  Array<char> chunk_{kCopyBytes};
  ExpansionLimit limit_{path_};
  std::size_t written_ = 0;
};

}  // namespace

bool is_archive_name(const fs::path& path) {
  static constexpr std::array kEndings = {".zip",    ".tar",    ".tgz",     ".tbz2",    ".txz",
                                          ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".tar.lz4"};
  const std::string name = fold_name(path.filename().string());
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

UnpackedArchive::UnpackedArchive(const fs::path& path)
    : archive_(path), folder_(private_.path() / path.filename()) {
  InputLog::ignore(private_.path());
  try {
    Unpacker(archive_, folder_).run();
  } catch (const ResourceError& error) {
    if (!error.place().file.starts_with(folder_.string())) throw;
    throw ResourceError({private_.path().parent_path().string()},
                        fmt::format("while unpacking {}: {}", path.string(), error.what()), kUseAnotherDisk);
  }
}

std::string UnpackedArchive::with_archive_path(std::string text) const {
  const std::string& from = folder_.native();
  const std::string& to = archive_.native();
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace gnntrain
