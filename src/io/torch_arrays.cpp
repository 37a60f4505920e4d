#include "io/torch_arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>

#include "base/error.h"
#include "io/archive_reader.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

constexpr const char* kSaveArrays = "download it again, or save a dictionary of NumPy arrays with torch.save";

[[noreturn]] void refuse_pickle(const std::string& file, const std::string& cause) {
  throw DataError({file}, cause, kSaveArrays);
}

// Values refer to each other by their numbers, so neither a cycle nor any depth of them does harm.
struct PickleValue {
  enum Kind { other, number, text, tuple, dictionary, name, call };
  static constexpr std::size_t kNoState = SIZE_MAX;

  Kind kind = other;
  std::int64_t whole = 0;
  std::string_view chars;  // Of a text; of a name, or of a call's, without the module.
  // A dictionary's keys and values take turns. A call has its arguments' tuple.
  std::vector<std::size_t> items;
  std::size_t state = kNoState;  // That a call's result was given.
};

class Unpickler {
 public:
  Unpickler(std::string_view bytes, const std::string& file) : rest_(bytes), file_(file) {}

  // The value of the next pickle.
  std::size_t load() {
    constexpr std::size_t kMostOpcodes = 100'000;
    for (std::size_t done = 0; done < kMostOpcodes; ++done) {
      const char opcode = take(1)[0];
      if (opcode == '.') return pop();
      follow(opcode);
    }
    refuse_pickle(file_, "this pickle holds far more than some arrays");
  }

  const PickleValue& operator[](std::size_t value) const { return values_[value]; }
  const PickleValue& as(PickleValue::Kind kind, std::size_t value, std::size_t least_items = 0) const {
    check(value < values_.size() && values_[value].kind == kind &&
          values_[value].items.size() >= least_items);
    return values_[value];
  }
  const PickleValue& call_of(std::string_view name, std::size_t value) const {
    check(as(PickleValue::call, value).chars == name);
    return values_[value];
  }
  std::string_view first_argument(const PickleValue& call) const {
    return as(PickleValue::text, as(PickleValue::tuple, call.items[0], 1).items[0]).chars;
  }

  void check(bool holds) const {
    if (!holds) refuse_pickle(file_, "this pickle is damaged, or is no dictionary of arrays");
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) refuse_pickle(file_, "this pickle is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint32_t take_number(std::size_t bytes) {
    std::uint32_t number = 0;
    for (std::size_t at = 0; at < bytes; ++at)
      number |= std::uint32_t{static_cast<unsigned char>(take(1)[0])} << 8 * at;
    return number;
  }

  std::string_view take_line() {
    const std::string_view line = take(rest_.find('\n'));
    take(1);
    return line;
  }

  void push(PickleValue value) {
    stack_.push_back(values_.size());
    values_.push_back(std::move(value));
  }

