#include "report/html/field.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "io/text_file.h"
#include "report/html/markup.h"

namespace gnntrain::html {
namespace {

using Json = nlohmann::json;

constexpr double kLargestNumber = 1e100;
constexpr double kLargestAmount = 1e18;

const Json& json(const void* value) { return *static_cast<const Json*>(value); }

const void* unless_null(const Json& value) { return value.is_null() ? nullptr : &value; }

}  // namespace

struct Field::Source {
  Json root;
  Place place;
  std::string fix;
};

Field Field::parse(std::string_view text, Place place, std::string fix) {
  const std::string valid = valid_utf8(text);
  Json root;
  try {
    root = Json::parse(valid);
  } catch (const Json::parse_error& error) {
    const bool cut = error.byte > valid.size();
    if (place.line == 0) place.line = line_number(valid, std::min(error.byte - 1, valid.size()));
    throw DataError(place, cut ? "the JSON is cut short" : "this is not valid JSON", fix);
  } catch (const Json::out_of_range&) {
    throw DataError(place, "a number in the JSON is too large", fix);
  }
  if (!root.is_object()) throw DataError(place, "this is not a JSON object", fix);
  Field field;
  field.source_ = std::make_shared<const Source>(Source{std::move(root), std::move(place), std::move(fix)});
  field.value_ = &field.source_->root;
  return field;
}

Field Field::operator[](const char* key) const {
  Field member = *this;
  member.path_ += path_.empty() ? key : fmt::format(".{}", key);
  if (!value_) return member;
  if (!json(value_).is_object()) refuse("an object");
  const auto found = json(value_).find(key);
  member.value_ = found == json(value_).end() ? nullptr : unless_null(*found);
  return member;
}

std::vector<Field> Field::items() const {
  if (!value_) return {};
  if (!json(value_).is_array()) refuse("a list");
  std::vector<Field> items(json(value_).size(), *this);
  for (std::size_t index = 0; index < items.size(); ++index) {
    items[index].value_ = unless_null(json(value_)[index]);
    items[index].path_ += fmt::format("[{}]", index);
  }
  return items;
}

std::vector<std::string> Field::keys() const {
  if (!value_) return {};
  if (!json(value_).is_object()) refuse("an object");
  std::vector<std::string> keys;
  for (const auto& member : json(value_).items()) keys.push_back(member.key());
  return keys;
}

std::string Field::text() const {
  if (!value_) return {};
  if (!json(value_).is_string()) refuse("text");
  return json(value_).get<std::string>();
}

bool Field::flag() const {
  if (value_ && !json(value_).is_boolean()) refuse("true or false");
  return value_ && json(value_).get<bool>();
}

std::optional<double> Field::number() const {
  if (!value_) return {};
  if (!json(value_).is_number()) refuse("a number");
  return std::clamp(json(value_).get<double>(), -kLargestNumber, kLargestNumber);
}

std::optional<double> Field::amount() const {
  const std::optional<double> value = number();
  if (!value) return {};
  if (*value > kLargestAmount) refuse("a number that a run could have measured");
  return std::max(0.0, *value);
}

void Field::refuse(std::string_view expected) const {
  require(source_ != nullptr, "a field of no file is refused");
  throw DataError(source_->place, fmt::format("`{}` is not {}", path_, expected), source_->fix);
}

}  // namespace gnntrain::html
