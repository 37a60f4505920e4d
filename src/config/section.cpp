#include "config/section.h"

#include <algorithm>

namespace gnntrain::config {

Binding bind_leaf(bool& member) { return {.kind = Kind::boolean, .scalar = &member}; }
Binding bind_leaf(std::uint64_t& member) { return {.kind = Kind::count, .scalar = &member}; }
Binding bind_leaf(std::int64_t& member) { return {.kind = Kind::integer, .scalar = &member}; }
Binding bind_leaf(double& member) { return {.kind = Kind::number, .scalar = &member}; }
Binding bind_leaf(std::string& member) { return {.kind = Kind::text, .scalar = &member}; }
Binding bind_leaf(std::filesystem::path& member) { return {.kind = Kind::path, .scalar = &member}; }
Binding bind_leaf(NameOrIndex& member) { return {.kind = Kind::name_or_index, .scalar = &member}; }

KeyBuilder KeyBuilder::help(std::string_view text) {
  key_->help = text;
  return *this;
}

KeyBuilder KeyBuilder::at_least(double bound) {
  key_->lower = {bound, true};
  return *this;
}

KeyBuilder KeyBuilder::above(double bound) {
  key_->lower = {bound, false};
  return *this;
}

KeyBuilder KeyBuilder::at_most(double bound) {
  key_->upper = {bound, true};
  return *this;
}

KeyBuilder KeyBuilder::below(double bound) {
  key_->upper = {bound, false};
  return *this;
}

KeyBuilder KeyBuilder::none_is(std::string_view word) {
  key_->none_word = word;
  return *this;
}

KeyBuilder KeyBuilder::default_text(std::string_view text) {
  key_->default_text = text;
  return *this;
}

KeyBuilder KeyBuilder::relative_to_working_directory() {
  key_->relative_to_working_directory = true;
  return *this;
}

KeyBuilder KeyBuilder::needs(Need need) {
  key_->needs.push_back(need);
  return *this;
}

Section& Section::help(std::string_view text) {
  help_ = text;
  return *this;
}

Section& Section::origin(Origin& member) {
  origin_ = &member;
  return *this;
}

Section& Section::shorthand(std::string_view key) {
  shorthand_ = key;
  return *this;
}

const Key* Section::find(std::string_view name) const {
  const auto found = std::ranges::find(keys_, name, &Key::name);
  return found == keys_.end() ? nullptr : &*found;
}

KeyBuilder Section::add(std::string_view name, Binding member, std::string_view spelling,
                        std::vector<std::string> choices) {
  require(find(name) == nullptr, "a config section declares a key twice");
  keys_.push_back({.name = std::string(name),
                   .member = std::move(member),
                   .spelling = std::string(spelling),
                   .choices = std::move(choices)});
  return KeyBuilder(keys_.back());
}

}  // namespace gnntrain::config
