#include "experiment/memory_limit.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/limits.h"
#include "base/number_text.h"
#include "dataset/cache_folder.h"
#include "dist/ranks.h"
#include "gather/edge_shards.h"
#include "io/mapped_pages.h"

namespace gnntrain {

MemoryLimit memory_limit(const RuntimeConfig& runtime, const Ranks& ranks,
                         const std::filesystem::path& root) {
  const std::size_t sharers = ranks.host_count();
  const std::string part = sharers > 1 ? "a rank's share of " : "";
  const MemoryLimit host =
      runtime.memory_limit
          ? MemoryLimit{*runtime.memory_limit, "runtime.memory_limit", "raise runtime.memory_limit"}
          : MemoryLimit{
                machine_memory(root).value_or(SIZE_MAX) / sharers, part + "the machine's memory",
                "use a larger machine, or set runtime.memory_limit if this one's memory grows with use"};
  const MemoryLimit cgroup = {cgroup_memory_limit(root).value_or(SIZE_MAX) / sharers,
                              part + "the cgroup's limit", "give the job more memory"};
  return cgroup.bytes < host.bytes ? cgroup : host;
}

void check_fits(const MemoryPlan& plan, const MemoryLimit& limit) {
  if (plan.total() <= limit.bytes) return;
  std::vector<MemoryPart> parts = plan.parts;
  std::ranges::stable_sort(parts, std::greater(), &MemoryPart::bytes);
  std::string fix = limit.remedy;
  std::size_t left = plan.total();
  for (const MemoryPart& part : parts) {
    if (left <= limit.bytes || part.remedy.empty()) break;
    fix += fmt::format("; or for {} ({}), {}", part.name, bytes_text(part.bytes), part.remedy);
    left -= part.bytes;
  }
  throw ResourceError(fmt::format("this run needs at least {} of memory, but {} is {}",
                                  bytes_text(plan.total()), limit.name, bytes_text(limit.bytes)),
                      fix);
}

void check_memory(const Experiment& experiment, const Task& task) {
  const MemoryLimit limit = memory_limit(experiment.runtime, task.ranks());
  MemoryPlan plan = plan_memory(experiment, task, Reach::bounded);
  // A host's ranks share the pages, but for those of sharded edges.
  const std::size_t sharded = experiment.runtime.graph == GraphPlace::sharded
                                  ? std::min(edge_bytes(task.dataset().graph), plan.mapped_bytes)
                                  : 0;
  const std::size_t mapped =
      (plan.mapped_bytes - sharded) / task.ranks().host_count() + sharded / task.ranks().count();
  const auto holds_all = [&] { return plan.total() + mapped <= limit.bytes; };
  if (holds_all()) return;
  if (plan.total() > limit.bytes || mapped < limit.bytes)
    plan = plan_memory(experiment, task, Reach::counted);
  check_fits(plan, limit);
  if (holds_all()) return;
  spdlog::info("{} of mapped data do not fit in {} of {} beside the run, which may have to wait for the disk",
               bytes_text(plan.mapped_bytes), limit.name, bytes_text(limit.bytes));
  read_mapped_pages_singly();
}

std::unique_ptr<SpillScope> spill_large_tables(const DataConfig& data, const RuntimeConfig& runtime,
                                               const Ranks& ranks) {
  const MemoryLimit fatal = {cgroup_memory_limit().value_or(SIZE_MAX), "the cgroup's limit",
                             "give the job more memory"};
  return std::make_unique<SpillScope>(
      cache_root(data), SpillLimits{memory_limit(runtime, ranks), memory_limit(runtime, kOneRank), fatal});
}

}  // namespace gnntrain
