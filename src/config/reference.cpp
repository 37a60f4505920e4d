// The manual page gnntrain(5), in the markup of scdoc(5).
#include <fmt/core.h>

#include "config/config.h"
#include "config/print.h"
#include "config/scalars.h"
#include "config/walk.h"

namespace gnntrain::config {
namespace {

constexpr std::string_view kOpening = R"(gnntrain(5)

# NAME

gnntrain - the config file that describes a training run

# SYNTAX

A config is a YAML map, in UTF-8; JSON is accepted too. It is checked in full before any data is read. An
unknown or repeated key, a wrong type or a value out of range ends the run with exit status 2. Keys that are
left out take their defaults, and *gnntrain* _CONFIG_ *--print-config* shows the result.

This page names keys with dots. In a file they are nested, so *train.lr* is:

```
train:
  lr: 1e-3
```

The type of a key decides how its value is read: *1e-3* is a number, and a column named *no* is a name.
Quotes make text, so *"0"* is the column of that name and *0* is the first column. One value may stand for a
list of one. *null* unsets an optional key, empties a list, removes an entry from a map of names, and returns
a section to its defaults. Anchors, aliases and merge keys (*<<*) work within a file. A path or name whose
bytes are not UTF-8 is written, and read, as *!!binary* and its base64.

# OVERRIDES

An argument _KEY_=_VALUE_ replaces all that the file gave for that key. The value is written as in YAML,
except that text needs quotes only if it starts with a bracket or a quote. Put a part of a key in quotes if it
has a dot of its own. No key may be given twice.

```
gnntrain run.yaml train.lr=0.01 'sampler.fanout=[10, 5]'
gnntrain run.yaml 'data.nodes.features."size.kb"=number'
```

# INHERITANCE

*extends:* _PATH_, at the top level, starts from another config, which may extend a third. Maps merge deeply;
lists and all other values are replaced.

# VARIABLES

In any value, *${*_NAME_*}* is replaced by that environment variable, and it is an error if the variable is
not set. *${*_NAME_*:-*_default_*}* gives _default_ if it is unset or empty. A variable supplies one value or
a part of one, never a list or a map. Inside brackets it must be in quotes, and may still be a number. Write
*$${* for a literal *${*.

# PATHS

A relative path starts from the folder of the file that sets it, even if another file extends that one. On the
command line, and in a config read from standard input (*-*), it starts from the working directory. *~/* is the
home folder.

# KEYS

_NAME_ stands for a name of your choice.
)";

constexpr std::string_view kClosing = R"(
# SEE ALSO

*gnntrain*(1). *gnntrain schema* prints these keys as a JSON Schema, for editors.
)";

// `text` as part of one line, with nothing in it taken for markup.
std::string literal(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool opens_markup =
        escaped.empty() && std::string_view("#-.|[];`").find(c) != std::string_view::npos;
    if (opens_markup || c == '\\' || c == '*' || c == '_' || c == '+') escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string describe_type(const Binding& member, const Key& key) {
  switch (member.kind) {
    case Kind::optional:
      return describe_type(member.add(), key) + ", or " + (key.none_word.empty() ? "null" : key.none_word);
    case Kind::list:
      return "a list, each entry " + describe_type(member.add(), key);
    case Kind::entries:
      return "a map from each NAME to " + describe_type(member.add(), key);
    case Kind::section: {
      const std::string short_key = Section(member).shorthand_key();
      return short_key.empty() ? "the keys below" : "the keys below, or just the value of " + short_key;
    }
    default:
      return describe_scalar(member.kind, key);
  }
}

std::string describe_key(const std::string& name, const Key& key) {
  const std::string default_text = key.default_text.empty() ? inline_yaml(key.member, key) : key.default_text;
  const Binding leaf = add_leaf(key.member);
  std::string help = key.help.empty() && leaf.kind == Kind::section ? Section(leaf).help_text() : key.help;
  if (key.relative_to_working_directory) help += " A relative path starts from the working directory.";

  if (!key.needs.empty()) help += fmt::format(" It applies to {} only.", phrase_of(key.needs.back()));

  const bool is_section = key.member.kind == Kind::section;
  if (is_section && name == key.name) return fmt::format("\n## {}\n\n{}\n", name, literal(help));

  std::string text = fmt::format("\n*{}*\n", literal(name));
  if (!help.empty()) text += fmt::format("\t{}++\n", literal(help));
  text += fmt::format("\tTakes {}.", literal(describe_type(key.member, key)));
  if (!is_section || !key.default_text.empty()) text += fmt::format(" Default: {}.", literal(default_text));
  return text + '\n';
}

}  // namespace

std::string erased::reference_page(const Binding& scratch) {
  // Top-level values come first, or they would seem to belong to the section above them.
  std::string values;
  std::string sections;
  for_each_key(scratch, [&](const std::string& name, const Key& key) {
    const std::string text = describe_key(name, key);
    (name == key.name && add_leaf(key.member).kind != Kind::section ? values : sections) += text;
  });
  return fmt::format("{}{}{}{}", kOpening, values, sections, kClosing);
}

}  // namespace gnntrain::config
