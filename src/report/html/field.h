// A value in one of a run's JSON files. One that is missing or null reads as nothing, and so does all
// inside it. One of the wrong type is a DataError that names it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace gnntrain::html {

class Field {
 public:
  // An absent value.
  Field() = default;

  // `text` starts at `place`, or is the whole file if that has no line. `fix` goes into every error.
  static Field parse(std::string_view text, Place place, std::string fix);

  explicit operator bool() const { return value_ != nullptr; }
  Field operator[](const char* key) const;
  std::vector<Field> items() const;
  std::vector<std::string> keys() const;

  std::string text() const;
  bool flag() const;
  // Cut off at a size whose sums and differences stay finite.
  std::optional<double> number() const;
  // A count, a time or a share. Rounding can leave these just below 0, which reads as 0.
  std::optional<double> amount() const;

  // Throws "this field is not `expected`".
  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  struct Source;

  std::shared_ptr<const Source> source_;
  const void* value_ = nullptr;  // Untyped, to keep the JSON library out of this header.
  std::string path_;
};

}  // namespace gnntrain::html
