// Reads, prints and documents a config. `Root` is any struct that declares its keys as
// config/section.h describes; gnntrain(5) gives the syntax.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/binding.h"

namespace gnntrain::config {

struct Source {
  std::string file;                    // "-" is standard input.
  std::vector<std::string> overrides;  // KEY=VALUE, as typed.
};

// Dotted keys that are left out when a config is printed.
using OpenKeys = std::vector<std::string>;

// `scratch` is a root of default values, which these fill in order to reach every declaration.
namespace erased {
void read(const Source& source, const Binding& root, const Binding& scratch);
std::string to_yaml(const Binding& root, const OpenKeys& open = {});
std::map<std::string, std::string> to_values(const Binding& root);
std::string json_schema(const Binding& scratch);
std::string reference_page(const Binding& scratch);
}  // namespace erased

// Sets the members whose keys the source gives, and leaves the others. Throws ConfigError.
template <Described Root>
void read(const Source& source, Root& root) {
  Root scratch;
  erased::read(source, bind_leaf(root), bind_leaf(scratch));
}

// Every key, with exact values and absolute paths: reading the text gives `root` again, from any
// folder and in any environment.
template <Described Root>
std::string to_yaml(Root root) {
  return erased::to_yaml(bind_leaf(root));
}

// The values of to_yaml, each under its dotted key.
template <Described Root>
std::map<std::string, std::string> to_values(Root root) {
  return erased::to_values(bind_leaf(root));
}

// JSON Schema, draft 7.
template <Described Root>
std::string json_schema() {
  Root scratch;
  return erased::json_schema(bind_leaf(scratch));
}

// The scdoc source of gnntrain(5).
template <Described Root>
std::string reference_page() {
  Root scratch;
  return erased::reference_page(bind_leaf(scratch));
}

}  // namespace gnntrain::config
