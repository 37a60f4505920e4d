// Values in one file, to be read back in the same order by the same build. Large arrays are mapped where they
// lie. The file is a header, a list of the small values and of the arrays' places and checksums, and the
// arrays.
//
// A writer and a reader have the same members, so one template that names each value serves both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "io/file.h"

namespace gnntrain {

template <class T>
concept PlainValue = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class PackWriter {
 public:
  // An array that is mapped from one of these files, given by absolute path, is referred to and not copied.
  explicit PackWriter(std::set<std::string> lasting_files = {}) : lasting_files_(std::move(lasting_files)) {}

  template <PlainValue T>
  void value(const T& value) {
    list_ += bytes_of(std::span(&value, 1));
  }

  void value(const std::string& text);

  template <PlainValue T>
  void value(const std::vector<T>& values) {
    add_array(bytes_of<T>(values));
  }

  template <class T>
  void value(const SharedArray<T>& values) {
    add_array(bytes_of<T>(values));
  }

  // `fields(item)` names the values of each.
  template <class T, class Fields>
  void each(const std::vector<T>& items, const Fields& fields) {
    value(items.size());
    for (const T& item : items) fields(item);
  }

  // Through an AtomicFile. The arrays must still exist.
  void save(const std::filesystem::path& path) const;

 private:
  void add_array(std::string_view bytes);

  std::set<std::string> lasting_files_;
  std::string list_;
  std::vector<std::string_view> arrays_;
  // By start and size, so that an array which is shared is written once.
  std::map<std::pair<const char*, std::size_t>, std::size_t> places_;
  std::size_t array_bytes_ = 0;
};

// Every fault is a DataError: the file is unreadable, damaged, or another build's.
class PackReader {
 public:
  // The header and the list are always verified. The arrays are too, as each is reached, if
  // `verifies_arrays`.
  PackReader(const std::filesystem::path& path, bool verifies_arrays);

  template <PlainValue T>
  void value(T& value) {
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  }

  void value(std::string& text);

  template <PlainValue T>
  void value(std::vector<T>& values) {
    SharedArray<T> stored;
    value(stored);
    values.assign(stored.begin(), stored.end());
  }

  template <class T>
  void value(SharedArray<T>& values) {
    const auto bytes = std::make_shared<const SharedArray<char>>(take_array());
    values = {{reinterpret_cast<const T*>(bytes->data()), bytes->size() / sizeof(T)}, bytes};
  }

  template <class T, class Fields>
  void each(std::vector<T>& items, const Fields& fields) {
    const std::uint64_t count = take_number();
    if (count > list_.size()) fail("it is damaged");
    items.resize(count);
    for (T& item : items) fields(item);
  }

 private:
  [[noreturn]] void fail(const char* cause) const;
  std::string_view take(std::size_t count);
  std::uint64_t take_number();
  SharedArray<char> take_array();

  std::string name_;
  MappedFile file_;
  bool verifies_arrays_;
  std::string_view list_;  // What is left of it.
  std::size_t arrays_start_ = 0;
};

}  // namespace gnntrain
