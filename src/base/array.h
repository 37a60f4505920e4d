// Large arrays of plain values. They move and never copy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "base/memory.h"

namespace gnntrain {

// Owns aligned memory. Unlike a vector it does not touch elements when its size changes, so a
// buffer that is refilled for every batch costs nothing once it has reached its high-water mark.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  Array() = default;
  // All elements are zero.
  explicit Array(std::size_t size) : data_(allocate(size)), size_(size), capacity_(size) {}
  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    Array(std::move(other)).swap(*this);
    return *this;
  }
  ~Array() { release(data_, capacity_ * sizeof(T)); }

  static Array copy_of(std::span<const T> values) {
    Array array(values.size());
    std::copy(values.begin(), values.end(), array.data_);
    return array;
  }

  // Keeps the elements that there are; new ones hold anything.
  void resize(std::size_t size) {
    if (size > capacity_) {
      Array larger(std::max(size + size / 8, capacity_ + capacity_ / 2));
      std::copy_n(data_, size_, larger.data_);
      swap(larger);
    }
    size_ = size;
  }

  // Keeps nothing: all elements hold anything.
  void reset(std::size_t size) {
    if (size > capacity_) *this = Array();
    resize(size);
  }

  void push_back(T value) {
    resize(size_ + 1);
    data_[size_ - 1] = value;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

 private:
  static T* allocate(std::size_t size) {
    return static_cast<T*>(allocate_zeroed(size > SIZE_MAX / sizeof(T) ? SIZE_MAX : size * sizeof(T)));
  }

  void swap(Array& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

// Read-only values, with a share in whatever holds them: an Array or a mapped file.
template <class T>
class SharedArray : public std::span<const T> {
 public:
  SharedArray() = default;
  SharedArray(std::span<const T> values, std::shared_ptr<const void> owner)
      : std::span<const T>(values), owner_(std::move(owner)) {}
  SharedArray(Array<T>&& array) : SharedArray(std::make_shared<const Array<T>>(std::move(array))) {}

 private:
  explicit SharedArray(const std::shared_ptr<const Array<T>>& array)
      : SharedArray({array->data(), array->size()}, array) {}

  std::shared_ptr<const void> owner_;
};

}  // namespace gnntrain
