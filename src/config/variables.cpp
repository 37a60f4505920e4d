#include "config/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "config/parse.h"

namespace gnntrain::config {
namespace {

bool is_variable_name(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, allowed);
}

[[noreturn]] void refuse_variable(const Location& location) {
  throw ConfigError(location.place(), "this is not a well-formed variable",
                    "write ${NAME} or ${NAME:-default}, or $${ for a literal ${");
}

// The length of the ${...} that `text` starts with. Its default may hold more of them.
std::size_t reference_length(std::string_view text, const Location& location) {
  std::size_t depth = 0;
  for (std::size_t i = 1; i < text.size() && depth <= kDeepestNesting; ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i + 1;
  }
  refuse_variable(location);
}

std::string expand(std::string_view text, const Location& location);

// As in the shell, the default also serves a variable that is set but empty.
std::string look_up(std::string_view reference, const Location& location) {
  const std::size_t separator = reference.find(":-");
  const std::string name(reference.substr(0, separator));
  if (!is_variable_name(name)) refuse_variable(location);

  const char* value = std::getenv(name.c_str());
  if (separator != std::string_view::npos && (value == nullptr || *value == '\0')) {
    return expand(reference.substr(separator + 2), location);
  }
  if (value == nullptr) {
    throw ConfigError(location.place(), fmt::format("the environment variable {} is not set", name),
                      fmt::format("set it, or give a default: ${{{}:-default}}", name));
  }
  return value;
}

std::string expand(std::string_view text, const Location& location) {
  std::string expanded;
  while (!text.empty()) {
    std::size_t used = 1;
    if (text.starts_with("$${")) {
      used = 3;
      expanded += "${";
    } else if (text.starts_with("${")) {
      used = reference_length(text, location);
      expanded += look_up(text.substr(2, used - 3), location);
    } else {
      expanded += text.front();
    }
    text.remove_prefix(used);
  }
  return expanded;
}

}  // namespace

NodePtr expand_variables(const NodePtr& node) {
  if (node->shape != Shape::scalar || node->from_variable) return node;
  if (node->text.find("${") == std::string::npos) return node;
  Node expanded = *node;
  expanded.text = expand(node->text, node->location);
  expanded.from_variable = true;
  if (!node->quoted && (expanded.text.empty() || is_null_word(expanded.text))) expanded.shape = Shape::null;
  return share(std::move(expanded));
}

std::string escape_variables(std::string_view text) {
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with("${")) escaped += '$';
    escaped += text.front();
  }
  return escaped;
}

}  // namespace gnntrain::config
