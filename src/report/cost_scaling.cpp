// The constants weigh one kind of work against another within a stage. Only ratios of the sums are used.
#include "report/cost_scaling.h"

#include <algorithm>

#include "report/op_work.h"

namespace gnntrain {
namespace {

// The sizes that the producers' work follows.
struct Sizes {
  Sizes(const Workload& workload, bool on_gpu) : batch(workload.plan.batch) {
    const RuntimeConfig& runtime = workload.experiment.runtime;
    pushdown = runtime.pushdown.value_or(false);
    resident = on_gpu && runtime.features == FeaturePlace::device;
    drawn_on_device = resident && batch.drawn_on_device;
    rows = batch.nodes[batch.nodes.size() - (pushdown ? 2 : 1)].value_or(0);
    const SamplerConfig& sampler = workload.experiment.sampler;
    const bool host_reduces = pushdown && !resident && sampler.fanout_at(batch.edges.size() - 1);
    reduced_edges = host_reduces ? batch.edges.back() : 0;
    for (std::size_t hop = 0; hop + (pushdown ? 1 : 0) < batch.edges.size(); ++hop)
      numbered_edges += batch.edges[hop];
    float_row = static_cast<double>(workload.shape.dense_width() * sizeof(float));
    stored_row = workload.halves ? float_row / 2 : float_row;
  }

  const BatchShape& batch;
  bool pushdown = false;
  bool resident = false;
  bool drawn_on_device = false;
  double rows = 0;  // Of the last level that is listed.
  double numbered_edges = 0;
  double reduced_edges = 0;
  double float_row = 0;  // In bytes.
  double stored_row = 0;
};

double sampling_work(const Sizes& sizes) {
  constexpr double kPerNode = 3;
  constexpr double kPerNumberedEdge = 2;
  double nodes = 0;
  for (std::size_t hop = 0; hop < std::max<std::size_t>(sizes.batch.edges.size(), 1); ++hop) {
    nodes += sizes.batch.nodes[hop].value_or(0);
  }
  return kPerNode * nodes + kPerNumberedEdge * sizes.numbered_edges + sizes.reduced_edges;
}

double gathering_work(const Sizes& sizes) {
  // Finding a row costs as much as reading this many more bytes of it.
  constexpr double kSeekBytes = 128;
  if (sizes.resident) return sizes.batch.nodes[0].value_or(0) * kSeekBytes;
  // A line that is written is read first.
  const double written = 2 * (sizes.pushdown ? 2 : 1) * sizes.rows * sizes.float_row;
  return (sizes.rows + sizes.reduced_edges) * (kSeekBytes + sizes.stored_row) + written;
}

double bytes_sent(const Sizes& sizes) {
  if (sizes.drawn_on_device) return sizes.batch.nodes[0].value_or(0) * sizeof(std::int32_t);
  const double features = sizes.resident ? 0 : sizes.stored_row + (sizes.pushdown ? sizes.float_row : 0);
  return sizes.rows * (sizeof(NodeId) + features) + 16 * sizes.numbered_edges;
}

double op_effort(const OpLabel& op, const BatchShape& batch) {
  constexpr double kFlopsPerByte = 8;
  // Moving a value in or out of a product costs as much as this many multiply-adds.
  constexpr double kMoveCost = 16;
  const OpWork work = work_of(op, batch);
  if (op.kind != OpLabel::Kind::linear) return kFlopsPerByte * work.bytes;
  return work.flops * (1 + kMoveCost / static_cast<double>(op.in) + kMoveCost / static_cast<double>(op.out));
}

BatchShape batch_of(const Workload& workload, const Sizes& sizes) {
  BatchShape batch = workload.plan.batch;
  batch.reduced_on_device = sizes.resident && sizes.pushdown;
  return batch;
}

// Each op goes at the speed that those of its kind and layer were seen to, or else at that of all.
double compute_cost(const Outcome& outcome, const BatchShape& measured, const std::vector<OpLabel>& ops,
                    const BatchShape& batch, bool turns_to_bf16 = false) {
  // Products run twice as fast and sums move half the bytes, but the rounding costs some of that.
  constexpr double kBf16Cost = 0.62;
  const auto cost_per_effort = [&](const auto& is_like) {
    double cost = 0;
    double effort = 0;
    for (const OpUsage& each : outcome.ops) {
      if (!is_like(each.label)) continue;
      cost += each.time.cost;
      effort += op_effort(each.label, measured);
    }
    return effort > 0 ? std::optional(cost / effort) : std::nullopt;
  };
  const double overall = cost_per_effort([](const OpLabel&) { return true; }).value_or(1);
  double cost = 0;
  for (const OpLabel& op : ops) {
    const auto is_like = [&](const OpLabel& other) {
      return other.kind == op.kind && other.layer == op.layer;
    };
    const bool is_rounded = turns_to_bf16 &&
                            (op.kind == OpLabel::Kind::linear || op.kind == OpLabel::Kind::aggregate) &&
                            op.out >= 64;
    cost += op_effort(op, batch) * cost_per_effort(is_like).value_or(overall) * (is_rounded ? kBf16Cost : 1);
  }
  return cost;
}

double ratio(double after, double before) { return before > 0 ? after / before : 1; }

}  // namespace

StepCosts scaled_costs(const Outcome& outcome, const Workload& before, const Workload& after) {
  StepCosts costs = measured_costs(outcome);
  const Sizes old_sizes(before, costs.on_gpu);
  const Sizes new_sizes(after, costs.on_gpu);
  const auto change = [&](double (*work)(const Sizes&)) { return ratio(work(new_sizes), work(old_sizes)); };
  costs.gpu_draws = new_sizes.drawn_on_device;
  if (!new_sizes.drawn_on_device) {
    costs.sample = costs.sample * change(sampling_work);
  } else if (!old_sizes.drawn_on_device) {
    // A producer then issues about as many launches as the trainer does.
    costs.sample = costs.compute;
  }
  costs.gather = costs.gather * change(gathering_work);
  costs.copy *= change(bytes_sent);
  costs.batch_bytes *= change(bytes_sent);
  // This is work for each epoch, mostly on the weights.
  costs.other *=
      ratio(after.examples(), before.examples()) * ratio(static_cast<double>(after.plan.ops.back().weights),
                                                         static_cast<double>(before.plan.ops.back().weights));

  const BatchShape measured = batch_of(before, old_sizes);
  const bool turns_to_bf16 = after.experiment.train.precision != before.experiment.train.precision;
  const double compute =
      ratio(compute_cost(outcome, measured, after.plan.ops, batch_of(after, new_sizes), turns_to_bf16),
            compute_cost(outcome, measured, before.plan.ops, measured));
  if (!costs.on_gpu) {
    costs.compute = costs.compute * compute;
  } else {
    // On an H100, a kernel with next to nothing to do takes this long.
    constexpr double kShortestKernel = 3.5e-6;
    const Usage usage = outcome.settled();
    const double launches =
        static_cast<double>(usage.gpu.value().launches) / static_cast<double>(usage.steps);
    const double fixed = std::min(costs.gpu, launches * kShortestKernel);
    costs.gpu = fixed + (costs.gpu - fixed) * compute;
  }
  return costs;
}

}  // namespace gnntrain
