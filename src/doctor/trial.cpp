#include "doctor/trial.h"

#include <algorithm>
#include <cmath>

#include "base/half.h"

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

RoundedOperand Trial::rounded(std::size_t rows, std::size_t cols, bool as_bf16, float scale) {
  std::vector<float> values = numbers.floats(rows * cols);
  std::vector<Bf16> narrow;
  for (float& value : values) value = to_float(narrow.emplace_back(to_bf16(value * scale)));
  return {{as_bf16 ? upload(narrow).as<std::byte>() : upload(values).as<std::byte>(), rows, cols, as_bf16},
          std::move(values)};
}

void Trial::expect(const char* what, MixedMatrix result, std::vector<double> expected) {
  if (!result.is_bf16) return expect(what, result.floats().data, std::move(expected));
  std::vector<double> actual;
  for (const Bf16 value : download(result.data.as<Bf16>(), expected.size()))
    actual.push_back(to_float(value));
  for (std::size_t at = 0; at < actual.size(); ++at) {
    if (actual[at] == 0 || !std::isfinite(actual[at])) continue;
    const double half_unit = std::ldexp(1, std::ilogb(actual[at]) - 8);
    expected[at] += std::clamp(actual[at] - expected[at], -half_unit, half_unit);
  }
  comparisons.push_back({what, std::move(actual), std::move(expected)});
}

bool Trial::guards_are_intact() const {
  return std::all_of(memory_.begin(), memory_.end(), [&](const DeviceArray<std::byte>& block) {
    return download(block.data() + (block.size() - kGuardBytes), kGuardBytes) ==
           std::vector(kGuardBytes, kGuard);
  });
}

}  // namespace gnntrain
