#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "compute/backend.h"

namespace gnntrain {

// Owns memory on a back end, which must outlive it.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(Backend& backend) : backend_(&backend) {}
  DeviceArray(DeviceArray&& other) noexcept
      : backend_(other.backend_),
        data_(std::exchange(other.data_, {})),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  DeviceArray& operator=(DeviceArray&& other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~DeviceArray() { release(); }

  // Keeps nothing. The memory grows to a high-water mark, with headroom for the next, larger batch.
  DevicePtr<T> reset(std::size_t size) { return reset(size, size + size / 8); }

  DevicePtr<T> reset_to_zeros(std::size_t size) {
    backend_->zero(reset(size).template as<std::byte>(), size * sizeof(T));
    return data_;
  }

  DevicePtr<T> reset_exactly(std::size_t size) { return reset(size, size); }

  // For a table that may be too large for a GPU. See Backend::allocate_anywhere.
  void reset_anywhere(std::size_t size) {
    release();
    data_ = backend_->allocate_anywhere(size * sizeof(T)).template as<T>();
    size_ = capacity_ = size;
  }

  void write(std::size_t first, std::span<const T> values) {
    backend_->upload(std::as_bytes(values), (data_ + first).template as<std::byte>());
  }

  DevicePtr<T> upload(std::span<const T> values) {
    reset_exactly(values.size());
    write(0, values);
    return data_;
  }

  // Waits for the device.
  std::vector<T> download() const {
    std::vector<T> values(size_);
    backend_->download(data_.template as<const std::byte>(), std::as_writable_bytes(std::span(values)));
    return values;
  }

  // As Backend::look_at.
  std::span<const T> look() const {
    const std::byte* bytes =
        backend_->look_at(data_.template as<const std::byte>(), size_ * sizeof(T)).data();
    return {reinterpret_cast<const T*>(bytes), size_};
  }

  // The values where they lie if that is the host's memory, and otherwise in `copy`. Waits for the device.
  std::span<const T> on_host(std::vector<T>& copy) const {
    if (backend_->gpu()) return copy = download();
    return {data_.address(), size_};
  }

  void release() noexcept {
    if (data_) backend_->release(data_.template as<std::byte>(), capacity_ * sizeof(T));
    data_ = {};
    size_ = capacity_ = 0;
  }

  DevicePtr<T> data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  DevicePtr<T> reset(std::size_t size, std::size_t capacity) {
    if (size > capacity_) {
      release();
      data_ = backend_->allocate(capacity * sizeof(T)).template as<T>();
      capacity_ = capacity;
    }
    size_ = size;
    return data_;
  }

  Backend* backend_;
  DevicePtr<T> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace gnntrain