  std::vector<std::size_t> pop(std::size_t count) {
    check(count <= stack_.size() - (marks_.empty() ? 0 : marks_.back()));
    std::vector<std::size_t> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  std::size_t pop() { return pop(1)[0]; }
  std::size_t top() {
    stack_.push_back(pop());
    return stack_.back();
  }

  std::vector<std::size_t> pop_to_mark() {
    check(!marks_.empty());
    std::vector<std::size_t> items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  void push_name() {
    constexpr std::array<std::string_view, 5> kAllowed = {"numpy.core.multiarray._reconstruct",
                                                          "numpy._core.multiarray._reconstruct",
                                                          "numpy.ndarray", "numpy.dtype", "_codecs.encode"};
    const std::string_view module = take_line();
    const std::string_view name = take_line();
    const std::string whole = fmt::format("{}.{}", module, name);
    if (std::ranges::count(kAllowed, whole) == 0)
      refuse_pickle(file_,
                    fmt::format("this pickle names {}, and gnntrain reads only NumPy arrays", quote(whole)));
    push({.kind = PickleValue::name, .chars = name});
  }

  void set_items(const std::vector<std::size_t>& items) {
    check(items.size() % 2 == 0 && values_[top()].kind == PickleValue::dictionary);
    std::ranges::copy(items, std::back_inserter(values_[top()].items));
  }

  void recall(std::uint32_t key) {
    check(memo_.contains(key));
    stack_.push_back(memo_[key]);
  }

  // Those of protocol 2, by the names that Python's pickletools has for them.
  void follow(char opcode) {
    switch (opcode) {
      case '\x80':  // PROTO
        take(1);
        return;
      case '(':  // MARK
        return marks_.push_back(stack_.size());
      case 'N':  // NONE
        return push({});
      case '\x8a':  // LONG1
        take(take_number(1));
        return push({});
      case '\x88':  // NEWTRUE
      case '\x89':  // NEWFALSE
        return push({PickleValue::number, opcode == '\x88' ? 1 : 0});
      case 'K':  // BININT1
      case 'M':  // BININT2
        return push({PickleValue::number, take_number(opcode == 'K' ? 1 : 2)});
      case 'J':  // BININT
        return push({PickleValue::number, static_cast<std::int32_t>(take_number(4))});
      case 'X':  // BINUNICODE
        return push({.kind = PickleValue::text, .chars = take(take_number(4))});
      case 't':  // TUPLE
        return push({.kind = PickleValue::tuple, .items = pop_to_mark()});
      case '\x85':  // TUPLE1 to TUPLE3
      case '\x86':
      case '\x87':
        return push({.kind = PickleValue::tuple, .items = pop(static_cast<unsigned char>(opcode) - 0x84U)});
      case '}':  // EMPTY_DICT
        return push({PickleValue::dictionary});
      case 's':  // SETITEM
      case 'u':  // SETITEMS
        return set_items(opcode == 's' ? pop(2) : pop_to_mark());
      case 'c':  // GLOBAL
        return push_name();
      case 'R': {  // REDUCE
        const std::vector<std::size_t> both = pop(2);
        return push({PickleValue::call, 0, as(PickleValue::name, both[0]).chars, {both[1]}});
      }
      case 'b': {  // BUILD
        const std::size_t state = pop();
        values_[top()].state = state;
        return;
      }
      case 'q':  // BINPUT
      case 'r':  // LONG_BINPUT
        memo_[take_number(opcode == 'q' ? 1 : 4)] = top();
        return;
      case 'h':  // BINGET
      case 'j':  // LONG_BINGET
        return recall(take_number(opcode == 'h' ? 1 : 4));
      default:
        refuse_pickle(file_, fmt::format("this is no pickle of NumPy arrays alone: it has the opcode {:#04x}",
                                         static_cast<unsigned char>(opcode)));
    }
  }

  std::string_view rest_;
  const std::string& file_;
  std::vector<PickleValue> values_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint32_t, std::size_t> memo_;
};

// An array's state is (1, shape, dtype, Fortran order?, bytes), and a dtype's is (3, byte order, ...).
TorchArrays::Stored stored_array(const Unpickler& pickle, std::size_t value) {
  constexpr std::size_t kMostAxes = 8;
  const auto& state = pickle.as(PickleValue::tuple, pickle.call_of("_reconstruct", value).state, 5).items;
  const PickleValue& type = pickle.call_of("dtype", state[2]);
  const std::string_view order =
      pickle.as(PickleValue::text, pickle.as(PickleValue::tuple, type.state, 2).items[1]).chars;
  const std::string_view name = pickle.first_argument(type);
  const std::vector<std::size_t>& shape = pickle.as(PickleValue::tuple, state[1]).items;
  pickle.check(order.size() == 1 && name.size() == 2 && shape.size() <= kMostAxes);
  TorchArrays::Stored stored = {.type = fmt::format("{}{}", order, name),
                                .fortran_order = pickle.as(PickleValue::number, state[3]).whole != 0,
                                .text = pickle.first_argument(pickle.call_of("encode", state[4]))};
  for (const std::size_t length : shape)
    stored.shape.push_back(static_cast<std::size_t>(pickle.as(PickleValue::number, length).whole));
  return stored;
}

void list_arrays(const Unpickler& pickle, std::size_t dictionary, const std::string& prefix,
                 std::map<std::string, TorchArrays::Stored>& arrays) {
  constexpr std::size_t kMostKeys = 64;
  constexpr std::size_t kLongestKey = 256;
  const std::vector<std::size_t>& items = pickle.as(PickleValue::dictionary, dictionary).items;
  pickle.check(items.size() <= 2 * kMostKeys);
  for (std::size_t at = 0; at < items.size(); at += 2) {
    const std::string_view key = pickle.as(PickleValue::text, items[at]).chars;
    pickle.check(key.size() <= kLongestKey);
    if (prefix.empty() && pickle[items[at + 1]].kind == PickleValue::dictionary)
      list_arrays(pickle, items[at + 1], fmt::format("{}/", key), arrays);
    else
      arrays[prefix + std::string(key)] = stored_array(pickle, items[at + 1]);
  }
}

// The folder in the zip has the name that the file had when it was saved.
Array<char> zipped_pickle(std::string_view zip, const std::string& file) {
  ArchiveReader reader(zip, ArchiveReader::Holds::members, file);
  while (reader.next()) {
    if (reader.name() != nullptr && std::string_view(reader.name()).ends_with("/data.pkl"))
      return reader.content(ExpansionLimit(file));
  }
  refuse_pickle(file, "this zip has no data.pkl");
}

}  // namespace

TorchArrays::TorchArrays(const std::filesystem::path& path) : name_(path.string()) {
  const MappedFile file(path);
  const bool is_zip = file.text().starts_with("PK");
  pickle_ = is_zip ? SharedArray<char>(zipped_pickle(file.text(), name_)) : file.view<char>(0, file.size());
  Unpickler pickle({pickle_.data(), pickle_.size()}, name_);
  // The legacy format starts with a magic number, a version, and facts about the writer's machine.
  for (int skipped = 0; !is_zip && skipped < 3; ++skipped) pickle.load();
  list_arrays(pickle, pickle.load(), "", arrays_);
}

NpyArray TorchArrays::array(const std::string& key) const {
  if (!has(key)) {
    refuse_pickle(name_, fmt::format("there is no array '{}', only [{}]", key,
                                     fmt::join(std::views::keys(arrays_), ", ")));
  }
  const auto& [type, shape, fortran_order, text] = arrays_.at(key);
  const std::string header = format_npy_header(type, shape, fortran_order);
  Array<char> content(header.size() + text.size());
  char* out = std::ranges::copy(header, content.begin()).out;
  // The text is UTF-8, in which the characters from 128 to 255 take two bytes.
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = static_cast<unsigned char>(text[at]);
    if (byte >= 0x80) {
      if ((byte & 0xFEU) != 0xC2 || ++at == text.size())
        refuse_pickle(name_, fmt::format("the bytes of the array '{}' are damaged", key));
      byte = byte << 6 | (static_cast<unsigned char>(text[at]) & 0x3FU);
    }
    *out++ = static_cast<char>(byte);
  }
  content.resize(static_cast<std::size_t>(out - content.begin()));
  return {fmt::format("{}[{}]", name_, key), std::move(content)};
}

}  // namespace gnntrain
