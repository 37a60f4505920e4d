// A device with its own memory and its own stream of work.
//
// One thread drives a back end. Its calls take effect in the order made, but ops may return before they
// have. Batches travel on a second stream, so that one can be copied while another is being trained on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clocks.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "compute/attention_ops.h"
#include "compute/edge_ops.h"
#include "compute/message_ops.h"
#include "compute/op_clock.h"
#include "compute/ops.h"
#include "compute/row_ops.h"

namespace gnntrain {

// The way to the device for one batch at a time: host memory that the device can copy from, and
// room for the copy.
class Staging {
 public:
  virtual ~Staging() = default;

  // Makes the host side at least `bytes` long, keeping the first `keep`, and returns its start,
  // which is on a cache line. May be called from any thread that has the staging to itself.
  virtual std::byte* reserve(std::size_t bytes, std::size_t keep) = 0;

  // Starts copying the first `bytes`, after any ops that read the previous copy. Ops issued from
  // now on may read the result.
  virtual DevicePtr<const std::byte> send(std::size_t bytes) = 0;

  // The same, but to memory of the caller's that no op has used yet.
  virtual void send_to(std::size_t bytes, DevicePtr<std::byte> place) = 0;

  // Once for each sending, after the last op that reads the copy has been issued. Waits until the host side
  // may be written again.
  virtual void reclaim() = 0;

  // These two are for any thread that has the staging to itself. The first gives memory for the part of the
  // next batch that the device draws. It lasts as long as that batch's copy, and no op under way reads it.
  virtual DevicePtr<std::byte> room_to_draw(std::size_t bytes) = 0;
  // Copies `head` to the start of that room, runs the hops beside the back end's other work, and waits for
  // them. `head` then has what they have made of it.
  virtual void draw(std::span<const DrawHop> hops, std::span<std::byte> head) = 0;
};

struct GpuInfo {
  std::string model;
  int capability = 0;  // 90 for compute capability 9.0.
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  std::array<char, 16> uuid = {};
  std::string cublas_version;  // The bits of a matrix product depend on it, as on the model.
};

// Sums over the work that a GPU has finished. Times are in seconds.
struct GpuUsage {
  double computing = 0;  // From each step's first op to its last, by the device's clock.
  double copying = 0;    // Batches, by the device's clock.
  double issuing = 0;    // The steps' ops, by the host's clock.
  std::uint64_t bytes_sent = 0;
  std::uint64_t launches = 0;  // Of kernels and matrix products, in steps.
  double syncing = 0;  // Summing with other ranks, and waiting for them. It is no part of `computing`.
  // `computing` without the gaps in which the GPU waited for a launch. None until a step has shown how long
  // its kernels take, and the steps before that one add nothing.
  std::optional<double> working;

  GpuUsage since(const GpuUsage& earlier) const {
    return {computing - earlier.computing,
            copying - earlier.copying,
            issuing - earlier.issuing,
            bytes_sent - earlier.bytes_sent,
            launches - earlier.launches,
            syncing - earlier.syncing,
            working ? std::optional(*working - earlier.working.value_or(0)) : std::nullopt};
  }
};

// Sums over the launches of one kernel. The bytes are counted from the operands' shapes.
struct KernelUsage {
  std::string name;
  std::uint64_t launches = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  double seconds = 0;  // By the device's clock.
};

// A stretch of a GPU's work, on the host's wall clock.
struct GpuSpan {
  Duration start{};
  Duration length{};
};

// The first few thousand of each.
struct GpuSpans {
  std::vector<GpuSpan> steps;
  std::vector<GpuSpan> copies;
};

// The ranks of a job, as a back end needs them to find the others' devices.
struct Team {
  std::size_t index = 0;
  std::size_t count = 1;
  std::function<void(std::span<std::byte>)> broadcast;  // From the first.
  std::function<void(std::span<float>)> add_up;
  std::function<void(const Error&)> abort;  // Ends every rank, from any thread, and does not return.
};

class Backend {
 public:
  virtual ~Backend() = default;

  // As `runtime.device` names it.
  virtual std::string name() const = 0;
  // As it is now. None for a back end that works in the host's memory.
  virtual std::optional<GpuInfo> gpu() const = 0;
  // Whether it has instructions for products in bfloat16. Without them such a product is right, but slow.
  virtual bool has_bf16() const = 0;

