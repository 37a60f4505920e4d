#include "config/print.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "config/config.h"
#include "config/scalars.h"
#include "config/variables.h"
#include "config/walk.h"

namespace gnntrain::config {
namespace {

using MemberVisitor = FunctionRef<void(const std::string& name, const Binding& member, const Key& key)>;

// Visits the keys of a section or the elements of entries, and nothing of any other value.
void for_each_member(const Binding& map, const Key& key, MemberVisitor visit) {
  if (map.kind == Kind::section) {
    const Section section(map);
    for (const Key& inner : section.keys()) visit(inner.name, inner.member, inner);
  } else if (map.kind == Kind::entries) {
    for (const Binding& entry : map.elements()) visit(*entry.entry_name, entry, key);
  } else if (map.kind == Kind::optional) {
    for (const Binding& held : map.elements()) for_each_member(held, key, visit);
  }
}

void make_paths_absolute(const Binding& member) {
  if (member.kind == Kind::path) {
    std::filesystem::path& path = *std::get<std::filesystem::path*>(member.scalar);
    if (!path.empty()) path = std::filesystem::absolute(path);
  } else if (member.kind == Kind::section) {
    const Section section(member);
    for (const Key& key : section.keys()) make_paths_absolute(key.member);
  } else if (is_container(member.kind)) {
    for (const Binding& element : member.elements()) make_paths_absolute(element);
  }
}

// YAML looks only 1024 characters ahead for a key's colon. A longer key needs a ? before it, and `gap` after.
std::string key_before_colon(const std::string& name, const std::string& gap) {
  const std::string text = key_yaml(name);
  return text.size() < 1024 ? text : "? " + text + gap;
}

// Empty unless `map` has members.
std::string block_yaml(const Binding& map, const Key& map_key, const std::string& indent,
                       const std::string& prefix, const OpenKeys& open) {
  std::string text;
  for_each_member(map, map_key, [&](const std::string& name, const Binding& member, const Key& key) {
    if (std::ranges::count(open, prefix + name) > 0) {
      text += fmt::format("{}# {}: left to the data\n", indent, name);
      return;
    }
    const std::string block = block_yaml(member, key, indent + "  ", prefix + name + '.', open);
    text += indent + key_before_colon(name, '\n' + indent);
    text += block.empty() ? fmt::format(": {}\n", inline_yaml(member, key)) : ":\n" + block;
  });
  return text;
}

void add_values(const Binding& map, const Key& map_key, const std::string& prefix,
                std::map<std::string, std::string>& values) {
  for_each_member(map, map_key, [&](const std::string& name, const Binding& member, const Key& key) {
    const std::string dotted = prefix + key_yaml(name);
    const std::size_t before = values.size();
    add_values(member, key, dotted + '.', values);
    if (values.size() == before) values[dotted] = inline_yaml(member, key);
  });
}

struct LeafJson {
  template <class Number>
  nlohmann::ordered_json operator()(const Number* value) const {
    return *value;
  }
  nlohmann::ordered_json operator()(std::string* text) const { return escape_variables(*text); }
  nlohmann::ordered_json operator()(std::filesystem::path* path) const {
    return escape_variables(path->string());
  }
  nlohmann::ordered_json operator()(NameOrIndex* column) const {
    return std::visit([&](auto& held) { return (*this)(&held); }, *column);
  }
};

nlohmann::ordered_json json_of(const Binding& member, const Key& key) {
  if (member.kind == Kind::spelled) return escape_variables(member.print());
  if (member.kind == Kind::section || member.kind == Kind::entries) {
    auto map = nlohmann::ordered_json::object();
    for_each_member(member, key, [&](const std::string& name, const Binding& inner, const Key& inner_key) {
      map[name] = json_of(inner, inner_key);
    });
    return map;
  }
  if (!is_container(member.kind)) return std::visit(LeafJson(), member.scalar);
  auto list = nlohmann::ordered_json::array();
  for (const Binding& element : member.elements()) list.push_back(json_of(element, key));
  if (member.kind == Kind::list) return list;
  if (!list.empty()) return list.front();
  // Where text is a value, the word in quotes would be one too.
  const Kind held = member.add().kind;
  member.clear();
  const bool holds_text = held == Kind::text || held == Kind::path || held == Kind::name_or_index;
  return key.none_word.empty() || holds_text ? nlohmann::ordered_json()
                                             : nlohmann::ordered_json(key.none_word);
}

}  // namespace

std::string to_json(const Binding& root, const OpenKeys& open) {
  make_paths_absolute(root);
  nlohmann::ordered_json json = json_of(root, Key{});
  for (std::string key : open) {
    std::ranges::replace(key, '.', '/');
    const nlohmann::ordered_json::json_pointer pointer('/' + key);
    json.at(pointer.parent_pointer()).erase(pointer.back());
  }
  return json.dump(1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

std::string inline_yaml(const Binding& member, const Key& key) {
  if (!is_container(member.kind) && member.kind != Kind::section) return scalar_yaml(member, key);

  std::vector<std::string> parts;
  if (member.kind == Kind::section || member.kind == Kind::entries) {
    for_each_member(member, key, [&](const std::string& name, const Binding& inner, const Key& inner_key) {
      parts.push_back(fmt::format("{}: {}", key_before_colon(name, " "), inline_yaml(inner, inner_key)));
    });
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  for (const Binding& element : member.elements()) parts.push_back(inline_yaml(element, key));
  if (member.kind == Kind::list) return fmt::format("[{}]", fmt::join(parts, ", "));
  if (!parts.empty()) return parts.front();
  return key.none_word.empty() ? "null" : key.none_word;
}

std::string erased::to_yaml(const Binding& root, const OpenKeys& open) {
  make_paths_absolute(root);
  return block_yaml(root, Key{}, "", "", open);
}

std::map<std::string, std::string> erased::to_values(const Binding& root) {
  make_paths_absolute(root);
  std::map<std::string, std::string> values;
  add_values(root, Key{}, "", values);
  return values;
}

}  // namespace gnntrain::config
