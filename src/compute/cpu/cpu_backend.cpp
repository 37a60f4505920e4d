#include "compute/cpu/cpu_backend.h"

#include <algorithm>

#include "base/array.h"
#include "base/vector_unit.h"
#include "compute/cpu/aggregate.h"
#include "compute/cpu/dropout.h"
#include "compute/cpu/edges.h"
#include "compute/cpu/epilogue.h"
#include "compute/cpu/host_op_clock.h"
#include "compute/cpu/ops.h"
#include "compute/cpu/table_pool.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace gnntrain {
namespace {

class HostStaging final : public Staging {
 public:
  std::byte* reserve(std::size_t bytes, std::size_t keep) override {
    memory_.resize(keep);
    memory_.resize(bytes);
    return memory_.data();
  }
  DevicePtr<const std::byte> send(std::size_t /*bytes*/) override { return DevicePtr(memory_.data()); }
  void send_to(std::size_t bytes, DevicePtr<std::byte> place) override {
    std::copy_n(memory_.data(), bytes, place.address());
  }
  void reclaim() override {}

  DevicePtr<std::byte> room_to_draw(std::size_t bytes) override {
    room_.reset(bytes);
    return DevicePtr(room_.data());
  }
  void draw(std::span<const DrawHop> hops, std::span<std::byte> head) override {
    std::ranges::copy(head, room_.data());
    for (const DrawHop& hop : hops) cpu::run(hop);
    std::copy_n(room_.data(), head.size(), head.begin());
  }

 private:
  Array<std::byte> memory_;
  Array<std::byte> room_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(std::optional<Bf16Unit> unit) : unit_(unit) {}

  std::string name() const override { return "cpu"; }
  std::optional<GpuInfo> gpu() const override { return std::nullopt; }
  bool has_bf16() const override { return unit_ || !native_bf16_units().empty(); }

  DevicePtr<std::byte> allocate(std::size_t bytes) override {
    return DevicePtr(static_cast<std::byte*>(allocate_zeroed(bytes)));
  }
  DevicePtr<std::byte> allocate_anywhere(std::size_t bytes) override {
    return bytes < kHugePage ? allocate(bytes) : DevicePtr(tables_.take(bytes));
  }
  void release(DevicePtr<std::byte> block, std::size_t bytes) noexcept override {
    if (!tables_.give_back(block.address())) gnntrain::release(block.address(), bytes);
  }
  std::unique_ptr<Staging> make_staging() override { return std::make_unique<HostStaging>(); }

  void upload(std::span<const std::byte> from, DevicePtr<std::byte> to) override {
    std::copy(from.begin(), from.end(), to.address());
  }
  void download(DevicePtr<const std::byte> from, std::span<std::byte> to) override {
    std::copy_n(from.address(), to.size(), to.begin());
  }
  std::span<const std::byte> look_at(DevicePtr<const std::byte> from, std::size_t bytes) override {
    return {from.address(), bytes};
  }
  void wait() override {}
  bool peek(DevicePtr<const std::byte> from, std::span<std::byte> to) override {
    download(from, to);
    return true;
  }
  void zero(DevicePtr<std::byte> block, std::size_t bytes) override {
    std::fill_n(block.address(), bytes, std::byte{0});
  }

  void begin_step() override {}
  void end_step() override {}
  std::optional<GpuUsage> usage() override { return std::nullopt; }
  GpuSpans spans() override { return {}; }
  std::unique_ptr<OpClock> make_op_clock() override { return std::make_unique<cpu::HostOpClock>(); }

