// A list in one cell, as JSON and Python write it: ["a", "b"], ['a', 'b'] or [1, 2].
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gnntrain {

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
