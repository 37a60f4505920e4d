#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "base/array.h"
#include "io/file.h"

namespace gnntrain {

// A file without a name, so that no other user can open it, and its room is freed however the process ends.
// Every fault is a ResourceError that names the folder.
class ScratchFile {
 public:
  // Makes the folder if it is missing.
  explicit ScratchFile(std::filesystem::path folder);

  // Finds out at once whether the disk can take this much, where the file system can tell.
  void reserve(std::size_t bytes) const;

  // Any number of threads may call these two at once.
  void write(std::size_t offset, std::string_view bytes) const;
  void read(std::size_t offset, std::span<std::byte> out) const;

  // What mmap returns for the first `bytes`, which can be written, and are zero unless they have been. The
  // mapping outlives this object.
  void* map(std::size_t bytes) const;

 private:
  [[noreturn]] void fail(int error, std::size_t bytes) const;

  std::filesystem::path folder_;
  Descriptor descriptor_;
};

// Whether its files take memory and not disk, as those of a tmpfs do.
bool is_in_memory(const std::filesystem::path& folder);

// An array of unknown length that is written from first to last, through a small buffer.
template <class T>
class ScratchArray {
 public:
  ScratchArray(const std::filesystem::path& folder, std::size_t buffer_bytes)
      : file_(folder), buffer_(divide_up(buffer_bytes, sizeof(T))) {}

  std::size_t size() const { return written_ + filled_; }

  void push_back(const T& value) {
    buffer_[filled_++] = value;
    if (filled_ == buffer_.size()) flush();
  }

  // With all that has been added.
  const ScratchFile& file() {
    flush();
    return file_;
  }

 private:
  void flush() {
    file_.write(written_ * sizeof(T), bytes_of(std::span<const T>(buffer_.data(), filled_)));
    written_ += std::exchange(filled_, 0);
  }

  ScratchFile file_;
  Array<T> buffer_;
  std::size_t written_ = 0;
  std::size_t filled_ = 0;
};

}  // namespace gnntrain
