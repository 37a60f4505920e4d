#include "io/safetensors.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "base/error.h"
#include "base/half.h"
#include "base/memory.h"
#include "io/file.h"

namespace gnntrain {
namespace {

static_assert(std::endian::native == std::endian::little);

using Json = nlohmann::json;

struct ElementType {
  std::string_view name;
  std::size_t size = 0;
};

// In the order of Tensor::values, and then the two that are only read.
constexpr std::array<ElementType, 5> kTypes = {{{"F32", 4}, {"F64", 8}, {"I64", 8}, {"F16", 2}, {"BF16", 2}}};
constexpr std::size_t kIntegerType = 2;
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr std::size_t kLongestHeader = 100'000'000;  // The format's own limit.
constexpr const char* kMetadata = "__metadata__";

// Empty if the product overflows.
std::optional<std::size_t> byte_count(std::span<const std::size_t> shape, std::size_t type) {
  std::size_t bytes = kTypes[type].size;
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(bytes, length, &bytes)) return std::nullopt;
  }
  return bytes;
}

std::string_view tensor_bytes(const Tensor& tensor) {
  return std::visit([](const auto& values) { return bytes_of(std::span(values)); }, tensor.values);
}

class TensorReader {
 public:
  explicit TensorReader(const std::filesystem::path& path) : file_(std::make_shared<const InputFile>(path)) {}

  Tensors read(StreamedTensors* floats) {
    Tensors tensors;
    for (const Slot& slot : read_slots()) {
      if (floats != nullptr && slot.type == 0) {
        (*floats)[slot.name] = stream_tensor(slot);
      } else {
        tensors[slot.name] = read_tensor(slot);
      }
    }
    return tensors;
  }

  IntegerLists map_lists() {
    const MappedFile mapped(*file_);
    IntegerLists lists;
    for (const Slot& slot : read_slots()) {
      const std::size_t start = data_offset_ + slot.begin;
      if (slot.type != kIntegerType || slot.shape.size() != 1 || start % sizeof(std::int64_t) != 0)
        fail(fmt::format("tensor '{}' is no aligned list of I64", slot.name));
      lists[slot.name] = mapped.view<std::int64_t>(start, slot.shape[0]);
    }
    return lists;
  }

 private:
  struct Slot {
    std::string name;
    std::size_t type = 0;
    std::vector<std::size_t> shape;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw DataError({file_->path().string()}, "this is not a valid safetensors file: " + cause,
                    "copy the file again, or train again");
  }

  static bool all_are(const Json& values, Json::value_t type) {
    return std::all_of(values.begin(), values.end(), [&](const Json& value) { return value.type() == type; });
  }

  std::vector<Slot> read_slots() {
    const Json header = read_header();
    std::vector<Slot> slots;
    for (const auto& [name, entry] : header.items()) {
      if (name != kMetadata) {
        slots.push_back(parse_slot(name, entry));
      } else if (!entry.is_null() && !(entry.is_object() && all_are(entry, Json::value_t::string))) {
        fail("its metadata are not all strings");
      }
    }
    check_coverage(slots);
    return slots;
  }

  Json read_header() {
    if (file_->size() < kLengthBytes) fail("it is too short to have a header");
    std::uint64_t length = 0;
    file_->read(0, std::as_writable_bytes(std::span(&length, 1)));
    if (length > std::min(file_->size() - kLengthBytes, kLongestHeader)) {
      fail(fmt::format("its header claims {} bytes, in a file of {}", length, file_->size()));
    }
    std::string text(length, '\0');
    file_->read(kLengthBytes, std::as_writable_bytes(std::span(text)));
    data_offset_ = kLengthBytes + length;
    Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!header.is_object()) fail("its header is not a JSON object");
    return header;
  }

  std::vector<std::size_t> counts(const std::string& name, const Json& entry, const char* key) const {
    const auto found = entry.find(key);
    if (found == entry.end() || !found->is_array() || !all_are(*found, Json::value_t::number_unsigned)) {
      fail(fmt::format("tensor '{}' has no valid {}", name, key));
    }
    return found->get<std::vector<std::size_t>>();
  }

  std::size_t parse_type(const std::string& name, const Json& entry) const {
    const auto found = entry.find("dtype");
    if (found == entry.end() || !found->is_string())
      fail(fmt::format("tensor '{}' has no valid dtype", name));
    const auto& dtype = found->get_ref<const std::string&>();
    for (std::size_t type = 0; type < kTypes.size(); ++type) {
      if (kTypes[type].name == dtype) return type;
    }
    throw DataError({file_->path().string()}, fmt::format("tensor '{}' has the type {}", name, dtype),
                    "save it as F32, F64, F16, BF16 or I64");
  }

  Slot parse_slot(const std::string& name, const Json& entry) const {
    Slot slot{name, parse_type(name, entry), counts(name, entry, "shape")};
    const std::vector<std::size_t> offsets = counts(name, entry, "data_offsets");
    if (offsets.size() != 2 || offsets[0] > offsets[1] ||
        byte_count(slot.shape, slot.type) != offsets[1] - offsets[0]) {
      fail(fmt::format("the offsets of tensor '{}' do not fit its shape", name));
    }
    slot.begin = offsets[0];
    slot.end = offsets[1];
    return slot;
  }

  void check_coverage(std::vector<Slot>& slots) const {
    std::sort(slots.begin(), slots.end(), [](const Slot& left, const Slot& right) {
      return std::tie(left.begin, left.end) < std::tie(right.begin, right.end);
    });
    std::size_t covered = 0;
    for (const Slot& slot : slots) {
      if (slot.begin != covered)
        fail(fmt::format("tensor '{}' overlaps another or follows a gap", slot.name));
      covered = slot.end;
    }
    const std::size_t held = file_->size() - data_offset_;
    if (covered != held)
      fail(fmt::format("its tensors take {} bytes, but {} follow the header", covered, held));
  }

  template <class Narrow>
  Tensor read_widened(const Slot& slot) const {
    std::vector<Narrow> narrow((slot.end - slot.begin) / sizeof(Narrow));
    file_->read(data_offset_ + slot.begin, std::as_writable_bytes(std::span(narrow)));
    std::vector<float> values(narrow.size());
    std::ranges::transform(narrow, values.begin(), [](Narrow value) { return to_float(value); });
    return {slot.shape, std::move(values)};
  }

  Tensor read_tensor(const Slot& slot) const {
    if (kTypes[slot.type].name == "F16") return read_widened<Half>(slot);
    if (kTypes[slot.type].name == "BF16") return read_widened<Bf16>(slot);
    Tensor tensor{slot.shape};
    if (slot.type == 1) tensor.values.emplace<1>();
    if (slot.type == kIntegerType) tensor.values.emplace<kIntegerType>();
    std::visit(
        [&](auto& values) {
          values.resize((slot.end - slot.begin) / kTypes[slot.type].size);
          file_->read(data_offset_ + slot.begin, std::as_writable_bytes(std::span(values)));
        },
        tensor.values);
    return tensor;
  }

  StreamedTensor stream_tensor(const Slot& slot) const {
    return {slot.shape,
            [file = file_, start = data_offset_ + slot.begin](std::size_t first, std::span<float> out) {
              file->read(start + first * sizeof(float), std::as_writable_bytes(out));
            }};
  }

  std::shared_ptr<const InputFile> file_;
  std::size_t data_offset_ = 0;
};

