// Reads what is compressed or packed in an archive.
#pragma once

#include <clocale>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/array.h"

struct archive;
struct archive_entry;

namespace gnntrain {

// libarchive gives a member no name at all if the thread's locale cannot spell it.
class Utf8Locale {
 public:
  Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), former_(uselocale(own_)) {}
  ~Utf8Locale() {
    uselocale(former_);
    if (own_ != nullptr) freelocale(own_);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t own_;
  locale_t former_;
};

// How far the content of one compressed file or archive may expand, through all its layers. Deflate reaches
// about 1,000 times, so only a bomb, or nothing but zeros in a stronger format, gets here.
class ExpansionLimit {
 public:
  static constexpr std::size_t kMostTimes = 2000;
  static constexpr std::size_t kAnyFileBytes = std::size_t{128} << 20;

  explicit ExpansionLimit(std::filesystem::path file);

  // Throws DataError if that is too many.
  void check(std::size_t bytes) const;

 private:
  std::filesystem::path file_;
  std::size_t stored_ = 0;
};

// Throws DataError. `reason` may be null.
[[noreturn]] void fail_to_unpack(const std::string& file, const char* reason);

// One walk over the members of a zip or a tar, or else over a compressed stream, which is its only member.
// The bytes must outlive it. Every fault is a DataError about `file`.
class ArchiveReader {
 public:
  enum class Holds { members, stream };
  ArchiveReader(std::string_view bytes, Holds holds, std::string file);

  // Moves to the next member that is no folder, if there is one.
  bool next();
  const char* name() const;  // Null if it is unreadable.
  bool is_file() const;      // Otherwise it is a link or a device.
  bool is_encrypted() const;

  // Returns 0 at the member's end.
  std::size_t read(std::span<char> into);
  // The whole member, or at least `enough` of it.
  Array<char> content(const ExpansionLimit& limit, std::size_t enough = SIZE_MAX);

 private:
  Utf8Locale locale_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  archive_entry* entry_ = nullptr;
  std::size_t stored_;
  std::string file_;
};

}  // namespace gnntrain
