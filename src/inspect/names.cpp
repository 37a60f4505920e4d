#include "inspect/names.h"

#include <algorithm>
#include <set>

namespace gnntrain {
namespace {

// A word and its plural give the same, which need not be a word itself.
std::string singular(std::string word) {
  if (word == "people") return "person";
  if (word == "children") return "child";
  if (word.size() > 2 && word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us"))
    word.pop_back();
  if (word.size() > 3 && word.ends_with('e')) word.pop_back();
  if (word.size() > 3 && word.ends_with('y')) word.back() = 'i';
  return word;
}

Words singulars(Words words) {
  for (std::string& word : words) word = singular(word);
  return words;
}

bool is_numeral(const std::string& word) { return word[0] >= '0' && word[0] <= '9'; }

bool is_id_word(const std::string& word) {
  return is_among(word, {"id", "uid", "uuid", "guid", "key", "pk", "fk", "sk"});
}

// visitorid and custkey are two words each.
void split_run_on(Words& words) {
  const auto last = std::ranges::find_if_not(words.rbegin(), words.rend(), is_numeral);
  if (last == words.rend() ||
      is_among(*last, {"valid", "invalid", "hybrid", "liquid", "fluid", "solid", "rapid", "android", "unpaid",
                       "prepaid", "humid", "lipid", "covid", "turkey", "hockey", "jockey", "monkey"}))
    return;
  for (const std::string ending : {"id", "key"}) {
    if (!last->ends_with(ending) || last->size() < ending.size() + 3) continue;
    last->resize(last->size() - ending.size());
    words.insert(last.base(), ending);
    return;
  }
}

// Takes the word for an id out, if it is the first or the last.
IdWord take_id_word(Words& words) {
  const auto last = std::ranges::find_if_not(words.rbegin(), words.rend(), is_numeral);
  if (last == words.rend()) return IdWord::none;
  if (is_id_word(*last) || is_id_word(words[0])) {
    std::erase_if(words, is_id_word);
    return IdWord::strong;
  }
  if (!is_among(*last, {"code", "no", "nr", "num", "number", "index", "idx", "ref"})) return IdWord::none;
  words.erase(last.base() - 1);
  return IdWord::weak;
}

EndWord end_word(const std::string& word) {
  if (is_among(word, {"source", "src", "from", "start", "origin", "head", "sender", "citing", "follower",
                      "buyer", "parent"}))
    return EndWord::source;
  return is_among(word, {"target", "dst", "dest", "destination", "to", "end", "tail", "receiver", "recipient",
                         "cited", "followee", "followed", "seller", "child"})
             ? EndWord::target
             : EndWord::none;
}

ColumnName read_column_name(std::string_view name, std::size_t prefix) {
  // RecBole's headings end in their type.
  const std::string_view type = name.substr(std::min(name.rfind(':'), name.size()));
  if (is_among(type, {":token", ":token_seq", ":float", ":float_seq"})) name.remove_suffix(type.size());
  Words words = words_of(name, true);
  words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(prefix));
  split_run_on(words);
  ColumnName read = {.id = take_id_word(words)};
  read.stem = singulars(words);
  read.is_plural = !words.empty() && words.back().ends_with('s') && !words.back().ends_with("ss") &&
                   !words.back().ends_with("us");
  for (const std::string& word : words) {
    if (read.end == EndWord::none) read.end = end_word(word);
    if (!is_numeral(word) && word.size() > 1 && end_word(word) == EndWord::none &&
        !is_among(word, {"home", "away", "node", "vertex"}))
      read.core.push_back(singular(word));
  }
  read.is_of_own_kind =
      has_word(name, {"parent", "manager", "mgr", "supervisor", "boss", "reports", "reportsto", "mentor",
                      "referrer", "referred", "reply", "mother", "father", "spouse"});
  if (read.id == IdWord::strong) return read;
  read.is_time =
      has_word(name, {"time", "timestamp", "ts", "date", "datetime", "created", "updated", "unixtime"}) ||
      (words.size() == 1 && is_among(words[0], {"year", "day", "step"}));
  read.is_measure =
      has_word(name, {"quantity", "qty",      "amount",  "price",   "cost",  "count",  "total", "sum",
                      "age",      "size",     "weight",  "rating",  "stars", "score",  "rank",  "position",
                      "points",   "duration", "length",  "year",    "month", "day",    "hour",  "minute",
                      "days",     "hours",    "minutes", "seconds", "value", "percent"});
  return read;
}

}  // namespace

Words words_of(std::string_view name, bool with_numbers) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_lower = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  const auto is_digit = [&](char c) { return with_numbers && c >= '0' && c <= '9'; };
  Words words;
  char before = ' ';
  for (const char c : name) {
    const bool is_letter = is_upper(c) || is_lower(c);
    const bool goes_on = is_letter ? is_upper(before) || (is_lower(before) && is_lower(c)) : is_digit(before);
    before = c;
    if (!is_letter && !is_digit(c)) continue;
    if (!goes_on) words.emplace_back();
    words.back() += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return words;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const Words own = words_of(name);
  return std::ranges::find_first_of(own, words) != own.end();
}

Words table_stem(std::string_view name) {
  Words words = words_of(name, true);
  std::erase_if(words, [](const std::string& word) {
    return is_among(word, {"dim", "fact", "fct", "tbl", "table", "raw", "stg", "data", "dataset", "export"});
  });
  return singulars(words);
}

std::vector<ColumnName> read_column_names(std::span<const std::string> names) {
  const auto prefix_of = [](const std::string& name) {
    const Words words = words_of(name, true);
    return words.size() > 1 && words[0].size() <= 2 && !is_numeral(words[1]) && !is_id_word(words[0])
               ? words[0]
               : "";
  };
  const bool has_prefix = names.size() > 1 && std::ranges::all_of(names, [&](const std::string& name) {
                            return !prefix_of(name).empty() && prefix_of(name) == prefix_of(names[0]);
                          });
  std::vector<ColumnName> read;
  std::set<EndWord> ends;
  for (const std::string& name : names) {
    ColumnName& own = read.emplace_back(read_column_name(name, has_prefix ? 1 : 0));
    if (own.is_time || own.is_measure) own.end = EndWord::none;
    ends.insert(own.end);
  }
  if (ends.contains(EndWord::source) && ends.contains(EndWord::target)) return read;
  for (ColumnName& own : read) own.end = EndWord::none;
  return read;
}

}  // namespace gnntrain
