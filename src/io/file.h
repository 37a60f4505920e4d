// Reading and writing whole files. An input that is missing or unreadable is a DataError; an output
// that cannot be written, for want of room or of permission, is a ResourceError. Each names the path
// and the system's reason.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "base/array.h"
#include "base/error.h"

namespace gnntrain {

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// Owns a file descriptor. A negative one stands for none.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

  // Returns 0, or the error that stopped it.
  int write_all(std::string_view bytes) const;

 private:
  int number_;
};

// A regular file that is read piece by piece, so that it never counts as this process's memory.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::size_t size() const { return size_; }

  // Fills all of `out`. Any number of threads may call it at once.
  void read(std::size_t offset, std::span<std::byte> out) const;

 private:
  friend class MappedFile;

  std::filesystem::path path_;
  Descriptor descriptor_;
  std::size_t size_ = 0;
};

// A read-only mapping of a whole file. It lasts as long as any copy or view of it.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) : MappedFile(InputFile(path)) {}
  explicit MappedFile(const InputFile& file);

  std::size_t size() const { return size_; }
  std::string_view text() const { return {data_.get(), size_}; }

  // `count` values that start `offset` bytes into the file.
  template <class T>
  SharedArray<T> view(std::size_t offset, std::size_t count) const {
    require(offset <= size_ && count <= (size_ - offset) / sizeof(T) && offset % alignof(T) == 0,
            "a view is misaligned or leaves its file");
    return {{reinterpret_cast<const T*>(data_.get() + offset), count}, data_};
  }

  // A hint for a table whose rows are read at random.
  void prefer_huge_pages() const;

 private:
  std::shared_ptr<const char> data_;
  std::size_t size_ = 0;
};

// If `bytes` lie in a MappedFile, they stop counting as resident until they are read again. Any other
// memory is left alone.
void release_mapped_pages(std::string_view bytes);

// Makes the folder and those above it, unless they exist.
void make_folder(const std::filesystem::path& path);

// Whether a file must outlast a power cut, which costs a wait for the disk.
enum class Durability { lasting, temporary };

// A file that appears whole or not at all: it is written beside its place, synced, then renamed.
// Without a `commit`, whatever was at the place stays, and nothing is left behind.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  // Unbuffered, so give it large pieces.
  void write(std::string_view bytes);
  void commit(Durability durability = Durability::lasting);

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  Descriptor descriptor_;
  bool is_committed_ = false;
};

// For a signal handler that ends the process: removes what its AtomicFiles have written so far.
void remove_open_drafts() noexcept;

// Removes what the AtomicFiles of a killed process left in `folder`. Where another process may be
// writing, `least_age` spares its files.
void remove_drafts(const std::filesystem::path& folder, std::chrono::seconds least_age = {});

// Writes `bytes` through an AtomicFile.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Adds lines to the end of a file, which is made if it is missing.
class LineFile {
 public:
  explicit LineFile(std::filesystem::path path);

  // Other processes can read `line`, and the newline added to it, as soon as this returns.
  // If it throws, no part of the line stays in the file.
  void append(std::string_view line);

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

}  // namespace gnntrain
