#include "dist/mpirun_guard.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

namespace gnntrain {
namespace {

bool is_first_here_of_several_hosts() {
  const auto value_of = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return value_of("OMPI_COMM_WORLD_LOCAL_RANK") == "0" &&
         value_of("OMPI_COMM_WORLD_LOCAL_SIZE") != value_of("OMPI_COMM_WORLD_SIZE");
}

pid_t parent_of(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) return std::stoi(line.substr(line.find(':') + 1));
  }
  return 0;
}

// The one that started this rank, perhaps through a script, or else 0. mpirun and mpiexec are links to
// orterun, and orted stands in for it on the other hosts.
pid_t own_mpirun() {
  for (pid_t process = getppid(); process > 1; process = parent_of(process)) {
    std::error_code ignored;
    const auto program =
        std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), ignored).filename();
    if (program == "orterun") return process;
    if (program == "orted") break;
  }
  return 0;
}

// `folder` is mpirun's in /proc, which unlike its id can never come to stand for another process.
[[noreturn]] void guard(pid_t mpirun, int folder, int lifeline, std::chrono::seconds patience,
                        std::string_view last_words) {
  // mpirun kills a rank's whole process group, and waits until its output is closed.
  setsid();
  prctl(PR_SET_NAME, "gnntrain-guard");
  for (int file = 0; file < std::max(folder, lifeline); ++file) {
    if (file != folder && file != lifeline) close(file);
  }
  if (char word = 0; read(lifeline, &word, 1) != 0) _exit(0);

  constexpr std::chrono::milliseconds kPause{100};
  for (std::chrono::milliseconds waited{0}; faccessat(folder, "exe", F_OK, 0) == 0; waited += kPause) {
    if (waited >= patience) {
      const int errors = openat(folder, "fd/2", O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
      [[maybe_unused]] const ssize_t ignored = write(errors, last_words.data(), last_words.size());
      // SIGTERM makes it crash in this state.
      kill(mpirun, SIGKILL);
      break;
    }
    std::this_thread::sleep_for(kPause);
  }
  _exit(0);
}

}  // namespace

MpirunGuard::MpirunGuard(std::chrono::seconds patience) {
  const pid_t mpirun = is_first_here_of_several_hosts() ? own_mpirun() : 0;
  if (mpirun == 0) return;
  const std::string last_words = fmt::format(
      "gnntrain: mpirun is killed: {} seconds after the job failed, it was still waiting for a host\n",
      patience.count());
  const int folder = open(fmt::format("/proc/{}", mpirun).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
    guard_ = fork();
    if (guard_ == 0) {
      close(ends[1]);
      guard(mpirun, folder, ends[0], patience, last_words);
    }
    close(ends[0]);
    lifeline_ = ends[1];
  }
  close(folder);
}

MpirunGuard::~MpirunGuard() {
  if (guard_ > 0 && write(lifeline_, "", 1) == 1) waitpid(guard_, nullptr, 0);
  if (lifeline_ >= 0) close(lifeline_);
}

}  // namespace gnntrain
