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

namespace {

void refuse_plan_above(const MemoryPlan& plan, const MemoryLimit& limit, const char* subject) {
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
  const bool round_alike = bytes_text(plan.total()) == bytes_text(limit.bytes);
  const auto size_text = [&](std::size_t bytes) {
    return round_alike ? counted(bytes, "byte") : bytes_text(bytes);
  };
  throw ResourceError(fmt::format("{} needs at least {} of memory, but {} is {}", subject,
                                  size_text(plan.total()), limit.name, size_text(limit.bytes)),
                      fix);
}

}  // namespace

void check_fits(const MemoryPlan& plan, const MemoryLimit& limit) {
  refuse_plan_above(plan, limit, "this run");
}

void check_refit_fits(const MemoryPlan& plan, MemoryLimit limit) {
  limit.remedy += "; or set train.refit to false";
  refuse_plan_above(plan, limit, "the refit");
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

bool refit_may_not_fit(const Experiment& experiment, const Task& task) {
  const std::size_t held_out = task.count(Split::val) + task.count(Split::test);
  if (!experiment.train.refit || held_out == 0) return false;
  const double growth = 1 + static_cast<double>(held_out) / static_cast<double>(task.count(Split::train));
  const double most = growth * static_cast<double>(plan_memory(experiment, task, Reach::bounded).total());
  const bool is_close = most > static_cast<double>(memory_limit(experiment.runtime, task.ranks()).bytes);
  return task.ranks().add_up(is_close ? 1 : 0) > 0;
}

MemoryPlan plan_refit(const Experiment& experiment, const Ranks& ranks, const Backend& backend) {
  TaskRequest request = task_request(experiment, ranks);
  request.data.use.trains_on_all = true;
  const std::unique_ptr<const Task> task = load_task(experiment, request);
  return plan_memory(resolved(experiment, *task, backend), *task, Reach::counted);
}

std::unique_ptr<SpillScope> spill_large_tables(const DataConfig& data, const RuntimeConfig& runtime,
                                               const Ranks& ranks) {
  const MemoryLimit fatal = {cgroup_memory_limit().value_or(SIZE_MAX), "the cgroup's limit",
                             "give the job more memory"};
  return std::make_unique<SpillScope>(
      cache_root(data), SpillLimits{memory_limit(runtime, ranks), memory_limit(runtime, kOneRank), fatal});
}

}  // namespace gnntrain
