#pragma once

#include <functional>

#include "compute/cpu/cpu_backend.h"

namespace gnntrain::testing {

// The CPU's back end, with hooks in which a test can count, wait or throw.
class WatchedBackend final : public Backend {
 public:
  std::function<void()> on_new_batch = [] {};  // Once for each batch, while it is sampled.
  std::function<void()> on_staging_reclaim = [] {};
  std::function<void()> on_staging_reserve = [] {};  // While it is sampled and while it is gathered.
  std::function<void()> on_allocate = [] {};
  std::function<void()> on_loss = [] {};
  bool skips_optimizer = false;

  std::string name() const override { return cpu_->name(); }
  std::optional<GpuInfo> gpu() const override { return cpu_->gpu(); }
  DevicePtr<std::byte> allocate(std::size_t bytes) override {
    on_allocate();
    return cpu_->allocate(bytes);
  }
  void release(DevicePtr<std::byte> block, std::size_t bytes) noexcept override {
    cpu_->release(block, bytes);
  }
  std::unique_ptr<Staging> make_staging() override { return std::make_unique<WatchedStaging>(*this); }
  void upload(std::span<const std::byte> from, DevicePtr<std::byte> to) override { cpu_->upload(from, to); }
  void download(DevicePtr<const std::byte> from, std::span<std::byte> to) override {
    cpu_->download(from, to);
  }
  std::span<const std::byte> look_at(DevicePtr<const std::byte> from, std::size_t bytes) override {
    return cpu_->look_at(from, bytes);
  }
  void zero(DevicePtr<std::byte> block, std::size_t bytes) override { cpu_->zero(block, bytes); }
  void wait() override {}
  bool peek(DevicePtr<const std::byte> from, std::span<std::byte> to) override {
    return cpu_->peek(from, to);
  }
  void begin_step() override {}
  void end_step() override {}
  std::optional<GpuUsage> usage() override { return cpu_->usage(); }
  GpuSpans spans() override { return {}; }
  std::unique_ptr<OpClock> make_op_clock() override { return cpu_->make_op_clock(); }

  bool has_bf16() const override { return cpu_->has_bf16(); }
  void run(const Elementwise& op) override { cpu_->run(op); }
  void run(const EpilogueBackward& op) override { cpu_->run(op); }
  void run(const Linear& op) override { cpu_->run(op); }
  void run(const LinearBackward& op) override { cpu_->run(op); }
  void run(const Aggregate& op) override { cpu_->run(op); }
  void run(const AggregateAndJoin& op) override { cpu_->run(op); }
  void run(const GatherRows& op) override { cpu_->run(op); }
  void run(const ReduceRows& op) override { cpu_->run(op); }
  void run(const DrawAndReduce& op) override { cpu_->run(op); }
  void run(const ListEdges& op) override { cpu_->run(op); }
  void run(const DrawHop& op) override { cpu_->run(op); }
  void run(const DropEntries& op) override { cpu_->run(op); }
  void run(const Reorder& op) override { cpu_->run(op); }
  void run(const EdgeSoftmax& op) override { cpu_->run(op); }
  void run(const EdgeSoftmaxBackward& op) override { cpu_->run(op); }
  void run(const SumEntries& op) override { cpu_->run(op); }
  void run(const HeadAggregate& op) override { cpu_->run(op); }
  void run(const EdgeDots& op) override { cpu_->run(op); }
  void run(const PairScores& op) override { cpu_->run(op); }
  void run(const PairScoresBackward& op) override { cpu_->run(op); }
  void run(const SumMessages& op) override { cpu_->run(op); }
  void run(const ScoreMessages& op) override { cpu_->run(op); }
  void run(const SumMessageGradients& op) override { cpu_->run(op); }
  void run(const MessageWeightGradient& op) override { cpu_->run(op); }
  void run(const ApplyNorm& op) override { cpu_->run(op); }
  void run(const ApplyNormBackward& op) override { cpu_->run(op); }
  void run(const AggregateMax& op) override { cpu_->run(op); }
  void run(const AggregateMaxBackward& op) override { cpu_->run(op); }
  void run(const ScaleRows& op) override { cpu_->run(op); }
  void run(const Dot& op) override { cpu_->run(op); }
  void run(const JoinColumns& op) override { cpu_->run(op); }
  void run(const CopyBlock& op) override { cpu_->run(op); }
  void run(const ClipGradients& op) override { cpu_->run(op); }
  void run(const OptimizerStep& op) override {
    if (!skips_optimizer) cpu_->run(op);
  }
  void run(const SoftmaxLoss& op) override {
    on_loss();
    cpu_->run(op);
  }
  void run(const PointwiseLoss& op) override {
    on_loss();
    cpu_->run(op);
  }

 private:
  class WatchedStaging final : public Staging {
   public:
    explicit WatchedStaging(WatchedBackend& owner) : owner_(&owner), host_(owner.cpu_->make_staging()) {}

    std::byte* reserve(std::size_t bytes, std::size_t keep) override {
      if (keep == 0) owner_->on_new_batch();
      owner_->on_staging_reserve();
      return host_->reserve(bytes, keep);
    }
    DevicePtr<const std::byte> send(std::size_t bytes) override { return host_->send(bytes); }
    void send_to(std::size_t bytes, DevicePtr<std::byte> place) override { host_->send_to(bytes, place); }
    void reclaim() override { owner_->on_staging_reclaim(); }
    DevicePtr<std::byte> room_to_draw(std::size_t bytes) override { return host_->room_to_draw(bytes); }
    void draw(std::span<const DrawHop> hops, std::span<std::byte> head) override { host_->draw(hops, head); }

   private:
    WatchedBackend* owner_;
    std::unique_ptr<Staging> host_;
  };

  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
};

}  // namespace gnntrain::testing
