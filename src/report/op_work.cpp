#include "report/op_work.h"

#include <fmt/core.h>

#include <algorithm>

namespace gnntrain {

namespace {

double count_at(const std::vector<std::vector<double>>& counts, std::size_t level, std::size_t part) {
  return level < counts.size() && part < counts[level].size() ? counts[level][part] : 0;
}

}  // namespace

OpWork work_of(const OpLabel& op, const BatchShape& batch) {
  // These are done for all types at once.
  const bool is_for_all =
      batch.nodes_by_type.empty() || op.kind == OpLabel::Kind::features || op.kind == OpLabel::Kind::loss;
  const auto rows_at = [&](std::size_t level, std::size_t type) {
    return is_for_all ? batch.nodes[level].value_or(0) : count_at(batch.nodes_by_type, level, type);
  };
  const double rows = rows_at(op.level, op.type);
  const double edges = op.level >= batch.edges.size() ? 0
                       : is_for_all                   ? batch.edges[op.level]
                                    : count_at(batch.edges_by_relation, op.level, op.relation);
  const auto in = static_cast<double>(op.in);
  const auto row_bytes = static_cast<double>(op.out * sizeof(float));
  const auto weight_bytes = static_cast<double>(op.weights * sizeof(float));
  switch (op.kind) {
    case OpLabel::Kind::linear:
      return {.flops = 2 * rows * in * static_cast<double>(op.out) * (op.passes_gradient ? 3 : 2)};
    case OpLabel::Kind::aggregate: {
      const double back = op.passes_gradient ? edges + rows_at(op.level + 1, op.source_type) : 0;
      return {.bytes = (edges + rows + back) * row_bytes};
    }
    case OpLabel::Kind::attention: {
      // The sources are read for the sums, and again for the weights' gradient.
      const double source_bytes = in * sizeof(float);
      const double back =
          op.passes_gradient ? edges * row_bytes + rows_at(op.level + 1, op.source_type) * source_bytes : 0;
      return {.bytes = 2 * (edges * source_bytes + rows * row_bytes) + back};
    }
    case OpLabel::Kind::norm:
      return {.bytes = 8 * rows * row_bytes};
    case OpLabel::Kind::bag:
      return {.bytes = (2 * in + 1) * rows * row_bytes + weight_bytes};
    case OpLabel::Kind::features:
      return {.bytes = batch.reduced_on_device ? (edges + 3 * rows) * row_bytes : 0};
    case OpLabel::Kind::optimizer:
      return {.bytes = 7 * weight_bytes};
    case OpLabel::Kind::score:
      return {};
    case OpLabel::Kind::add:
    case OpLabel::Kind::embedding:
    case OpLabel::Kind::dropout:
    case OpLabel::Kind::loss:
      break;
  }
  return {.bytes = 2 * rows * row_bytes};
}

std::vector<OpRow> op_rows(const Outcome& outcome) {
  struct Sum {
    std::string name;
    double seconds = 0;
    OpWork work;
  };
  std::vector<Sum> sums;
  double total = 0;
  for (const auto& [op, time] : outcome.ops) {
    const bool is_features = op.kind == OpLabel::Kind::features;
    if (is_features && !outcome.usage.gpu) continue;
    const std::string name =
        op.layer == 0 ? op.kind_name() : fmt::format("layer {} {}", op.layer, op.kind_name());
    auto sum = std::find_if(sums.begin(), sums.end(), [&](const Sum& each) { return each.name == name; });
    if (sum == sums.end()) sum = sums.insert(is_features ? sums.begin() : sums.end(), {name});
    const OpWork work = work_of(op, outcome.batch);
    *sum = {name, sum->seconds + time.seconds, {sum->work.flops + work.flops, sum->work.bytes + work.bytes}};
    total += time.seconds;
  }
  std::vector<OpRow> rows;
  for (const Sum& sum : sums) {
    if (sum.seconds <= 0) continue;
    const auto rate = [&](double amount) {
      return amount > 0 ? std::optional(amount / sum.seconds / 1e9) : std::nullopt;
    };
    rows.push_back({sum.name, sum.seconds, sum.seconds / total, rate(sum.work.flops), rate(sum.work.bytes)});
  }
  return rows;
}

}  // namespace gnntrain
