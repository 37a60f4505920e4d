// When a job fails, Open MPI's mpirun waits to hear from every host. If one is cut off, it waits until TCP
// gives up, long after all ranks are gone, and whatever is to start the job again waits with it.
#pragma once

#include <sys/types.h>

#include <chrono>

namespace gnntrain {

// In a job on several hosts, the first rank on mpirun's own host starts a small process that sleeps. If the
// rank ends without destroying this object, and that mpirun is still there after `patience`, the process
// kills it. Anywhere else nothing happens. It must be made before MPI starts.
class MpirunGuard {
 public:
  explicit MpirunGuard(std::chrono::seconds patience);
  ~MpirunGuard();
  MpirunGuard(const MpirunGuard&) = delete;
  MpirunGuard& operator=(const MpirunGuard&) = delete;

 private:
  pid_t guard_ = -1;
  int lifeline_ = -1;  // A pipe to it, which closes when the rank ends.
};

}  // namespace gnntrain
