#include "io/npz.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "base/error.h"
#include "io/expansion_limit.h"

namespace gnntrain {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr std::size_t kUsualRatio = 16;
constexpr std::size_t kGrowth = std::size_t{1} << 16;

// One walk over the .npy members of a zip archive.
class MemberWalk {
 public:
  MemberWalk(std::string_view zip, const std::string& name)
      : archive_(archive_read_new(), archive_read_free), zip_size_(zip.size()), name_(name) {
    if (!archive_) throw std::bad_alloc();
    // The streaming reader would take a truncated archive for one with fewer members.
    archive_read_support_format_zip_seekable(archive_.get());
    if (zip.empty() || archive_read_open_memory(archive_.get(), zip.data(), zip.size()) != ARCHIVE_OK) {
      fail(zip.starts_with("PK") ? "it is truncated" : "it is not a zip archive");
    }
  }

  std::optional<std::string> next_key() {
    for (;;) {
      const int status = archive_read_next_header(archive_.get(), &entry_);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (status < ARCHIVE_WARN) fail(archive_error_string(archive_.get()));
      const char* path = archive_entry_pathname(entry_);
      const std::string_view member = path == nullptr ? "" : path;
      if (member.ends_with(kSuffix)) return std::string(member.substr(0, member.size() - kSuffix.size()));
    }
  }

  // The size that a member claims is believed only as far as is usual; beyond that, it must show the bytes.
  Array<char> unpack() {
    const auto claimed = static_cast<std::size_t>(archive_entry_size(entry_));
    Array<char> content(std::min(claimed, kUsualRatio * zip_size_) + 1);
    const ExpansionLimit limit(name_);
    for (std::size_t size = 0;;) {
      limit.check(size);
      if (size == content.size()) content.resize(size + kGrowth);
      const la_ssize_t count =
          archive_read_data(archive_.get(), content.data() + size, content.size() - size);
      if (count < 0) fail(archive_error_string(archive_.get()));
      if (count == 0) {
        content.resize(size);
        return content;
      }
      size += static_cast<std::size_t>(count);
    }
  }

 private:
  [[noreturn]] void fail(const char* reason) const {
    const std::string_view text = reason == nullptr ? "it is damaged" : reason;
    throw DataError({name_}, fmt::format("cannot unpack this .npz file: {}", text.substr(0, text.find('\n'))),
                    "copy the file again, or save it again");
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_;
  archive_entry* entry_ = nullptr;
  std::size_t zip_size_;
  const std::string& name_;
};

}  // namespace

NpzFile::NpzFile(const std::filesystem::path& path) : name_(path.string()), file_(path) {
  MemberWalk walk(file_.text(), name_);
  while (auto key = walk.next_key()) keys_.push_back(std::move(*key));
}

bool NpzFile::has(std::string_view key) const {
  return std::find(keys_.begin(), keys_.end(), key) != keys_.end();
}

NpyArray NpzFile::array(std::string_view key) const {
  MemberWalk walk(file_.text(), name_);
  while (const auto found = walk.next_key()) {
    if (*found == key) return {fmt::format("{}[{}]", name_, key), walk.unpack()};
  }
  std::string others;
  for (const std::string& other : keys_) others += (others.empty() ? "" : ", ") + other;
  throw DataError({name_}, fmt::format("there is no array '{}', only [{}]", key, others),
                  "check that this is the right file");
}

}  // namespace gnntrain
