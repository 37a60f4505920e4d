#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/array.h"

namespace gnntrain {

// The file's name in lower case, without an ending such as ".gz".
std::string plain_name(const std::filesystem::path& path);

// A file's content, expanded if it is compressed with gzip, bzip2, xz, zstd or lz4, whatever its name.
// A plain file is mapped and not copied. Throws DataError if the file is unreadable or damaged.
SharedArray<char> read_expanded(const std::filesystem::path& path);

// For a path that leads through a file, as data.zip/nodes.csv does, that file.
std::optional<std::filesystem::path> archive_of(const std::filesystem::path& path);

// As `read_expanded`, but a zip or tar archive stands for the one file in it, and a path may name a member.
// It may stop once it has `enough` bytes.
SharedArray<char> read_unpacked(const std::filesystem::path& path, std::size_t enough = SIZE_MAX);

}  // namespace gnntrain
