// A trial runs one op on made-up operands of a given
// shape and hands in each result beside what a plain loop in double precision makes of the same operands.
#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "compute/device_array.h"
#include "doctor/numbers.h"

namespace gnntrain {

struct OpShape {
  std::size_t rows = 0;
  std::size_t in = 0;
  std::size_t out = 0;
};

struct Comparison {
  const char* what;
  std::vector<double> actual;
  std::vector<double> expected;
};

// A matrix on the device, and its first values on the host.
struct Operand {
  DeviceMatrix device;
  std::vector<float> host;

  double at(std::size_t row, std::size_t col) const { return host[row * device.cols + col]; }
};

// The same, with values that bfloat16 holds exactly, in either type.
struct RoundedOperand {
  MixedMatrix device;
  std::vector<float> host;
};

class Trial {
 public:
  Trial(Backend& device, OpShape size) : backend(device), shape(size), numbers(size.rows + size.in) {}

  // The copy is followed by guard bytes.
  template <class T>
  DevicePtr<T> upload(const std::vector<T>& values) {
    return upload_bytes(std::as_bytes(std::span(values))).template as<T>();
  }

  template <class T>
  std::vector<T> download(DevicePtr<T> from, std::size_t count) const {
    std::vector<T> values(count);
    backend.download(from.template as<const std::byte>(), std::as_writable_bytes(std::span(values)));
    return values;
  }

  Operand random(std::size_t rows, std::size_t cols, float scale = 1);
  RoundedOperand rounded(std::size_t rows, std::size_t cols, bool as_bf16, float scale = 1);

  template <class T>
  void expect(const char* what, DevicePtr<T> result, std::vector<double> expected) {
    const std::vector<T> actual = download(result, expected.size());
    comparisons.push_back({what, {actual.begin(), actual.end()}, std::move(expected)});
  }

  // A result in bfloat16 must be the expected one rounded: within half a unit in its last place, beside the
  // usual tolerance.
  void expect(const char* what, MixedMatrix result, std::vector<double> expected);

  bool guards_are_intact() const;

  Backend& backend;
  OpShape shape;
  Numbers numbers;
  std::vector<Comparison> comparisons;

 private:
  DevicePtr<std::byte> upload_bytes(std::span<const std::byte> bytes);

  std::deque<DeviceArray<std::byte>> memory_;
};

}  // namespace gnntrain
