// The tree is built from yaml-cpp's events, because its own nodes hide repeated keys and allow cycles.
#include "config/parse.h"

#include <fmt/core.h>
#include <yaml-cpp/binary.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <sstream>
#include <utility>

namespace gnntrain::config {
namespace {

constexpr std::size_t kMostValues = 1'000'000;

// A finished node, and its extent with every alias written out.
struct Built {
  NodePtr node;
  std::size_t values = 1;
  std::size_t depth = 0;
};

// A list or map whose end has not come yet.
struct Open {
  Node node;
  YAML::anchor_t anchor = YAML::NullAnchor;
  std::size_t values_before = 0;
  std::size_t depth = 1;
  NodePtr key;  // Waits for its value.
  std::map<std::string, Location> seen;
  std::vector<NodePtr> merged;
};

// yaml-cpp takes the end of the text for a closing quote, if a line break comes before it.
bool lacks_closing_quote(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('\'')) return false;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[0] == '"' ? text[i] == '\\' : text.substr(i).starts_with("''")) {
      ++i;
    } else if (text[i] == text[0]) {
      return false;
    }
  }
  return true;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const Document> document, std::size_t start)
      : document_(std::move(document)), start_(start) {}

  NodePtr root() const { return root_ ? root_ : share({.location = {document_}}); }

  Location locate(const YAML::Mark& mark) const {
    if (mark.is_null()) return {document_};
    return {document_, std::min(start_ + static_cast<std::size_t>(mark.pos), document_->text.size())};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root_) fail(locate(mark), "there is more text after the end of the config", "remove it");
  }
  void OnDocumentEnd() override {}

  // For a blank value the mark is that of the next token, which may be a key.
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view rest = text_from(mark);
    const bool spelled = is_null_word(rest.substr(0, rest.find_first_of(" \t\n,]}")));
    add_leaf({.shape = spelled ? Shape::null : Shape::blank, .location = locate(mark)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool is_binary = tag == "tag:yaml.org,2002:binary";
    if (!is_binary && tag != "tag:yaml.org,2002:str") refuse_tag(mark, tag);
    if (lacks_closing_quote(text_from(mark))) fail(locate(mark), "this quote is never closed", "close it");
    const std::string text = is_binary ? decode_binary(mark, value) : value;
    add_leaf({.shape = Shape::scalar, .location = locate(mark), .text = text, .quoted = tag != "?"}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      fail(locate(mark), "this alias is inside the value that it refers to", "write the value out");
    }
    count(locate(mark), found->second.values, found->second.depth);
    attach(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Shape::list, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Shape::map, mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  [[noreturn]] static void fail(const Location& location, const std::string& cause, std::string fix) {
    throw ConfigError(location.place(), cause, std::move(fix));
  }

  std::string_view text_from(const YAML::Mark& mark) const {
    const std::string_view text = document_->text;
    return text.substr(std::min(locate(mark).offset, text.size()));
  }

  // yaml-cpp gives "?" to what is plain and untagged, and "!" to what is quoted.
  void refuse_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag.empty() || tag == "?" || tag == "!") return;
    fail(locate(mark), fmt::format("the YAML tag {} has no meaning in a config", tag),
         "remove the tag, or put the value in quotes if it starts with !");
  }

  // yaml-cpp's decoder is safe only on ASCII, and does not say that the text was cut short or wrongly padded.
  std::string decode_binary(const YAML::Mark& mark, std::string value) const {
    std::erase_if(value, [](unsigned char c) { return std::isspace(c) != 0; });
    const bool is_ascii = std::ranges::all_of(value, [](unsigned char c) { return c < 0x80; });
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(is_ascii ? value : "");
    if (YAML::EncodeBase64(bytes.data(), bytes.size()) != value) {
      fail(locate(mark), "what follows !!binary is not base64",
           "remove the tag, and write the text in quotes");
    }
    return {bytes.begin(), bytes.end()};
  }

  void count(const Location& location, std::size_t values, std::size_t depth) {
    values_ += values;
    if (values_ > kMostValues) {
      fail(location, fmt::format("the config has more than {} values, counting aliases in full", kMostValues),
           "use fewer aliases inside aliases");
    }
    if (open_.size() + depth > kDeepestNesting) {
      fail(location, fmt::format("the config is nested more than {} levels deep", kDeepestNesting),
           "check the brackets and the indentation");
    }
  }

  void add_leaf(Node node, YAML::anchor_t anchor) {
    count(node.location, 1, 0);
    attach({share(std::move(node))}, anchor);
  }

  void open(Shape shape, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    refuse_tag(mark, tag);
    count(locate(mark), 1, 1);
    open_.push_back(
        {.node = {.shape = shape, .location = locate(mark)}, .anchor = anchor, .values_before = values_ - 1});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (const NodePtr& map : done.merged) {
      for (const Member& member : map->members) {
        if (done.seen.emplace(member.name, member.location).second) done.node.members.push_back(member);
      }
    }
    attach({share(std::move(done.node)), values_ - done.values_before, done.depth}, done.anchor);
  }

  void attach(const Built& built, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = built;
    if (open_.empty()) {
      root_ = built.node;
      return;
    }
    Open& parent = open_.back();
    parent.depth = std::max(parent.depth, built.depth + 1);
    if (parent.node.shape == Shape::list) {
      parent.node.items.push_back(built.node);
    } else if (!parent.key) {
      check_key(parent, *built.node);
      parent.key = built.node;
    } else {
      add_member(parent, *std::exchange(parent.key, nullptr), built.node);
    }
  }

  static void check_key(Open& map, const Node& key) {
    if (key.shape != Shape::scalar) {
      fail(key.location, "a key must be a name", "put the name in quotes, or check the indentation");
    }
    const auto [first, is_new] = map.seen.emplace(key.text, key.location);
    if (is_new) return;
    const std::size_t line = first->second.place().line;
    fail(key.location, fmt::format("the key {} is repeated", key.text),
         line > 0 ? fmt::format("keep either this one or the one on line {}", line) : "keep one of them");
  }

  static void add_member(Open& map, const Node& key, NodePtr value) {
    if (key.text == "<<" && !key.quoted) {
      map.merged = value->shape == Shape::list ? value->items : std::vector{value};
      for (const NodePtr& merged : map.merged) {
        if (merged->shape != Shape::map) fail(key.location, "<< can only merge maps", "write <<: *anchor");
      }
      return;
    }
    if (value->shape == Shape::map || value->shape == Shape::blank) {
      Node placed = *value;
      placed.location = key.location;
      value = share(std::move(placed));
    }
    map.node.members.push_back({key.text, key.location, std::move(value)});
  }

  std::shared_ptr<const Document> document_;
  std::size_t start_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  std::size_t values_ = 0;
  NodePtr root_;
};

