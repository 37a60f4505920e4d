#include "table/values.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/unicode.h"

namespace gnntrain {
namespace {

constexpr std::array<std::string_view, 15> kMarkerWords = {
    "na",      "n/a",        "#n/a",      "<na>",      "nan",     "null", "\\n", "?",
    "unknown", "unlabelled", "unlabeled", "undefined", "missing", "none", "-"};

bool is_usual_marker(std::string_view text) {
  return text.empty() || std::ranges::count(kMarkerWords, fold_name(text)) > 0;
}

// "1" for "true" and the other way round; otherwise empty.
std::string_view other_truth(std::string_view plain) {
  if (plain == "true" || plain == "false") return plain == "true" ? "1" : "0";
  return plain == "1" ? "true" : plain == "0" ? "false" : "";
}

}  // namespace

std::string_view whole_number_text(std::string_view text, std::string& buffer) {
  constexpr std::size_t kMostExactDigits = 15;
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  std::size_t end = sign;
  while (end < text.size() && text[end] >= '0' && text[end] <= '9') ++end;
  if (end == text.size() || end == sign || end - sign > kMostExactDigits ||
      (text[sign] == '0' && end > sign + 1))
    return text;
  if (text[end] == '.' && end + 1 < text.size() && text.find_first_not_of('0', end + 1) == text.npos)
    return text.substr(0, end);
  if (text.find("e+") == text.npos) return text;
  const double value = parse_number(text, DecimalMark::point).value_or(INFINITY);
  if (!(std::abs(value) < 1e15) || value != std::trunc(value)) return text;
  return buffer = fmt::format("{:.0f}", value);
}

std::uint32_t find_id(const StringIndex& ids, std::string_view text) {
  const std::uint32_t exact = ids.find(text);
  if (exact != StringIndex::kAbsent) return exact;
  std::string buffer;
  const std::string_view whole = whole_number_text(text, buffer);
  return whole == text ? exact : ids.find(whole);
}

std::string_view plain_value(std::string_view text, std::string& buffer) {
  if (text == "True" || text == "TRUE") return "true";
  if (text == "False" || text == "FALSE") return "false";
  unsigned char bits = 0;
  for (const unsigned char byte : text) bits |= byte;
  return bits < 0x80 ? whole_number_text(text, buffer) : buffer = composed(text);
}

SortedStrings sort_values(const StringIndex& index) {
  std::string buffer;
  bool is_plain = true;
  bool are_truths = true;
  for (std::size_t number = 0; number < index.size(); ++number) {
    const std::string_view plain = plain_value(index[number], buffer);
    is_plain &= plain == index[number];
    are_truths = are_truths && (!other_truth(plain).empty() || is_usual_marker(plain));
  }
  if (is_plain && !are_truths) return sort_strings(index);

  StringIndex values;
  std::vector<std::uint32_t> ranks;
  for (std::size_t number = 0; number < index.size(); ++number) {
    const std::string_view plain = plain_value(index[number], buffer);
    ranks.push_back(
        values.add(are_truths && (plain == "true" || plain == "false") ? other_truth(plain) : plain));
  }
  const SortedStrings order = sort_strings(values);
  std::vector<std::string> names(values.size());
  for (std::size_t number = 0; number < index.size(); ++number) {
    std::string& name = names[ranks[number] = order.ranks[ranks[number]]];
    const std::string_view own = index[number];
    if (name.empty() || own.size() < name.size() || (own.size() == name.size() && own < name)) name = own;
  }
  return {std::move(names), std::move(ranks)};
}

KnownValues::KnownValues(std::span<const std::string> names) {
  std::string buffer;
  for (const std::string& name : names) {
    const std::uint32_t number = names_.add(name);
    const std::string_view plain = plain_value(name, buffer);
    if (plain != name) aliases_.emplace(plain, number);
    if (!other_truth(plain).empty()) aliases_.emplace(other_truth(plain), number);
  }
}

std::uint32_t KnownValues::find(std::string_view text) const {
  if (const std::uint32_t exact = names_.find(text); exact != StringIndex::kAbsent) return exact;
  std::string buffer;
  const std::string_view plain = plain_value(text, buffer);
  if (const std::uint32_t same = names_.find(plain); same != StringIndex::kAbsent) return same;
  const auto alias = aliases_.find(plain);
  return alias == aliases_.end() ? StringIndex::kAbsent : alias->second;
}

void KnownValues::find(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) const {
  names_.find(texts, numbers);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (numbers[i] == StringIndex::kAbsent) numbers[i] = find(texts[i]);
  }
}

LabelMarkers::LabelMarkers(const Given& given) {
  if (given) given_.emplace(*given);
  if (!given) words_.assign(kMarkerWords.begin(), kMarkerWords.end());
}

LabelMarkers::LabelMarkers(const Given& given, std::span<const std::string> values,
                           const KnownValues* trained)
    : LabelMarkers(given) {
  if (trained != nullptr) {
    for (std::size_t at = 0; at < trained->size(); ++at) std::erase(words_, fold_name((*trained)[at]));
    return;
  }
  std::size_t classes = 0;
  bool are_codes = true;
  for (const std::string& value : values) {
    if (is_usual_marker(value)) continue;
    ++classes;
    are_numbers_ &= parse_number(value, DecimalMark::point).has_value();
    are_codes &= value.size() <= 4 && std::ranges::all_of(value, [](char c) { return c >= 'A' && c <= 'Z'; });
  }
  // None goes with Mild and Severe, - with +, and NA with EU. A single other class needs a second.
  std::erase_if(words_, [&](const std::string& word) {
    return (!are_numbers_ && (word == "none" || word == "-" || (word == "na" && are_codes && classes > 2))) ||
           (classes == 1 && !means_missing(word));
  });
}

bool LabelMarkers::has(std::string_view cell) const {
  constexpr std::size_t kLongestWord = 10;
  if (cell.empty() || given_) return cell.empty() || given_->has(cell);
  return cell.size() <= kLongestWord && (cell[0] < '0' || cell[0] > '9') &&
         std::ranges::count(words_, fold_name(cell)) > 0;
}

std::size_t LabelMarkers::numbers(const RowBlock& block, std::size_t column, DecimalMark mark,
                                  std::span<double> values) const {
  const std::size_t count = block.numbers(column, mark, values);
  if (count == block.size() && !given_) return count;
  const std::span<const std::string_view> cells = block.texts(column);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::optional<double> value = has(cells[i]) ? std::nan("")
                                        : i < count   ? values[i]
                                                      : parse_number(cells[i], mark);
    if (!value) return i;
    values[i] = *value;
  }
  return cells.size();
}

void LabelMarkers::warn_of_doubts(std::span<const std::string> values, const Table& table, std::size_t column,
                                  const std::string& section) const {
  for (const std::string& value : given_ ? values.first(0) : values) {
    if (value.empty()) continue;
    if (has(value) && !(are_numbers_ && means_missing(value))) {
      spdlog::warn("{}: {} in {} is taken to mean no label; if it is a class, set {}.unlabelled to []",
                   table.file(), quote(value), table.describe(column), section);
    } else if (!has(value) && (is_usual_marker(value) || (value == "-1" && values.size() > 2))) {
      spdlog::warn("{}: {} is taken as a class in {}; if it means no label, list it in {}.unlabelled",
                   table.file(), quote(value), table.describe(column), section);
    }
  }
}

}  // namespace gnntrain
