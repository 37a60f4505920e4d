// Views of memory on a device. Host code can do arithmetic on them but cannot read through them.
#pragma once

#include <cstddef>
#include <type_traits>

namespace gnntrain {

template <class T>
class DevicePtr {
 public:
  constexpr DevicePtr() = default;
  constexpr explicit DevicePtr(T* address) : address_(address) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  constexpr DevicePtr(DevicePtr<U> other) : address_(other.address()) {}

  constexpr explicit operator bool() const { return address_ != nullptr; }
  constexpr DevicePtr operator+(std::size_t count) const { return DevicePtr(address_ + count); }

  template <class U>
  DevicePtr<U> as() const {
    return DevicePtr<U>(reinterpret_cast<U*>(address_));
  }

  // For the back end that owns the memory.
  constexpr T* address() const { return address_; }

 private:
  T* address_ = nullptr;
};

// Row after row, without padding.
template <class T>
struct BasicMatrix {
  DevicePtr<T> data;
  std::size_t rows = 0;
  std::size_t cols = 0;

  constexpr std::size_t size() const { return rows * cols; }
  constexpr DevicePtr<T> row(std::size_t index) const { return data + index * cols; }
  constexpr BasicMatrix slice(std::size_t first, std::size_t count) const {
    return {row(first), count, cols};
  }
  template <class U, class = std::enable_if_t<std::is_same_v<U, const T>>>
  constexpr operator BasicMatrix<U>() const {
    return {data, rows, cols};
  }
};

using DeviceMatrix = BasicMatrix<float>;
using ConstMatrix = BasicMatrix<const float>;

// The same, for an operand that may be float32 or bfloat16.
template <class T>
struct BasicMixed {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;

  constexpr BasicMixed() = default;
  constexpr BasicMixed(DevicePtr<Byte> start, std::size_t height, std::size_t width, bool has_bf16)
      : data(start), rows(height), cols(width), is_bf16(has_bf16) {}
  BasicMixed(DevicePtr<T> start, std::size_t height, std::size_t width)
      : BasicMixed(start.template as<Byte>(), height, width, false) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  BasicMixed(BasicMatrix<U> floats) : BasicMixed(floats.data, floats.rows, floats.cols) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  constexpr BasicMixed(BasicMixed<U> other) : BasicMixed(other.data, other.rows, other.cols, other.is_bf16) {}

  constexpr std::size_t size() const { return rows * cols; }
  constexpr std::size_t row_bytes() const { return cols * (is_bf16 ? 2 : 4); }
  constexpr DevicePtr<Byte> row(std::size_t index) const { return data + index * row_bytes(); }
  constexpr BasicMixed slice(std::size_t first, std::size_t count) const {
    return {row(first), count, cols, is_bf16};
  }
  // Unless `is_bf16`.
  BasicMatrix<T> floats() const { return {data.template as<T>(), rows, cols}; }

  DevicePtr<Byte> data;
  std::size_t rows = 0;
  std::size_t cols = 0;
  bool is_bf16 = false;
};

using MixedMatrix = BasicMixed<float>;
using ConstMixed = BasicMixed<const float>;

}  // namespace gnntrain
