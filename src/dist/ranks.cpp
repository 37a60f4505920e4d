#include "dist/ranks.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "dist/launcher.h"

namespace gnntrain {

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
  cpus_ = std::min(share_of_cpus(places, index(), cgroup_cpu_quota()), granted_cpus());
  const std::size_t own = places[index()].mask.count();
  const auto all = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  if (!is_first() || own > kCpusOfCore || own >= all) return;
  spdlog::log(used.count() < all ? spdlog::level::warn : spdlog::level::info,
              "rank 0 is bound to one core, and the ranks on its host have {} of its {} CPUs; for more, use "
              "`mpirun --bind-to none` or `srun --cpus-per-task`",
              used.count(), all);
}

void Ranks::explain(const Error& error) const {
  std::fputs(((is_first() ? "" : fmt::format("rank {}: ", index())) + error.report()).c_str(), stderr);
}

void Ranks::abort(const Error& error) const {
  explain(error);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // For the launcher to pass the message on.
  if (transport_) transport_->abort(static_cast<int>(error.code()));
  std::_Exit(static_cast<int>(error.code()));
}

ExitCode Ranks::leave(const Error* error) {
  std::vector<int> statuses = {static_cast<int>(error != nullptr ? error->code() : ExitCode::done)};
  if (transport_) {
    std::future<std::vector<int>> all = transport_->leave(statuses[0]);
    // Later ranks wait longer, so that a fault which several have is told once.
    const std::chrono::milliseconds patience(2000 + 500 * std::min<std::size_t>(index(), 20));
    if (error != nullptr && all.wait_for(patience) != std::future_status::ready) abort(*error);
    statuses = all.get();
  }
  const auto failed = std::ranges::find_if(statuses, [](int each) { return each != 0; });
  // Before MPI lets any rank go: a launcher kills the rest as soon as one has failed.
  if (error != nullptr && failed - statuses.begin() == static_cast<std::ptrdiff_t>(index())) explain(*error);
  transport_.reset();
  return failed == statuses.end() ? ExitCode::done : static_cast<ExitCode>(*failed);
}

}  // namespace gnntrain