  // The memory holds anything. Throws ResourceError if there is too little.
  virtual DevicePtr<std::byte> allocate(std::size_t bytes) = 0;
  // The same, but where a GPU lacks the room, it is host memory that the GPU reads and writes, slowly.
  virtual DevicePtr<std::byte> allocate_anywhere(std::size_t bytes) { return allocate(bytes); }
  virtual void release(DevicePtr<std::byte> block, std::size_t bytes) noexcept = 0;
  virtual std::unique_ptr<Staging> make_staging() = 0;

  // These four wait for all earlier work.
  virtual void upload(std::span<const std::byte> from, DevicePtr<std::byte> to) = 0;
  virtual void download(DevicePtr<const std::byte> from, std::span<std::byte> to) = 0;
  // The quickest way to read much. What it returns lasts until the next call of any function here.
  virtual std::span<const std::byte> look_at(DevicePtr<const std::byte> from, std::size_t bytes) = 0;
  template <class T>
  std::vector<T> download_all(DevicePtr<const T> values, std::size_t count) {
    std::vector<T> copy(count);
    if (count > 0) download(values.template as<const std::byte>(), std::as_writable_bytes(std::span(copy)));
    return copy;
  }
  virtual void wait() = 0;

  // Never waits. Sets `to` to what `from` held at this call or at an earlier one with the same arguments,
  // or returns false if no such copy has arrived yet.
  virtual bool peek(DevicePtr<const std::byte> from, std::span<std::byte> to) = 0;
  virtual void zero(DevicePtr<std::byte> block, std::size_t bytes) = 0;

  // Around the ops of a training step. `begin_step` sleeps while the device is several steps behind.
  virtual void begin_step() = 0;
  virtual void end_step() = 0;
  // Why this back end cannot sum with those of other ranks by itself; empty if it can.
  virtual std::string obstacle_to_team() { return "it is no GPU"; }
  // Both are collective, and only for ranks that have no obstacle and a device each. `add_up` is an op of a
  // step.
  virtual void join(const Team& /*team*/) {}
  virtual void add_up(DevicePtr<float> /*values*/, std::size_t /*count*/) {}

  virtual std::optional<GpuUsage> usage() = 0;
  virtual GpuSpans spans() = 0;
  virtual std::unique_ptr<OpClock> make_op_clock() = 0;
  // Calls `work`, which this slows, and lists what it has launched on a GPU.
  virtual std::vector<KernelUsage> list_kernels(FunctionRef<void()> work) {
    work();
    return {};
  }

  virtual void run(const Elementwise& op) = 0;
  virtual void run(const EpilogueBackward& op) = 0;
  virtual void run(const Linear& op) = 0;
  virtual void run(const LinearBackward& op) = 0;
  virtual void run(const Aggregate& op) = 0;
  virtual void run(const AggregateAndJoin& op) = 0;
  virtual void run(const GatherRows& op) = 0;
  virtual void run(const ReduceRows& op) = 0;
  virtual void run(const DrawAndReduce& op) = 0;
  virtual void run(const ListEdges& op) = 0;
  virtual void run(const DrawHop& op) = 0;
  virtual void run(const DropEntries& op) = 0;
  virtual void run(const Reorder& op) = 0;
  virtual void run(const EdgeSoftmax& op) = 0;
  virtual void run(const EdgeSoftmaxBackward& op) = 0;
  virtual void run(const SumEntries& op) = 0;
  virtual void run(const HeadAggregate& op) = 0;
  virtual void run(const EdgeDots& op) = 0;
  virtual void run(const PairScores& op) = 0;
  virtual void run(const PairScoresBackward& op) = 0;
  virtual void run(const SumMessages& op) = 0;
  virtual void run(const ScoreMessages& op) = 0;
  virtual void run(const SumMessageGradients& op) = 0;
  virtual void run(const MessageWeightGradient& op) = 0;
  virtual void run(const ApplyNorm& op) = 0;
  virtual void run(const ApplyNormBackward& op) = 0;
  virtual void run(const AggregateMax& op) = 0;
  virtual void run(const AggregateMaxBackward& op) = 0;
  virtual void run(const ScaleRows& op) = 0;
  virtual void run(const Dot& op) = 0;
  virtual void run(const JoinColumns& op) = 0;
  virtual void run(const CopyBlock& op) = 0;
  virtual void run(const SoftmaxLoss& op) = 0;
  virtual void run(const PointwiseLoss& op) = 0;
  virtual void run(const ClipGradients& op) = 0;
  virtual void run(const OptimizerStep& op) = 0;
};

}  // namespace gnntrain
