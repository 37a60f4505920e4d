#include "dist/launcher.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <utility>
#include <vector>

#include "dist/ranks.h"

namespace gnntrain::testing {

TEST_CASE("shares cover every item once, and differ by at most one") {
  for (const std::size_t total : {0U, 1U, 3U, 4097U}) {
    std::size_t next = 0;
    for (std::size_t rank = 0; rank < 4; ++rank) {
      const Share share = share_of(total, rank, 4);
      CHECK(share.first == std::exchange(next, share.end()));
      CHECK(share.count - total / 4 <= 1);
    }
    CHECK(next == total);
  }
}

TEST_CASE("a CPU is divided among the ranks of its host that may use it") {
  const std::vector<CpuPlace> places = {{0, 0xFF}, {0, 0xFF}, {0, 0x700}, {3, 0xFF}};
  CHECK(share_of_cpus(places, 0, {}) == 4);
  CHECK(share_of_cpus(places, 2, {}) == 3);
  CHECK(share_of_cpus(places, 3, {}) == 8);
  CHECK(share_of_cpus(places, 0, 6.5) == 2);
  CHECK(share_of_cpus(places, 0, 1.0) == 1);

  setenv("SLURM_CPUS_ON_NODE", "6", 1);
  CHECK(share_of_cpus(places, 0, {}) == 2);
  CHECK(share_of_cpus(places, 3, {}) == 6);
  CHECK(share_of_cpus(places, 3, 4.0) == 4);
  CHECK(granted_cpus() == 6);
  unsetenv("SLURM_CPUS_ON_NODE");
}

}  // namespace gnntrain::testing
