#include "io/npz.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <optional>
#include <utility>

#include "base/error.h"
#include "io/archive_reader.h"

namespace gnntrain {
namespace {

// Moves to the next .npy member, and gives its name without that ending.
std::optional<std::string> next_key(ArchiveReader& reader) {
  constexpr std::string_view kSuffix = ".npy";
  while (reader.next()) {
    const std::string_view member = reader.name() == nullptr ? "" : reader.name();
    if (member.ends_with(kSuffix)) return std::string(member.substr(0, member.size() - kSuffix.size()));
  }
  return std::nullopt;
}

}  // namespace

NpzFile::NpzFile(const std::filesystem::path& path) : name_(path.string()), file_(path) {
  ArchiveReader reader(file_.text(), ArchiveReader::Holds::members, name_);
  while (auto key = next_key(reader)) keys_.push_back(std::move(*key));
}

bool NpzFile::has(std::string_view key) const {
  return std::find(keys_.begin(), keys_.end(), key) != keys_.end();
}

NpyArray NpzFile::array(std::string_view key) const {
  ArchiveReader reader(file_.text(), ArchiveReader::Holds::members, name_);
  while (const auto found = next_key(reader)) {
    if (*found == key) return {fmt::format("{}[{}]", name_, key), reader.content(ExpansionLimit(name_))};
  }
  std::string others;
  for (const std::string& other : keys_) others += (others.empty() ? "" : ", ") + other;
  throw DataError({name_}, fmt::format("there is no array '{}', only [{}]", key, others),
                  "check that this is the right file");
}

}  // namespace gnntrain
