// How values that a file stores in binary are spelled, so that they read as they would in a CSV file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gnntrain {

// NaN is empty, and a floating-point number never looks like an integer.
void write_number(double value, std::string& out);
void write_number(float value, std::string& out);

// Sixteen bytes get the dashes of a UUID.
void write_hexadecimal(std::string_view bytes, std::string& out);

// As they are if they are text, and otherwise in hexadecimal.
void write_bytes(std::string_view bytes, std::string& out);

// A list in one cell, as JSON and Python write it: ["a", "b"], ['a', 'b'] or [1, 2].
class ListWriter {
 public:
  explicit ListWriter(std::string& out) : out_(out) { out_ += '['; }

  // An empty element is a null.
  void add(std::string_view element, bool is_text);
  void close() { out_ += ']'; }

 private:
  std::string& out_;
  bool is_empty_ = true;
};

// Reads a list of quoted texts or bare numbers into `members`, without its nulls. Returns whether it is one.
bool parse_member_list(std::string_view text, std::vector<std::string>& members);

}  // namespace gnntrain
