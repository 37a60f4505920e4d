#include "cuda_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "check.h"
#include "event_op_clock.h"
#include "kernels/kernels.h"
#include "linear.h"
#include "nccl_team.h"
#include "read_back.h"
#include "staging.h"

namespace gnntrain::cuda {
namespace {

using Clock = std::chrono::steady_clock;

class CudaBackend final : public Backend {
 public:
  // The device must be the current one.
  CudaBackend(int index, GpuInfo info, Precision precision)
      : info_(std::move(info)), blas_(queue_, precision, has_bf16()), transfers_(index, queue_.stream) {
    info_.cublas_version = Blas::version();
    run_nothing(queue_);
    queue_.stream.drain();
  }

  std::string name() const override {
    return transfers_.device == 0 ? "cuda" : fmt::format("cuda:{}", transfers_.device);
  }
  std::optional<GpuInfo> gpu() const override {
    GpuInfo now = info_;
    check(cudaMemGetInfo(&now.free_bytes, &now.total_bytes), "cudaMemGetInfo");
    return now;
  }

  bool has_bf16() const override { return info_.capability >= 80; }

  DevicePtr<std::byte> allocate(std::size_t bytes) override {
    return DevicePtr(allocate_device(bytes).release());
  }
  DevicePtr<std::byte> allocate_anywhere(std::size_t bytes) override {
    // A quarter of what is free stays so, for the buffers that work on the block.
    if (bytes <= gpu().value().free_bytes / 4 * 3) return allocate(bytes);
    // With unified addressing, the device reaches pinned memory at the host's address.
    return DevicePtr(on_host_.emplace_back(allocate_pinned(bytes)).get());
  }
  void release(DevicePtr<std::byte> block, std::size_t /*bytes*/) noexcept override {
    queue_.stream.drain_quietly();
    const auto is_it = [&](const PinnedBlock& each) { return each.get() == block.address(); };
    if (std::erase_if(on_host_, is_it) == 0) FreeDevice()(block.address());
  }
  std::unique_ptr<Staging> make_staging() override { return cuda::make_staging(transfers_); }

  void upload(std::span<const std::byte> from, DevicePtr<std::byte> to) override {
    copy_pageable(to.address(), from.data(), from.size());
  }
  void download(DevicePtr<const std::byte> from, std::span<std::byte> to) override {
    copy_pageable(to.data(), from.address(), to.size());
  }
  std::span<const std::byte> look_at(DevicePtr<const std::byte> from, std::size_t bytes) override {
    std::byte* copy = looked_at_.take(bytes);
    queue_.stream.copy(copy, from.address(), bytes);
    wait();
    return {copy, bytes};
  }
  void wait() override { queue_.stream.drain(); }

  bool peek(DevicePtr<const std::byte> from, std::span<std::byte> to) override {
    return read_back_.peek(from.address(), to);
  }
  void zero(DevicePtr<std::byte> block, std::size_t bytes) override { queue_.zero(block.address(), bytes); }

  void begin_step() override {
    steps_.begin();
    queue_.launches = 0;
    step_start_ = Clock::now();
    queue_.stream.hold_launches();
  }
  void end_step() override {
    steps_.end();
    usage_.issuing += std::chrono::duration<double>(Clock::now() - step_start_).count();
    usage_.launches += queue_.launches;
  }
  std::string obstacle_to_team() override { return obstacle_to_nccl(); }

  void join(const Team& team) override { team_ = join_nccl(team, queue_.stream); }

  void add_up(DevicePtr<float> values, std::size_t count) override {
    steps_.pause();
    team_->add_up(values, count);
    steps_.resume();
  }

  std::optional<GpuUsage> usage() override {
    const Timeline::Totals& steps = steps_.totals();
    usage_.computing = steps.length;
    usage_.working = steps.work;
    usage_.syncing = steps.paused;
    usage_.copying = transfers_.timeline.totals().length;
    usage_.bytes_sent = transfers_.bytes;
    return usage_;
  }
  GpuSpans spans() override { return {steps_.spans(), transfers_.timeline.spans()}; }
  std::unique_ptr<OpClock> make_op_clock() override { return cuda::make_op_clock(queue_.stream, steps_); }

  std::vector<KernelUsage> list_kernels(FunctionRef<void()> work) override {
    KernelList& list = queue_.list.emplace(queue_.stream);
    work();
    std::vector<KernelUsage> kernels = list.totals();
    queue_.list.reset();
    return kernels;
  }

