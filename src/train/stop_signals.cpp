#include "train/stop_signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "io/file.h"

namespace gnntrain {
namespace {

std::atomic<bool> deferring = false;
std::atomic<int> noted = 0;

void end_by(int number) {
  remove_open_drafts();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  if (!deferring) {
    constexpr std::string_view kText =
        "gnntrain: stopped before training; run the same command with --resume to go on\n";
    [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, kText.data(), kText.size());
    remove_open_drafts();
    _exit(static_cast<int>(ExitCode::stopped));
  }
  if (noted.exchange(number) != SIGINT || number != SIGINT) return;
  end_by(number);
}

void handle_with(void (*handler)(int)) {
  for (const int number : {SIGTERM, SIGINT, SIGUSR1, SIGHUP}) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

void clean_up_on_stop_signals() { handle_with(end_by); }

void catch_stop_signals() { handle_with(on_signal); }

void defer_stop_signals() { deferring = true; }

const char* stop_signal() {
  switch (noted) {
    case SIGTERM:
      return "SIGTERM";
    case SIGINT:
      return "SIGINT";
    case SIGUSR1:
      return "SIGUSR1";
    case SIGHUP:
      return "SIGHUP";
    default:
      return nullptr;
  }
}

}  // namespace gnntrain
