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

// Takes over what mmap returned for the whole of the file that is open as `descriptor`.
std::shared_ptr<const char> own_mapping(void* start, std::size_t size, const std::filesystem::path& path,
                                        int descriptor);

// Where `bytes` start, if they lie in such a mapping.
std::optional<FileOffset> mapped_from(std::string_view bytes);

// A mapping shows what is written into its file, though not a file that takes its place. Throws a DataError
// that names one that has been written to since it was mapped.
void check_mapped_files();

// From now on, reading past the end of a mapped file that has been cut short gives that error too, and ends
// the process.
void report_cut_files();

}  // namespace gnntrain
