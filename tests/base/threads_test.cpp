#include <doctest/doctest.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "base/limits.h"
#include "base/parallel.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {

TEST_CASE("a budget gives exactly that many threads, whatever the CPUs") {
  for (const std::size_t threads : {1U, 2U, 5U}) {
    std::mutex mutex;
    std::set<std::thread::id> seen;
    std::atomic<std::size_t> arrived = 0;
    with_threads(threads, [&] {
      parallel_for(200, [&](std::size_t) {
        // The first tiles wait for each other, so they can end only on that many threads at once.
        for (++arrived; arrived < threads;) std::this_thread::yield();
        const std::lock_guard lock(mutex);
        seen.insert(std::this_thread::get_id());
      });
    });
    CHECK(seen.size() == threads);
  }
}

TEST_CASE("ranges cover everything once") {
  std::vector<int> visits(1003);
  with_threads(3, [&] {
    parallel_ranges(visits.size(), 10, [&](std::size_t begin, std::size_t end) {
      for (std::size_t at = begin; at < end; ++at) ++visits[at];
    });
  });
  CHECK(std::count(visits.begin(), visits.end(), 1) == 1003);
}

TEST_CASE("the error of the lowest tile wins") {
  const auto fail_from_seven = [](std::size_t tile) {
    if (tile >= 7) throw std::runtime_error(std::to_string(tile));
  };
  CHECK_THROWS_WITH(with_threads(4, [&] { parallel_for(100, fail_from_seven); }), "7");
}

TEST_CASE("the affinity mask limits the CPUs") {
  std::size_t cpus = 0;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    if (sched_setaffinity(0, sizeof(one), &one) == 0) cpus = available_cpus();
  }).join();
  CHECK(cpus == 1);
}

TEST_CASE("the tightest cgroup quota limits the CPUs") {
  const ScratchFolder root;
  CHECK_FALSE(cgroup_cpu_quota(root.path()));
  CHECK_FALSE(cgroup_throttled_seconds(root.path()));
  SUBCASE("version 2, set on a parent") {
    root.write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
    root.write("proc/self/cgroup", "0::/job/step\n");
    root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
    root.write("sys/fs/cgroup/cpu.max", "400000 100000\n");
    root.write("sys/fs/cgroup/job/cpu.stat", "usage_usec 9\nnr_throttled 4\nthrottled_usec 2500000\n");
  }
  SUBCASE("version 1") {
    root.write("proc/self/mountinfo",
               "35 30 0:31 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
    root.write("proc/self/cgroup", "5:memory:/other\n4:cpu,cpuacct:/job\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "75000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.stat", "nr_throttled 4\nthrottled_time 2500000000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  }
  CHECK(cgroup_cpu_quota(root.path()) == 1.5);
  CHECK(cgroup_throttled_seconds(root.path()) == 2.5);
  CHECK(available_cpus(root.path()) == 1);
}

}  // namespace gnntrain::testing
