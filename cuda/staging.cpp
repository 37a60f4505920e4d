#include "staging.h"

#include <algorithm>
#include <array>

#include "blocks.h"
#include "check.h"
#include "kernels/kernels.h"

namespace gnntrain::cuda {
namespace {

// For batches that the device draws. Ops may still be reading one room while the other is drawn into.
struct Drawing {
  Queue queue{Stream::Priority::urgent};
  std::array<Scratch, 2> rooms = {Scratch(queue.stream), Scratch(queue.stream)};
  std::byte* room = nullptr;
  PinnedRoom head;
};

class PinnedStaging final : public Staging {
 public:
  explicit PinnedStaging(Transfers& transfers) : transfers_(transfers) {}
  ~PinnedStaging() override {
    if (!host_ && !device_ && !drawing_) return;
    transfers_.copies.drain_quietly();
    transfers_.compute.drain_quietly();
  }
  PinnedStaging(const PinnedStaging&) = delete;
  PinnedStaging& operator=(const PinnedStaging&) = delete;

  std::byte* reserve(std::size_t bytes, std::size_t keep) override {
    constexpr std::size_t kLeastBytes = std::size_t{1} << 16;
    if (bytes <= host_bytes_) return host_.get();
    choose_device();
    const std::size_t capacity = std::max({with_headroom(bytes), host_bytes_ + host_bytes_ / 2, kLeastBytes});
    PinnedBlock larger = allocate_pinned(capacity);
    std::copy_n(host_.get(), keep, larger.get());
    host_ = std::move(larger);
    host_bytes_ = capacity;
    return host_.get();
  }

  DevicePtr<const std::byte> send(std::size_t bytes) override {
    if (bytes > device_bytes_) {
      consumed_.wait();
      device_.reset();
      device_bytes_ = 0;
      device_ = allocate_device(with_headroom(bytes));
      device_bytes_ = with_headroom(bytes);
    }
    transfers_.copies.hold_until(consumed_);
    ++sent_;
    send_to(bytes, DevicePtr(device_.get()));
    return DevicePtr(device_.get());
  }

  void send_to(std::size_t bytes, DevicePtr<std::byte> place) override {
    transfers_.timeline.begin();
    transfers_.copies.copy(place.address(), host_.get(), bytes);
    transfers_.timeline.end();
    transfers_.copies.record(copied_);
    transfers_.compute.hold_until(copied_);
    transfers_.bytes += bytes;
  }

  void reclaim() override {
    transfers_.compute.record(consumed_);
    copied_.wait();
  }

  // The last batch was copied only once the one before it was consumed, so that one's room is free.
  DevicePtr<std::byte> room_to_draw(std::size_t bytes) override {
    choose_device();
    if (!drawing_) drawing_ = std::make_unique<Drawing>();
    drawing_->room = drawing_->rooms[sent_ % 2].take<std::byte>(bytes);
    return DevicePtr(drawing_->room);
  }

  void draw(std::span<const DrawHop> hops, std::span<std::byte> head) override {
    Drawing& drawing = *drawing_;
    std::byte* pinned = drawing.head.take(head.size());
    Stream& stream = drawing.queue.stream;
    std::ranges::copy(head, pinned);
    stream.copy(drawing.room, pinned, head.size());
    for (const DrawHop& hop : hops) run(hop, drawing.queue);
    stream.copy(pinned, drawing.room, head.size());
    stream.drain();
    std::copy_n(pinned, head.size(), head.begin());
  }

 private:
  // A producer's thread starts on device 0, where it would make a context of its own.
  void choose_device() const { check(cudaSetDevice(transfers_.device), "cudaSetDevice"); }

  Transfers& transfers_;
  PinnedBlock host_;
  DeviceBlock device_;
  std::size_t host_bytes_ = 0;
  std::size_t device_bytes_ = 0;
  Event copied_;
  Event consumed_;
  std::uint64_t sent_ = 0;
  std::unique_ptr<Drawing> drawing_;
};

}  // namespace

std::unique_ptr<Staging> make_staging(Transfers& transfers) {
  return std::make_unique<PinnedStaging>(transfers);
}

}  // namespace gnntrain::cuda
