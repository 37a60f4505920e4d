#include "config/scalars.h"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/utf8.h"
#include "config/source.h"
#include "config/variables.h"

namespace gnntrain::config {
namespace {

template <class Number>
std::optional<Number> parse_exactly(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// A whole number may be written as 1e6, while a double holds it exactly.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  const std::optional<double> real = parse_exactly<double>(text);
  if (!real || !std::isfinite(*real)) return std::nullopt;
  if (const std::optional<Number> exact = parse_exactly<Number>(text)) return exact;
  const bool is_whole = *real == std::trunc(*real) && std::abs(*real) < 0x1p53;
  if (!is_whole || (std::is_unsigned_v<Number> && *real < 0)) return std::nullopt;
  return static_cast<Number>(*real);
}

bool in_range(double value, const Key& key) {
  if (key.lower && (key.lower->inclusive ? value < key.lower->value : value <= key.lower->value))
    return false;
  return !key.upper || (key.upper->inclusive ? value <= key.upper->value : value < key.upper->value);
}

// Quotes make text, except around a variable, which has to be quoted inside brackets and in JSON.
bool is_text(const Node& node) { return node.quoted && !node.from_variable; }

template <class Number>
bool assign(const Node& node, const Key& key, Number& member) {
  const std::optional<Number> value = is_text(node) ? std::nullopt : parse_number<Number>(node.text);
  if (!value || !in_range(static_cast<double>(*value), key)) return false;
  member = *value;
  return true;
}

bool assign(const Node& node, const Key& /*key*/, bool& member) {
  const bool is_true = node.text == "true" || node.text == "True" || node.text == "TRUE";
  const bool is_false = node.text == "false" || node.text == "False" || node.text == "FALSE";
  if (is_text(node) || is_true == is_false) return false;
  member = is_true;
  return true;
}

bool assign(const Node& node, const Key& /*key*/, std::string& member) {
  member = node.text;
  return true;
}

bool assign(const Node& node, const Key& key, std::filesystem::path& member) {
  member = resolve_path(node.text, key.relative_to_working_directory ? "" : node.location.document->folder);
  return true;
}

bool assign(const Node& node, const Key& /*key*/, NameOrIndex& member) {
  const std::optional<std::int64_t> index = parse_exactly<std::int64_t>(node.text);
  member = index && !node.quoted ? NameOrIndex(*index) : NameOrIndex(node.text);
  return true;
}

// A path may hold any bytes, and YAML's escapes stand for characters only.
std::string in_quotes(std::string_view text) {
  YAML::Emitter out;
  if (is_utf8(text)) {
    out << YAML::DoubleQuoted << std::string(text);
  } else {
    out << YAML::Binary(reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  return {out.c_str(), out.size()};
}

// Whether `text` is one scalar without quotes, in a block and in brackets alike.
bool can_be_plain(std::string_view text) {
  const auto may_start = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '/'; };
  const auto may_follow = [&](char c) {
    return may_start(c) || std::string_view(".-+%@").find(c) != std::string_view::npos;
  };
  return !text.empty() && may_start(text.front()) && std::ranges::all_of(text, may_follow) &&
         !is_null_word(text);
}

// Other programs read these files too, and some take `no` for false and 2024-01-01 for a date.
bool looks_like_text(std::string_view text) {
  constexpr std::array<std::string_view, 8> kBooleans = {"true", "false", "yes", "no", "on", "off", "y", "n"};
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::isdigit(static_cast<unsigned char>(lower[0])) == 0 && std::ranges::count(kBooleans, lower) == 0;
}

std::string yaml(bool value, const Key& /*key*/) { return value ? "true" : "false"; }
std::string yaml(std::uint64_t value, const Key& /*key*/) { return std::to_string(value); }
std::string yaml(std::int64_t value, const Key& /*key*/) { return std::to_string(value); }

// The shortest digits that give the value back, with the point that YAML 1.1 needs to see a number.
std::string yaml(double value, const Key& /*key*/) {
  require(std::isfinite(value), "a config member holds a number that is not finite");
  std::string text = fmt::format("{}", value);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string yaml(const std::string& value, const Key& key) {
  return value == key.none_word ? in_quotes(value) : text_yaml(value);
}

std::string yaml(const std::filesystem::path& value, const Key& key) { return yaml(value.string(), key); }

std::string yaml(const NameOrIndex& value, const Key& key) {
  return std::visit([&](const auto& held) { return yaml(held, key); }, value);
}

std::string describe_range(const Key& key, std::optional<Bound> lower) {
  std::string text;
  if (lower) text = fmt::format(", {} {}", lower->inclusive ? "at least" : "above", lower->value);
  if (key.upper) {
    text += fmt::format("{} {} {}", lower ? " and" : ",", key.upper->inclusive ? "at most" : "below",
                        key.upper->value);
  }
  return text;
}

}  // namespace

bool assign_scalar(const Node& node, const Binding& member, const Key& key) {
  if (member.kind == Kind::spelled) return member.parse(node.text);
  return std::visit([&](auto* target) { return assign(node, key, *target); }, member.scalar);
}

std::string scalar_yaml(const Binding& member, const Key& key) {
  if (member.kind == Kind::spelled) {
    const std::string text = escape_variables(member.print());
    return can_be_plain(text) ? text : in_quotes(text);
  }
  return std::visit([&](const auto* value) { return yaml(*value, key); }, member.scalar);
}

std::optional<std::uint64_t> parse_count(std::string_view text) { return parse_number<std::uint64_t>(text); }

std::string key_yaml(std::string_view name) {
  return can_be_plain(name) && looks_like_text(name) ? std::string(name) : in_quotes(name);
}

std::string text_yaml(std::string_view text) { return key_yaml(escape_variables(text)); }

std::string describe_scalar(Kind kind, const Key& key) {
  switch (kind) {
    case Kind::boolean:
      return "true or false";
    case Kind::count:
      return "a whole number" + describe_range(key, key.lower.value_or(Bound{}));
    case Kind::integer:
      return "a whole number" + describe_range(key, key.lower);
    case Kind::number:
      return "a number" + describe_range(key, key.lower);
    case Kind::path:
      return "a path";
    case Kind::name_or_index:
      return "a name or a position";
    case Kind::spelled:
      return key.choices.empty() ? key.spelling : fmt::format("one of {}", fmt::join(key.choices, ", "));
    default:
      return "text";
  }
}

}  // namespace gnntrain::config
