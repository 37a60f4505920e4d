#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <memory>
#include <span>
#include <utility>

#include "base/parallel.h"
#include "compute/backend.h"

namespace gnntrain {

// An array within a BatchBuffer. It stays valid when the buffer grows or travels.
template <class T>
struct Slice {
  std::size_t offset = 0;  // In bytes.
  std::size_t count = 0;
  bool is_drawn = false;  // By the device, so the host has no copy.

  Slice first(std::size_t length) const { return {offset, length, is_drawn}; }
};

// All the arrays of one batch, side by side, so that one copy takes them to the device.
class BatchBuffer {
 public:
  explicit BatchBuffer(Backend& backend) : staging_(backend.make_staging()) {}
  BatchBuffer(BatchBuffer&&) = default;
  BatchBuffer& operator=(BatchBuffer&&) = default;
  ~BatchBuffer() {
    if (arrival_.valid()) arrival_.wait();
  }

  // Keeps the memory.
  void clear() {
    await();
    reclaim();
    bytes_ = 0;
  }

  // For an empty buffer. Pinned memory is slow to grow in steps.
  void expect(std::size_t bytes) {
    if (bytes > 0) host_ = staging_->reserve(bytes, 0);
  }

  // The values are not set. Spans from `host` are no longer valid.
  template <class T>
  Slice<T> add(std::size_t count) {
    const Slice<T> slice = {bytes_, count};
    bytes_ += round_up(count * sizeof(T), kCacheLine);
    host_ = staging_->reserve(bytes_, slice.offset);
    return slice;
  }

  template <class T>
  Slice<T> add_copy(const T* values, std::size_t count) {
    const Slice<T> slice = add<T>(count);
    T* copy = host(slice).data();
    parallel_ranges(count, kCopyBytes / sizeof(T), [&](std::size_t begin, std::size_t end) {
      std::copy(values + begin, values + end, copy + begin);
    });
    return slice;
  }

  template <class T>
  std::span<T> host(Slice<T> slice) const {
    return {reinterpret_cast<T*>(host_ + slice.offset), slice.count};
  }

  // For the slices that the device draws. See Staging.
  DevicePtr<std::byte> room_to_draw(std::size_t bytes) { return drawn_ = staging_->room_to_draw(bytes); }
  void draw(std::span<const DrawHop> hops, std::span<std::byte> head) { staging_->draw(hops, head); }

  // Other ranks are still filling some arrays. Nothing may be added from now on.
  void complete_with(std::future<void> arrival) { arrival_ = std::move(arrival); }
  void await() {
    if (arrival_.valid()) arrival_.get();
  }

  // These two are for the thread that drives the back end. Another may `clear` only after `reclaim`.
  void send() {
    await();
    device_ = staging_->send(bytes_);
    sent_ = true;
  }
  // Once the last op that reads the batch has been issued.
  void reclaim() {
    if (std::exchange(sent_, false)) staging_->reclaim();
  }

  // In place of `send`, for a batch that will never be filled again: it lies at `place` from now on, and its
  // memory on the host goes to `next`, which is new.
  void move_to(DevicePtr<std::byte> place, BatchBuffer& next) {
    await();
    staging_->send_to(bytes_, place);
    device_ = place;
    host_ = nullptr;
    std::swap(staging_, next.staging_);
    next.sent_ = true;
  }

  // After `send`.
  template <class T>
  DevicePtr<const T> device(Slice<T> slice) const {
    const DevicePtr<const std::byte> start = slice.is_drawn ? drawn_ : device_;
    return (start + slice.offset).template as<const T>();
  }

  std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::size_t kCopyBytes = std::size_t{1} << 20;  // For one thread.

  std::unique_ptr<Staging> staging_;
  std::byte* host_ = nullptr;
  DevicePtr<const std::byte> device_;
  DevicePtr<std::byte> drawn_;
  std::size_t bytes_ = 0;
  bool sent_ = false;
  std::future<void> arrival_;
};

}  // namespace gnntrain