// yaml-cpp may notice such a tab only further along the line.
bool is_indented_by_tab(const Location& location) {
  if (location.offset == std::string::npos) return false;
  const std::string_view text = location.document->text;
  const std::string_view line = text.substr(text.substr(0, location.offset).rfind('\n') + 1);
  return line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos;
}

std::string syntax_advice(const Location& location) {
  if (is_indented_by_tab(location)) return "indent with spaces, not tabs";
  const std::string& text = location.document->text;
  if (text.starts_with("```")) return "remove the lines of ``` around the config";
  if (text.find(":\xC2\xA0") != std::string::npos)
    return "replace the no-break space after a colon with a plain one";
  if (location.place().excerpt.find("${") != std::string::npos) {
    return "inside [...] and {...}, put a variable in quotes: \"${NAME}\"";
  }
  return "check the indentation and the brackets, and put text that has punctuation in quotes";
}

}  // namespace

NodePtr parse(const std::shared_ptr<const Document>& document, std::size_t start) {
  std::istringstream stream(document->text.substr(start));
  TreeBuilder builder(document, start);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const Location location = builder.locate(error.mark);
    throw ConfigError(location.place(), "this is not valid YAML: " + error.msg, syntax_advice(location));
  }
  return builder.root();
}

}  // namespace gnntrain::config
