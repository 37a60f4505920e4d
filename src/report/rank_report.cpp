#include "report/rank_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "base/number_text.h"
#include "report/stages.h"

namespace gnntrain {
namespace {

double waiting_share(const RankUsage& rank) { return rank.waiting() / rank.usage.wall; }

template <class Figure>
double mean_of(std::span<const RankUsage> ranks, const Figure& figure) {
  double sum = 0;
  for (const RankUsage& rank : ranks) sum += figure(rank);
  return sum / static_cast<double>(ranks.size());
}

}  // namespace

std::optional<std::size_t> find_straggler(std::span<const RankUsage> ranks) {
  constexpr double kLeastLead = 0.1;
  if (ranks.size() < 2) return std::nullopt;
  const auto last = std::ranges::min_element(ranks, {}, waiting_share);
  const auto count = static_cast<double>(ranks.size());
  const double others = (mean_of(ranks, waiting_share) * count - waiting_share(*last)) / (count - 1);
  return others - waiting_share(*last) >= kLeastLead
             ? std::optional(static_cast<std::size_t>(last - ranks.begin()))
             : std::nullopt;
}

std::optional<Finding> straggler_finding(std::span<const RankUsage> ranks) {
  const std::optional<std::size_t> index = find_straggler(ranks);
  if (!index) return std::nullopt;
  const RankUsage& slow = ranks[*index];
  return Finding{"straggler",
                 fmt::format("Rank {} is a straggler: it waits for the others {:.0f}% of the time, and they "
                             "up to {:.0f}% for it. It has {}, and is held up by {}.",
                             *index, 100 * waiting_share(slow),
                             100 * waiting_share(std::ranges::max(ranks, {}, waiting_share)),
                             counted(slow.threads, "thread"), judge(slow.usage, slow.threads).bottleneck)};
}

std::optional<Verdict> judge_ranks(std::span<const RankUsage> ranks) {
  if (ranks.size() < 2) return std::nullopt;
  const double waiting = mean_of(ranks, waiting_share);
  const double computing =
      mean_of(ranks, [](const RankUsage& rank) { return compute_stage(rank.usage).busy / rank.usage.wall; });
  const double starved =
      mean_of(ranks, [](const RankUsage& rank) { return rank.usage.compute.starved / rank.usage.wall; });
  if (waiting <= std::max(computing, starved)) return std::nullopt;
  return Verdict{
      "sync",
      fmt::format(
          "The bottleneck is sync: the ranks wait for each other's gradients {:.0f}% of the time. {}",
          100 * waiting,
          find_straggler(ranks)
              ? "They are not equally fast."
              : "A larger train.batch_size or fewer ranks would leave each more work between two sums.")};
}

Traffic traffic_of(std::span<const RankUsage> ranks) {
  Traffic traffic;
  for (const RankUsage& rank : ranks) {
    const Usage& usage = rank.usage;
    // Producers run ahead, so they made other batches in this stretch than it trained on.
    const auto batches = static_cast<double>(std::max<std::uint64_t>(usage.batches, 1));
    traffic.gradient_bytes = static_cast<double>(usage.gradient_bytes) / static_cast<double>(usage.steps);
    traffic.shard_messages += static_cast<double>(usage.shard_messages) / batches;
    traffic.shard_bytes += static_cast<double>(usage.shard_bytes) / batches;
  }
  return traffic;
}

std::string rank_table(std::span<const RankUsage> ranks) {
  if (ranks.size() < 2) return {};
  const Traffic traffic = traffic_of(ranks);
  std::string text = fmt::format("\n  sums     {} of gradients a step\n",
                                 bytes_text(static_cast<std::size_t>(traffic.gradient_bytes)));
  if (traffic.shard_messages > 0) {
    text += fmt::format("  shards   {:.1f} messages and {} a step, over all ranks\n", traffic.shard_messages,
                        bytes_text(static_cast<std::size_t>(traffic.shard_bytes)));
  }
  text += "  rank  threads  computing  no batch   sync   features      edges  peak memory\n";
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const auto& [usage, threads, peak_memory_bytes, feature_bytes, edge_bytes] = ranks[index];
    text += fmt::format("  {:>4}{:>9}{:>10.0f}%{:>9.0f}%{:>6.0f}%{:>11}{:>11}{:>13}\n", index, threads,
                        percent(compute_stage(usage).busy, usage), percent(usage.compute.starved, usage),
                        100 * waiting_share(ranks[index]), bytes_text(feature_bytes), bytes_text(edge_bytes),
                        bytes_text(peak_memory_bytes));
  }
  return text;
}

}  // namespace gnntrain
