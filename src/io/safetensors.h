// The safetensors format: the length of a JSON header, the header, then the tensors' bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/array.h"
#include "base/function_ref.h"

namespace gnntrain {

// The values are in C order, and as many as the product of the shape.
struct Tensor {
  std::vector<std::size_t> shape;
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::int64_t>> values;

  bool operator==(const Tensor&) const = default;
};

using Tensors = std::map<std::string, Tensor>;

// A float32 tensor that is handled a piece at a time, and so needs no copy of the whole.
struct StreamedTensor {
  static constexpr std::size_t kPieceBytes = std::size_t{4} << 20;

  std::vector<std::size_t> shape;
  // Fills `out` with the values from `first` on, in C order.
  std::function<void(std::size_t first, std::span<float> out)> read;

  std::size_t size() const;
  // In order. All but the last have kPieceBytes.
  void for_each_piece(FunctionRef<void(std::size_t first, std::span<const float>)> visit) const;
};

using StreamedTensors = std::map<std::string, StreamedTensor>;

// Reads F32, F64 and I64, and widens F16 and BF16. Any other type, or a header that does not account for each
// byte of the file exactly once, is a DataError. With `floats`, the F32 ones go there and keep the file open.
Tensors read_safetensors(const std::filesystem::path& path, StreamedTensors* floats = nullptr);

// Lists of int64 that may be larger than memory, in a file that has nothing else.
using IntegerLists = std::map<std::string, SharedArray<std::int64_t>>;
// They are mapped. Throws as `read_safetensors`, and for any other tensor.
IntegerLists map_integer_lists(const std::filesystem::path& path);
void write_integer_lists(const std::filesystem::path& path, const IntegerLists& lists);

// Writes atomically. Equal arguments give equal bytes.
void write_safetensors(const std::filesystem::path& path, const Tensors& tensors,
                       const std::map<std::string, std::string>& metadata = {},
                       const StreamedTensors& floats = {});

}  // namespace gnntrain
