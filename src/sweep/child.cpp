#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "io/file.h"
#include "sweep/sweep.h"
#include "train/stop_signals.h"

namespace gnntrain {

int run_child(std::vector<std::string> arguments, const std::filesystem::path& log) {
  const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (output.number() < 0)
    throw ResourceError({log.string()}, std::strerror(errno), "check the path and its permissions");
  arguments.insert(arguments.begin(), "gnntrain");
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  setenv("GNNTRAIN_RANKS", "off",
         1);  // Under a launcher, the runs would otherwise take themselves for its ranks.

  const pid_t child = fork();
  if (child < 0)
    throw ResourceError(std::string("a run cannot be started: ") + std::strerror(errno),
                        "check the job's limits");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output.number(), STDOUT_FILENO);
    dup2(output.number(), STDERR_FILENO);
    execv("/proc/self/exe", words.data());
    _exit(static_cast<int>(ExitCode::failed));
  }
  int status = 0;
  for (bool told = false; waitpid(child, &status, WNOHANG) == 0;) {
    if (!told && stop_signal() != nullptr) told = kill(child, SIGTERM) == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace gnntrain