  void run(const Elementwise& op) override { cpu::run(op); }
  void run(const EpilogueBackward& op) override { cpu::run(op, scratch_); }
  void run(const Linear& op) override { cpu::run(op, unit_for(op.bf16), scratch_); }
  void run(const LinearBackward& op) override { cpu::run(op, unit_for(op.bf16), scratch_, matrix_scratch_); }
  void run(const Aggregate& op) override { cpu::run(op, scratch_); }
  void run(const AggregateAndJoin& op) override { cpu::run(op, scratch_, matrix_scratch_); }
  void run(const GatherRows& op) override { cpu::run(op); }
  void run(const ReduceRows& op) override { cpu::run(op, scratch_); }
  void run(const DrawAndReduce& op) override { cpu::run(op); }
  void run(const ListEdges& op) override { cpu::run(op); }
  void run(const DrawHop& op) override { cpu::run(op); }
  void run(const DropEntries& op) override { cpu::run(op); }
  void run(const Reorder& op) override { cpu::run(op); }
  void run(const EdgeSoftmax& op) override { cpu::run(op, scratch_, row_scratch_); }
  void run(const EdgeSoftmaxBackward& op) override { cpu::run(op, scratch_, row_scratch_); }
  void run(const SumEntries& op) override { cpu::run(op, scratch_); }
  void run(const HeadAggregate& op) override { cpu::run(op, scratch_); }
  void run(const EdgeDots& op) override { cpu::run(op); }
  void run(const PairScores& op) override { cpu::run(op); }
  void run(const PairScoresBackward& op) override { cpu::run(op, scratch_); }
  void run(const SumMessages& op) override { cpu::run(op, scratch_); }
  void run(const ScoreMessages& op) override { cpu::run(op); }
  void run(const SumMessageGradients& op) override { cpu::run(op, scratch_); }
  void run(const MessageWeightGradient& op) override { cpu::run(op, scratch_); }
  void run(const ApplyNorm& op) override { cpu::run(op, scratch_); }
  void run(const ApplyNormBackward& op) override { cpu::run(op, scratch_); }
  void run(const AggregateMax& op) override { cpu::run(op, scratch_); }
  void run(const AggregateMaxBackward& op) override { cpu::run(op, scratch_); }
  void run(const ScaleRows& op) override { cpu::run(op); }
  void run(const Dot& op) override { cpu::run(op, scratch_); }
  void run(const JoinColumns& op) override { cpu::run(op); }
  void run(const CopyBlock& op) override { cpu::run(op); }
  void run(const SoftmaxLoss& op) override { cpu::run(op, loss_scratch_); }
  void run(const PointwiseLoss& op) override { cpu::run(op, loss_scratch_); }
  void run(const ClipGradients& op) override { cpu::run(op, norm_scratch_); }
  void run(const OptimizerStep& op) override { cpu::run(op); }

 private:
  std::optional<Bf16Unit> unit_for(bool bf16) {
    if (!bf16) return std::nullopt;
    if (!chosen_)
      chosen_ = unit_ ? *unit_ : has_bf16() ? native_bf16_units().front() : Bf16Unit::emulated_avx512;
    return chosen_;
  }

  std::optional<Bf16Unit> unit_;  // As it was asked for.
  std::optional<Bf16Unit> chosen_;
  cpu::TablePool tables_;
  Array<float> scratch_;
  Array<float> row_scratch_;
  Array<float> matrix_scratch_;
  Array<LossTotals> loss_scratch_;
  Array<double> norm_scratch_;
};

}  // namespace

std::vector<Bf16Unit> native_bf16_units() {
  static const std::vector<Bf16Unit> units = [] {
    std::vector<Bf16Unit> found;
#ifdef __x86_64__
    constexpr unsigned kAmxAndItsBf16 = 1U << 24 | 1U << 22;
    constexpr long kRequestPermission = 0x1023;  // ARCH_REQ_XCOMP_PERM
    constexpr long kTileData = 18;
    std::array<unsigned, 4> words = {};
    __get_cpuid_count(7, 0, words.data(), &words[1], &words[2], &words[3]);
    // Linux lets a process use AMX only once it has asked.
    if ((words[3] & kAmxAndItsBf16) == kAmxAndItsBf16 &&
        syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0)
      found.push_back(Bf16Unit::amx);
    if (__builtin_cpu_supports("avx512bf16")) found.push_back(Bf16Unit::avx512);
#endif
    return found;
  }();
  return vector_unit() == "AVX-512" ? units : std::vector<Bf16Unit>();
}

std::unique_ptr<Backend> make_cpu_backend(std::optional<Bf16Unit> unit) {
  return std::make_unique<CpuBackend>(unit);
}

}  // namespace gnntrain
