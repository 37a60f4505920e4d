#include "staging.h"

#include <algorithm>

#include "blocks.h"
#include "check.h"

namespace gnntrain::cuda {
namespace {

class PinnedStaging final : public Staging {
 public:
  explicit PinnedStaging(Transfers& transfers) : transfers_(transfers) {}
  ~PinnedStaging() override {
    if (!host_ && !device_) return;
    transfers_.copies.drain_quietly();
    transfers_.compute.drain_quietly();
  }
  PinnedStaging(const PinnedStaging&) = delete;
  PinnedStaging& operator=(const PinnedStaging&) = delete;

  std::byte* reserve(std::size_t bytes, std::size_t keep) override {
    constexpr std::size_t kLeastBytes = std::size_t{1} << 16;
    if (bytes <= host_bytes_) return host_.get();
    // A producer's thread starts on device 0, where it would make a context of its own.
    check(cudaSetDevice(transfers_.device), "cudaSetDevice");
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

 private:
  Transfers& transfers_;
  PinnedBlock host_;
  DeviceBlock device_;
  std::size_t host_bytes_ = 0;
  std::size_t device_bytes_ = 0;
  Event copied_;
  Event consumed_;
};

}  // namespace

std::unique_ptr<Staging> make_staging(Transfers& transfers) {
  return std::make_unique<PinnedStaging>(transfers);
}

}  // namespace gnntrain::cuda
