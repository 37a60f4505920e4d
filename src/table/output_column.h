#pragma once

#include <string>
#include <vector>

namespace gnntrain {

// Some rows of one column of a table that is being written.
struct OutputColumn {
  enum class Kind { text, number, vector, count };  // A count is a whole one of `numbers`, below 2^24.

  std::string name;
  Kind kind = Kind::text;
  std::size_t width = 1;  // Of a vector.
  std::vector<std::string> texts;
  std::vector<float> numbers;

  std::size_t rows() const { return kind == Kind::text ? texts.size() : numbers.size() / width; }
};

}  // namespace gnntrain
