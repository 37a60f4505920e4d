// Which memory is a mapped file. The system may drop such pages, and reads them again when they are used.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

namespace gnntrain {

struct FileOffset {
  std::filesystem::path path;  // Empty for a file without a name.
  std::size_t offset = 0;
};

// Takes over what mmap returned for a whole file.
std::shared_ptr<const char> own_mapping(void* start, std::size_t size, const std::filesystem::path& path);

// Where `bytes` start, if they lie in such a mapping.
std::optional<FileOffset> mapped_from(std::string_view bytes);

}  // namespace gnntrain
