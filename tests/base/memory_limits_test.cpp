#include <doctest/doctest.h>

#include "base/limits.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {
namespace {

TEST_CASE("the memory limit is the tightest of a cgroup and those above it, in v2") {
  const ScratchFolder root;
  CHECK(!cgroup_memory_limit(root.path()));
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  CHECK(!cgroup_memory_limit(root.path()));
  root.write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  CHECK(cgroup_memory_limit(root.path()) == 5000);
  root.write("sys/fs/cgroup/jobs/one/memory.max", "3000\n");
  CHECK(cgroup_memory_limit(root.path()) == 3000);
  root.write("sys/fs/cgroup/jobs/memory.high", "2000\n");
  CHECK(cgroup_memory_limit(root.path()) == 2000);
}

TEST_CASE("in v1, the memory controller's own hierarchy counts") {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  root.write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
  CHECK(!cgroup_memory_limit(root.path()));
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000\n");
  CHECK(cgroup_memory_limit(root.path()) == 4000);
}

TEST_CASE("the machine's memory includes its swap space") {
  const ScratchFolder root;
  CHECK(!machine_memory(root.path()));
  root.write("proc/meminfo", "MemTotal:  100 kB\nMemFree: 7 kB\nHugePages_Total: 0\nSwapTotal: 20 kB\n");
  CHECK(machine_memory(root.path()) == 120 * 1024);
}

}  // namespace
}  // namespace gnntrain::testing