// The tensors' bytes follow it, in the order in which they were listed.
class TensorHeader {
 public:
  explicit TensorHeader(const std::map<std::string, std::string>& metadata = {}) {
    if (!metadata.empty()) json_[kMetadata] = metadata;
  }

  void list(const std::string& name, std::size_t type, const std::vector<std::size_t>& shape) {
    const std::size_t end = offset_ + byte_count(shape, type).value();
    json_[name] = {{"dtype", kTypes[type].name}, {"shape", shape}, {"data_offsets", {offset_, end}}};
    offset_ = end;
  }

  void write_to(AtomicFile& file) const {
    std::string text = json_.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
    text.resize(round_up(text.size(), kLengthBytes), ' ');
    const std::uint64_t length = text.size();
    file.write(bytes_of(std::span(&length, 1)));
    file.write(text);
  }

 private:
  Json json_ = Json::object();
  std::size_t offset_ = 0;
};

}  // namespace

std::size_t StreamedTensor::size() const { return byte_count(shape, 0).value() / sizeof(float); }

void StreamedTensor::for_each_piece(FunctionRef<void(std::size_t, std::span<const float>)> visit) const {
  constexpr std::size_t kPiece = kPieceBytes / sizeof(float);
  std::vector<float> piece;
  for (std::size_t first = 0; first < size(); first += kPiece) {
    piece.resize(std::min(kPiece, size() - first));
    read(first, piece);
    visit(first, piece);
  }
}

Tensors read_safetensors(const std::filesystem::path& path, StreamedTensors* floats) {
  return TensorReader(path).read(floats);
}

IntegerLists map_integer_lists(const std::filesystem::path& path) { return TensorReader(path).map_lists(); }

void write_integer_lists(const std::filesystem::path& path, const IntegerLists& lists) {
  TensorHeader header;
  for (const auto& [name, list] : lists) header.list(name, kIntegerType, {list.size()});
  AtomicFile file(path);
  header.write_to(file);
  for (const auto& [name, list] : lists) file.write(bytes_of<std::int64_t>(list));
  file.commit();
}

void write_safetensors(const std::filesystem::path& path, const Tensors& tensors,
                       const std::map<std::string, std::string>& metadata, const StreamedTensors& floats) {
  TensorHeader header(metadata);
  std::vector<std::string_view> pieces;
  // Wide elements go first, so that every tensor is aligned for readers that map the file.
  for (const std::size_t size : {sizeof(double), sizeof(float)}) {
    for (const auto& [name, tensor] : tensors) {
      const std::size_t type = tensor.values.index();
      if (kTypes[type].size != size) continue;
      const std::string_view bytes = pieces.emplace_back(tensor_bytes(tensor));
      require(name != kMetadata && byte_count(tensor.shape, type) == bytes.size(),
              "a tensor has a reserved name or does not fit its shape");
      header.list(name, type, tensor.shape);
    }
  }
  for (const auto& [name, tensor] : floats) header.list(name, 0, tensor.shape);

  AtomicFile file(path);
  header.write_to(file);
  for (const std::string_view piece : pieces) file.write(piece);
  for (const auto& [name, tensor] : floats)
    tensor.for_each_piece([&](std::size_t, std::span<const float> piece) { file.write(bytes_of(piece)); });
  file.commit();
}

}  // namespace gnntrain
