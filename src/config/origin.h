#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace gnntrain::config {

struct Node;

// Where the keys of one section were set, for errors that are found after reading.
// A key is named from that section, and may be dotted.
class Origin {
 public:
  Origin() = default;
  explicit Origin(std::shared_ptr<const Node> section) : section_(std::move(section)) {}

  // The place of the key's value; failing that, of the nearest section around it, or the file.
  Place of(std::string_view key) const;

  // Whether the user set the key, to anything but `null`.
  bool has(std::string_view key) const;

  // Whether the user wrote the key's value as a list.
  bool is_list(std::string_view key) const;

  // Two configs with the same values are equal, wherever they were written.
  bool operator==(const Origin& /*other*/) const { return true; }

 private:
  std::shared_ptr<const Node> section_;
};

// Gives a key that the config leaves open its value.
template <class Member, class Value>
void unless_set(const Origin& origin, const char* key, Member& member, Value value) {
  if (!origin.has(key)) member = std::move(value);
}

}  // namespace gnntrain::config
