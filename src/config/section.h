// Declares the keys of a config struct. Reading, printing, the JSON Schema and the manual page all
// come from the struct's `void describe(config::Section&)`; the defaults are its member initialisers.
//
//   section.help("How mini-batches are drawn.").origin(origin);
//   section.field("fanout", fanout).at_least(1).none_is("all").help("Most neighbours kept per node.");
#pragma once

#include <deque>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "config/binding.h"
#include "config/needs.h"
#include "config/node.h"
#include "config/origin.h"

namespace gnntrain::config {

struct Bound {
  double value = 0;
  bool inclusive = true;
};

// All that was declared of one key.
struct Key {
  std::string name;
  Binding member;
  std::string help;
  std::string default_text;
  std::string none_word;
  std::string spelling;
  std::vector<std::string> choices;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  bool relative_to_working_directory = false;
  std::vector<Need> needs;
};

// Says more about a key. On a list, bounds and `none_is` apply to the elements.
class KeyBuilder {
 public:
  explicit KeyBuilder(Key& key) : key_(&key) {}

  KeyBuilder help(std::string_view text);
  KeyBuilder at_least(double bound);
  KeyBuilder above(double bound);
  KeyBuilder at_most(double bound);
  KeyBuilder below(double bound);

  // The word for an empty optional. `null` is still accepted.
  KeyBuilder none_is(std::string_view word);

  // For the manual, where the member's initial value stands for a default worked out later.
  KeyBuilder default_text(std::string_view text);

  // A path is otherwise relative to the file that set it.
  KeyBuilder relative_to_working_directory();
  // Without each of these, the key has no effect. Its section must have an origin, and must not be optional.
  KeyBuilder needs(Need need);

 private:
  Key* key_;
};

class Section {
 public:
  // Collects the declarations of a struct.
  explicit Section(const Binding& binding) { binding.describe(*this); }

  Section& help(std::string_view text);

  // Reading fills `member` with the places where this section's keys were set.
  Section& origin(Origin& member);

  // Lets a scalar stand for the section: it is the value of `key`.
  Section& shorthand(std::string_view key);

  // A bool, std::uint64_t, std::int64_t, double, std::string, path or NameOrIndex, inside any
  // optionals and vectors. A lone scalar is read as a list of one.
  template <class Member>
  KeyBuilder field(std::string_view name, Member& member) {
    return add(name, bind_member(member));
  }

  // A struct with its own `describe`, or an optional one.
  template <class Member>
  KeyBuilder section(std::string_view name, Member& member) {
    return add(name, bind_member(member));
  }

  // One of a few words. The member may be an optional or a vector of the values.
  template <class Member>
  KeyBuilder choice(std::string_view name, Member& member,
                    const std::vector<std::pair<std::string_view, LeafOf<Member>>>& choices) {
    using Value = LeafOf<Member>;
    std::vector<std::string> words;
    std::vector<Value> values;
    for (const auto& [word, value] : choices) {
      words.emplace_back(word);
      values.push_back(value);
    }
    const auto parse = [words, values](std::string_view text) -> std::optional<Value> {
      for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == text) return values[i];
      }
      return std::nullopt;
    };
    const auto print = [words, values](const Value& value) {
      std::size_t i = 0;
      while (i < values.size() && values[i] != value) ++i;
      require(i < values.size(), "a config member holds a value that is none of its choices");
      return words[i];
    };
    return add(name, bind_spelled<Value>(member, parse, print), {}, std::move(words));
  }

  // A scalar with its own spelling, which completes the sentence "the key must be ...".
  // `parse` is std::optional<T>(std::string_view) and `print` is std::string(const T&), its inverse.
  // The member is a T, or an optional or a vector of T.
  template <class Member, class Parse, class Print>
  KeyBuilder custom(std::string_view name, Member& member, std::string_view spelling, Parse parse,
                    Print print) {
    using Value = typename std::invoke_result_t<Parse, std::string_view>::value_type;
    return add(name, bind_spelled<Value>(member, parse, print), spelling);
  }

  // A map whose keys the user chooses, in the user's order. The member is a vector of
  // std::pair<std::string, T>, or an optional one; T is a struct or anything that `field` takes.
  template <class Member>
  KeyBuilder entries(std::string_view name, Member& member) {
    const LeafBinder<LeafOf<Member>> bind_entry = [](LeafOf<Member>& entry) {
      Binding binding = bind_member(entry.second);
      binding.entry_name = &entry.first;
      return binding;
    };
    return add(name, bind_around(member, bind_entry, Kind::entries));
  }

  // What was declared.
  const std::deque<Key>& keys() const { return keys_; }
  const Key* find(std::string_view name) const;
  const std::string& help_text() const { return help_; }
  const std::string& shorthand_key() const { return shorthand_; }
  Origin* origin_member() const { return origin_; }

 private:
  template <class Value, class Member, class Parse, class Print>
  static Binding bind_spelled(Member& member, const Parse& parse, const Print& print) {
    return bind_around<Value>(member, [parse, print](Value& value) {
      const auto assign = [&value, parse](std::string_view text) {
        std::optional<Value> parsed = parse(text);
        if (parsed) value = std::move(*parsed);
        return parsed.has_value();
      };
      return Binding{
          .kind = Kind::spelled, .parse = assign, .print = [&value, print] { return print(value); }};
    });
  }

  KeyBuilder add(std::string_view name, Binding member, std::string_view spelling = {},
                 std::vector<std::string> choices = {});

  std::deque<Key> keys_;  // A deque, so that a KeyBuilder outlives later declarations.
  std::string help_;
  std::string shorthand_;
  Origin* origin_ = nullptr;
};

}  // namespace gnntrain::config
