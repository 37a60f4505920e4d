#include "doctor/trial.h"

#include <algorithm>

namespace gnntrain {
namespace {

constexpr std::size_t kGuardBytes = 128;
constexpr std::byte kGuard{0xFF};  // As floats these are NaN, so reading them shows too.

}  // namespace

DevicePtr<std::byte> Trial::upload_bytes(std::span<const std::byte> bytes) {
  DeviceArray<std::byte>& block = memory_.emplace_back(backend);
  block.reset_exactly(bytes.size() + kGuardBytes);
  block.write(0, bytes);
  block.write(bytes.size(), std::vector(kGuardBytes, kGuard));
  return block.data();
}

Operand Trial::random(std::size_t rows, std::size_t cols, float scale) {
  std::vector<float> values = numbers.floats(rows * cols);
  for (float& value : values) value *= scale;
  return {{upload(values), rows, cols}, std::move(values)};
}

bool Trial::guards_are_intact() const {
  return std::all_of(memory_.begin(), memory_.end(), [&](const DeviceArray<std::byte>& block) {
    return download(block.data() + (block.size() - kGuardBytes), kGuardBytes) ==
           std::vector(kGuardBytes, kGuard);
  });
}

}  // namespace gnntrain
