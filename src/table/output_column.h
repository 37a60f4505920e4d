#pragma once

#include <string>
#include <vector>

namespace gnntrain {

// Some rows of one column of a table that is being written.
struct OutputColumn {
  // A count is a whole one of `numbers`, below 2^24. An amount is in the user's units, which may need more
  // digits than a float has.
  enum class Kind { text, number, vector, count, amount };

  std::string name;
  Kind kind = Kind::text;
  std::size_t width = 1;  // Of a vector.
  std::vector<std::string> texts;
  std::vector<float> numbers;
  std::vector<double> amounts;

  std::size_t rows() const { return texts.size() + amounts.size() + numbers.size() / width; }
};

}  // namespace gnntrain
