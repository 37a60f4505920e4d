#include "dist/ranks.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <chrono>

#include <cstdlib>
#include "dist/launcher.h"

namespace gnntrain {

Ranks& ranks() {
  static Ranks instance;
  return instance;
}

std::size_t Ranks::cpus() const { return cpus_ ? *cpus_ : available_cpus(); }

void Ranks::join() {
  const Launch launch = read_launch();
  if (launch.variable.empty()) return;
  if (launch.tasks > 1 && launch.has_server) transport_ = open_transport();
  if (count() != launch.tasks) {
    throw ResourceError(
        fmt::format(
            "{} says that {} tasks were started, but MPI finds {}, so each would train alone into one folder",
            launch.variable, launch.tasks, count()),
        "start them with `srun --mpi=pmix`, or with the mpirun of the MPI that `gnntrain doctor` names; set "
        "GNNTRAIN_RANKS=off if they are separate runs");
  }
  share_host();
}

void Ranks::share_host() {
  // mpirun binds each of up to two ranks to one core, which may have two threads.
  constexpr std::size_t kCpusOfCore = 2;
  const std::vector<CpuPlace> places = gather(CpuPlace{transport_ ? transport_->host() : 0, affinity_mask()});
  CpuMask used;
  host_count_ = 0;
  for (std::size_t rank = 0; rank < count(); ++rank) {
    if (places[rank].host != places[index()].host) continue;
    if (rank == index()) host_index_ = host_count_;
    ++host_count_;
    used |= places[rank].mask;
  }
  cpus_ = share_of_cpus(places, index(), cgroup_cpu_quota());
  const std::size_t own = places[index()].mask.count();
  const auto all = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  if (!is_first() || own > kCpusOfCore || own >= all) return;
  spdlog::log(used.count() < all ? spdlog::level::warn : spdlog::level::info,
              "rank 0 is bound to one core, and the ranks on its host have {} of its {} CPUs; for more, use "
              "`mpirun --bind-to none` or `srun --cpus-per-task`",
              used.count(), all);
}

Ranks::Ending Ranks::leave(ExitCode status) {
  if (!transport_) return {status};
  std::future<std::vector<int>> all = transport_->leave(static_cast<int>(status));
  // Later ranks wait longer, so that a fault which several have is told once.
  const auto patience = std::chrono::milliseconds(2000 + 200 * std::min<std::size_t>(index(), 20));
  if (status != ExitCode::done && all.wait_for(patience) != std::future_status::ready)
    return {status, true, true};
  const std::vector<int> statuses = all.get();
  const auto failed = std::ranges::find_if(statuses, [](int each) { return each != 0; });
  const Ending ending = {failed == statuses.end() ? ExitCode::done : static_cast<ExitCode>(*failed),
                         static_cast<std::size_t>(failed - statuses.begin()) == index()};
  transport_.reset();
  return ending;
}

void Ranks::abort(ExitCode status) const {
  transport_->abort(static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

}  // namespace gnntrain
