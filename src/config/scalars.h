// Scalars as text. The declared type decides what a scalar means, never its look, so `1e-3` is a
// number where one is wanted and `no` is a name where one is wanted.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "config/node.h"
#include "config/section.h"

namespace gnntrain::config {

// Stores the scalar `node` in `member`, a leaf of `key`. False if it has the wrong type or range.
bool assign_scalar(const Node& node, const Binding& member, const Key& key);

// A whole number from 0 up, as `assign_scalar` reads one.
std::optional<std::uint64_t> parse_count(std::string_view text);

// The YAML that `assign_scalar` reads back as the same value.
std::string scalar_yaml(const Binding& member, const Key& key);

// `name` as the key of a YAML map.
std::string key_yaml(std::string_view name);
// `text` as a value in which nothing is special.
std::string text_yaml(std::string_view text);

// What a leaf of `key` accepts, such as "a number, at least 0 and below 1".
std::string describe_scalar(Kind kind, const Key& key);

}  // namespace gnntrain::config
