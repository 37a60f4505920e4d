#include "config/origin.h"

#include "config/node.h"
#include "config/variables.h"

namespace gnntrain::config {
namespace {

struct Reached {
  NodePtr node;
  bool whole_key;
};

// A name that the user chose may itself hold dots, so the longest name that fits is followed.
Reached follow(const NodePtr& node, std::string_view key) {
  for (std::size_t end = key.size(); end != 0 && end != std::string_view::npos;
       end = key.rfind('.', end - 1)) {
    if (const Member* member = node->find(key.substr(0, end))) {
      return end == key.size() ? Reached{member->value, true} : follow(member->value, key.substr(end + 1));
    }
  }
  return {node, false};
}

}  // namespace

Place Origin::of(std::string_view key) const {
  return section_ ? follow(section_, key).node->location.place() : Place{};
}

bool Origin::has(std::string_view key) const {
  if (!section_) return false;
  const Reached reached = follow(section_, key);
  return reached.whole_key && !expand_variables(reached.node)->is_empty();
}

bool Origin::is_list(std::string_view key) const {
  return has(key) && follow(section_, key).node->shape == Shape::list;
}

}  // namespace gnntrain::config
