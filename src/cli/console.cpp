#include "cli/console.h"

#include <fmt/core.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include "base/error.h"
#include "base/number_text.h"
#include "base/printable.h"
#include "dist/ranks.h"

namespace gnntrain {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool logs_to_terminal() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

bool has_supervisor() { return !environment("GNNTRAIN_SUPERVISED").empty(); }

// Writes each log line above the status line.
class LogSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void set_status(std::string_view line) {
    const std::lock_guard lock(mutex_);
    if (has_supervisor()) return write(false, fmt::format("progress: {}\n", line));
    const bool was_shown = !status_.empty();
    status_ = line;
    write(was_shown, "");
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    std::string line;
    if (!terminal_) {
      spdlog::memory_buf_t time;
      formatter_->format(message, time);
      line.assign(time.data(), time.size() - 1);  // Without its newline.
    }
    if (!job().is_first()) line += fmt::format("rank {}: ", job().index());
    if (message.level >= spdlog::level::warn) line += colored_ ? "\033[1;33mwarning:\033[0m " : "warning: ";
    line += printable({message.payload.data(), message.payload.size()}, false);
    write(!status_.empty(), line + '\n');
  }

  void flush_() override {}

  void write(bool erase, const std::string& lines) const {
    const std::string text = std::string(erase ? kEraseLine : "") + lines + status_;
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

  bool terminal_ = logs_to_terminal();
  bool colored_ = terminal_ && environment("NO_COLOR").empty();
  std::string status_;
};

const std::shared_ptr<LogSink>& sink() {
  static const auto instance = std::make_shared<LogSink>();
  return instance;
}

}  // namespace

void start_logging(int verbosity) {
  const auto logger = std::make_shared<spdlog::logger>("gnntrain", sink());
  logger->set_pattern("%Y-%m-%d %H:%M:%S ");
  logger->set_level(verbosity < 0   ? spdlog::level::warn
                    : verbosity > 0 ? spdlog::level::debug
                                    : spdlog::level::info);
  spdlog::set_default_logger(logger);
}

void end_with_supervisor() {
  if (has_supervisor()) prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Ranks& job() {
  static Ranks ranks;
  return ranks;
}

const Ranks& join_ranks() {
  job().join();
  if (!job().is_first() && !spdlog::should_log(spdlog::level::debug)) spdlog::set_level(spdlog::level::off);
  return job();
}

void print_result(std::string_view text) {
  if (!job().is_first()) return;
  const std::string shown = printable(text);
  if (std::fwrite(shown.data(), 1, shown.size(), stdout) == shown.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) return;
  throw ResourceError("cannot write to standard output: " + std::generic_category().message(errno),
                      "make room where it is redirected to");
}

std::size_t status_columns() {
  constexpr std::size_t kUsual = 80;
  if (!spdlog::should_log(spdlog::level::info)) return 0;
  if (has_supervisor()) return kUsual;
  if (!logs_to_terminal()) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsual;
}

void show_status(std::string_view line) { sink()->set_status(line); }

std::string progress_line(const Progress& progress, double seconds, std::size_t columns) {
  const std::size_t width = std::clamp<std::size_t>(columns / 5, 5, 30);
  const double done = static_cast<double>(progress.step) / static_cast<double>(progress.most_steps);
  const std::string cells(static_cast<std::size_t>(done * static_cast<double>(width)), '#');
  const std::string line = fmt::format(
      "[{:<{}}] {:3.0f}%  epoch {}  loss {:.4f}  {}/s  {} left", cells, width, std::floor(100 * done),
      progress.epoch, progress.loss, grouped_rounded(static_cast<double>(progress.examples) / seconds),
      duration_text(seconds * static_cast<double>(progress.most_steps - progress.step) /
                    static_cast<double>(progress.step - progress.first_step)));
  return line.substr(0, columns - 1);
}

}  // namespace gnntrain
