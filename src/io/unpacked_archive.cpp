#include "io/unpacked_archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <new>
#include <string_view>
#include <system_error>

#include "base/error.h"
#include "io/cell_text.h"
#include "io/compression.h"
#include "io/expansion_limit.h"
#include "io/file.h"
#include "io/input_log.h"
#include "io/utf8_locale.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunk = std::size_t{1} << 20;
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
  void rewind() {
    reader_.reset(archive_read_new());
    if (!reader_) throw std::bad_alloc();
    // The streaming reader would take a truncated zip for one with fewer members.
    archive_read_support_format_zip_seekable(reader_.get());
    archive_read_support_format_tar(reader_.get());
    if (bytes_.empty() ||
        archive_read_open_memory(reader_.get(), bytes_.data(), bytes_.size()) != ARCHIVE_OK) {
      fail("it is truncated, or neither a zip nor a tar");
    }
  }

  // Before any is written. A fault in the archive is left for `unpack` to describe.
  void check_member_count() {
    rewind();
    archive_entry* entry = nullptr;
    for (std::size_t files = 0;;) {
      const int status = archive_read_next_header(reader_.get(), &entry);
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return;
      if (archive_entry_filetype(entry) == AE_IFDIR || ++files <= kMostMembers) continue;
      throw DataError({path_.string()}, fmt::format("this archive has over {} files", kMostMembers),
                      "if you trust it, unpack it yourself and name the folder");
    }
  }

  void unpack() {
    rewind();
    make_folder(folder_);
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF;) {
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail(archive_error_string(reader_.get()));
      const char* name = archive_entry_pathname(entry);
      if (name == nullptr) fail("a member's name is unreadable");
      if (archive_entry_filetype(entry) == AE_IFDIR) continue;
      if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
        spdlog::warn("{}: left out {}, which is a link or a device", path_.string(), quote(name));
      } else if (archive_entry_is_encrypted(entry) != 0) {
        refuse(name, "is encrypted");
      } else {
        copy_member(place_of(name));
      }
    }
  }

  [[noreturn]] void fail(const char* reason) const {
    const std::string_view text = reason == nullptr ? "it is damaged" : reason;
    throw DataError({path_.string()},
                    fmt::format("cannot unpack this archive: {}", text.substr(0, text.find('\n'))),
                    "download or copy it again");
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

  void copy_member(const fs::path& place) {
    make_folder(place.parent_path());
    AtomicFile file(place);
    for (la_ssize_t count = 0; (count = archive_read_data(reader_.get(), chunk_.data(), kChunk)) != 0;) {
      if (count < 0) fail(archive_error_string(reader_.get()));
      limit_.check(written_ += static_cast<std::size_t>(count));
      file.write({chunk_.data(), static_cast<std::size_t>(count)});
    }
    file.commit(Durability::temporary);
  }

  const fs::path& path_;
  const fs::path& folder_;
  Utf8Locale locale_;
  SharedArray<char> bytes_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{nullptr, archive_read_free};
  Array<char> chunk_{kChunk};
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
