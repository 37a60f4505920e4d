#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/compression.h"
#include "table/formats/formats.h"
#include "table/formats/record_table.h"

namespace gnntrain {
namespace {

// Takes Expat's events, and keeps those of one kind of element: "node" or "edge".
class GraphmlReader {
 public:
  GraphmlReader(const std::filesystem::path& file, std::string element)
      : element_(std::move(element)), table_(std::make_unique<RecordTable>(file.string())) {
    if (!parser_) throw std::bad_alloc();
    ends_ = element_ == "node" ? TextRow{"id"} : TextRow{"source", "target"};
    for (const std::string& end : ends_) table_->add_column(end);
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handle<&GraphmlReader::start, const char*, const char**>,
                          handle<&GraphmlReader::end, const char*>);
    XML_SetCharacterDataHandler(parser_.get(), handle<&GraphmlReader::add_text, const char*, int>);
  }

  std::unique_ptr<Table> read(std::string_view text) {
    constexpr std::size_t kStep = std::size_t{1} << 20;
    for (bool is_last = false; !is_last; text.remove_prefix(std::min(kStep, text.size()))) {
      is_last = text.size() <= kStep;
      if (XML_Parse(parser_.get(), text.data(), static_cast<int>(std::min(kStep, text.size())),
                    is_last ? 1 : 0) == XML_STATUS_OK)
        continue;
      if (fault_) std::rethrow_exception(fault_);
      refuse(fmt::format("this is not valid XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get()))),
             "export the graph again");
    }
    return std::move(table_);
  }

 private:
  struct Attribute {
    std::size_t column = 0;
    CellKind kind = CellKind::text;
    std::string usual;
  };

  // No exception may pass through Expat.
  template <auto Handler, class... Arguments>
  static void handle(void* self, Arguments... arguments) {
    auto& reader = *static_cast<GraphmlReader*>(self);
    try {
      if (!reader.fault_) (reader.*Handler)(arguments...);
    } catch (...) {
      reader.fault_ = std::current_exception();
      XML_StopParser(reader.parser_.get(), XML_FALSE);
    }
  }

  static std::string_view value_of(const char** pairs, std::string_view name) {
    while (*pairs != nullptr && name != *pairs) pairs += 2;
    return *pairs == nullptr ? "" : pairs[1];
  }

  [[noreturn]] void refuse(const std::string& cause, const char* fix) const {
    throw DataError({table_->file(), XML_GetCurrentLineNumber(parser_.get())}, cause, fix);
  }

  void start(const char* name, const char** pairs) {
    const std::string parent = open_.empty() ? "" : open_.back();
    const std::string& tag = open_.emplace_back(name);
    if (tag == "data" || tag == "default") text_.clear();
    if (tag == "key") add_attribute(pairs);
    if (tag == "data" && parent == element_) attribute_ = attributes_.find(value_of(pairs, "key"));
    if (tag == "hyperedge")
      refuse("this graph has hyperedges", "make each a node, with an edge to each of its ends");
    if (tag == "graph" && std::exchange(has_graph_, true))
      refuse("this file has several graphs, or one within a node", "export one graph, without groups");
    if (tag == "graph") table_->set_undirected(value_of(pairs, "edgedefault") == "undirected");
    if (tag != element_ || parent != "graph") return;
    table_->start_row(XML_GetCurrentLineNumber(parser_.get()));
    for (std::size_t column = 0; column < ends_.size(); ++column)
      table_->add_cell(column, value_of(pairs, ends_[column]));
  }

  // One without a name holds an editor's drawing.
  void add_attribute(const char** pairs) {
    const std::string_view owner = value_of(pairs, "for");
    std::string name(value_of(pairs, "attr.name"));
    attribute_ = attributes_.end();
    if (name.empty() || (owner != element_ && owner != "all" && !owner.empty())) return;
    if (std::ranges::count(ends_, fold_name(name)) > 0) name.insert(0, "data_");
    const std::string_view type = value_of(pairs, "attr.type");
    const Attribute attribute = {table_->column_named(name),
                                 type == "float" || type == "double" ? CellKind::number : CellKind::text};
    attribute_ = attributes_.emplace(value_of(pairs, "id"), attribute).first;
  }

  void add_text(const char* text, int size) {
    if (open_.back() == "data" || open_.back() == "default")
      text_.append(text, static_cast<std::size_t>(size));
  }

  void end(const char* /*name*/) {
    const std::string tag = std::move(open_.back());
    open_.pop_back();
    if (tag == element_ && !open_.empty() && open_.back() == "graph") {
      for (const auto& [id, attribute] : attributes_) {
        if (!attribute.usual.empty() && !table_->has_cell(attribute.column))
          table_->add_cell(attribute.column, attribute.usual, attribute.kind);
      }
    }
    if (attribute_ == attributes_.end() || (tag != "default" && tag != "data" && tag != "key")) return;
    Attribute& attribute = std::exchange(attribute_, attributes_.end())->second;
    if (tag == "default") attribute.usual = trim(text_);
    if (tag == "data" && table_->row_count() > 0)
      table_->add_cell(attribute.column, trim(text_), attribute.kind);
  }

  std::string element_;
  TextRow ends_;
  std::unique_ptr<RecordTable> table_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::map<std::string, Attribute, std::less<>> attributes_;       // By their ids.
  decltype(attributes_)::iterator attribute_ = attributes_.end();  // The one that the open element is about.
  TextRow open_;
  std::string text_;
  bool has_graph_ = false;
  std::exception_ptr fault_;
};

}  // namespace

std::unique_ptr<Table> open_graphml_table(const std::filesystem::path& file, const std::string& name,
                                          const std::string& section) {
  if (name != "nodes" && name != "edges") {
    throw DataError({file.string()}, fmt::format("a GraphML file has no table {}", quote(name)),
                    fmt::format("set {}.table to nodes or edges", section));
  }
  const SharedArray<char> bytes = read_unpacked(file);
  return GraphmlReader(file, name.substr(0, name.size() - 1)).read({bytes.data(), bytes.size()});
}

std::vector<StoredTable> list_graphml_tables() {
  return {{"nodes", "id"}, {"edges", std::nullopt, {{"source", "nodes"}, {"target", "nodes"}}}};
}

}  // namespace gnntrain