  void run(const Elementwise& op) override { cuda::run(op, queue_); }
  void run(const EpilogueBackward& op) override { cuda::run(op, queue_); }
  void run(const Linear& op) override { cuda::run(op, queue_, blas_); }
  void run(const LinearBackward& op) override { cuda::run(op, queue_, blas_); }
  void run(const Aggregate& op) override { cuda::run(op, queue_); }
  void run(const AggregateAndJoin& op) override { cuda::run(op, queue_); }
  void run(const GatherRows& op) override { cuda::run(op, queue_); }
  void run(const ReduceRows& op) override { cuda::run(op, queue_); }
  void run(const DrawAndReduce& op) override { cuda::run(op, queue_); }
  void run(const ListEdges& op) override { cuda::run(op, queue_); }
  void run(const DrawHop& op) override { cuda::run(op, queue_); }
  void run(const DropEntries& op) override { cuda::run(op, queue_); }
  void run(const Reorder& op) override { cuda::run(op, queue_); }
  void run(const EdgeSoftmax& op) override { cuda::run(op, queue_); }
  void run(const EdgeSoftmaxBackward& op) override { cuda::run(op, queue_); }
  void run(const SumEntries& op) override { cuda::run(op, queue_); }
  void run(const HeadAggregate& op) override { cuda::run(op, queue_); }
  void run(const EdgeDots& op) override { cuda::run(op, queue_); }
  void run(const PairScores& op) override { cuda::run(op, queue_); }
  void run(const PairScoresBackward& op) override { cuda::run(op, queue_); }
  void run(const SumMessages& op) override { cuda::run(op, queue_); }
  void run(const ScoreMessages& op) override { cuda::run(op, queue_); }
  void run(const SumMessageGradients& op) override { cuda::run(op, queue_); }
  void run(const MessageWeightGradient& op) override { cuda::run(op, queue_); }
  void run(const ApplyNorm& op) override { cuda::run(op, queue_); }
  void run(const ApplyNormBackward& op) override { cuda::run(op, queue_); }
  void run(const AggregateMax& op) override { cuda::run(op, queue_); }
  void run(const AggregateMaxBackward& op) override { cuda::run(op, queue_); }
  void run(const ScaleRows& op) override { cuda::run(op, queue_); }
  void run(const Dot& op) override { cuda::run(op, queue_); }
  void run(const JoinColumns& op) override { cuda::run(op, queue_); }
  void run(const CopyBlock& op) override { cuda::run(op, queue_); }
  void run(const SoftmaxLoss& op) override { cuda::run(op, queue_); }
  void run(const PointwiseLoss& op) override { cuda::run(op, queue_); }
  void run(const ClipGradients& op) override { cuda::run(op, queue_); }
  void run(const OptimizerStep& op) override { cuda::run(op, queue_); }

 private:
  // The driver may spin while such a copy waits its turn, and may return before it is done.
  void copy_pageable(void* to, const void* from, std::size_t bytes) {
    wait();
    queue_.stream.copy(to, from, bytes);
    wait();
  }

  GpuInfo info_;
  std::vector<PinnedBlock> on_host_;
  PinnedRoom looked_at_;
  Queue queue_;
  Blas blas_;
  Transfers transfers_;
  ReadBack read_back_{queue_.stream};
  Timeline steps_{queue_.stream};
  std::unique_ptr<NcclTeam> team_;
  Clock::time_point step_start_;
  GpuUsage usage_;
};

void check_usable(cudaError_t status, const std::string& subject) {
  if (status == cudaSuccess) return;
  throw ResourceError(fmt::format("{} cannot be used: {}", subject, cudaGetErrorString(status)),
                      "see what `nvidia-smi` says of it, and choose another with runtime.device");
}

}  // namespace

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw ResourceError(fmt::format("there is no NVIDIA driver for CUDA {}.{}", CUDART_VERSION / 1000,
                                    CUDART_VERSION / 10 % 100),
                        "install a newer driver, or build with an older CUDA Toolkit");
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) throw no_gpu_is_visible();
  check_usable(status, "the NVIDIA driver");
  return count;
}

std::unique_ptr<Backend> open_device(int index, Precision precision) {
  const int count = count_devices();
  const std::string name = fmt::format("cuda:{}", index);
  if (index >= count) {
    throw ResourceError(fmt::format("there is no {}; the last GPU is cuda:{}", name, count - 1),
                        "GPUs count from 0, among those that CUDA_VISIBLE_DEVICES shows");
  }
  check_usable(cudaSetDevice(index), name);
  cudaDeviceProp properties = {};
  check_usable(cudaGetDeviceProperties(&properties, index), name);
  GpuInfo info = {.model = properties.name, .capability = properties.major * 10 + properties.minor};
  std::ranges::copy(properties.uuid.bytes, info.uuid.begin());
  try {
    return std::make_unique<CudaBackend>(index, info, precision);
  } catch (const Error& error) {
    throw ResourceError(fmt::format("{} ({}, compute capability {:.1f}) cannot be used: {}", name, info.model,
                                    info.capability / 10.0, error.what()),
                        error.code() == ExitCode::resource
                            ? "see in `nvidia-smi` what holds its memory"
                            : "check that Meson's gpu_architectures has this GPU's, and update the driver");
  }
}

}  // namespace gnntrain::cuda
