#include <fmt/core.h>

#include <csignal>
#include <exception>
#include <filesystem>
#include <new>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "io/mappings.h"
#include "train/stop_signals.h"

namespace gnntrain {
namespace {

int fail(const Error& error) { return static_cast<int>(job().leave(&error)); }

int run(int argc, char** argv) {
  // A reader that has gone, or a file that may not grow, shows as a failed write and does not kill the run.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  clean_up_on_stop_signals();
  end_with_supervisor();
  report_cut_files();
  try {
    run_command_line({argv + 1, argv + argc});
    return static_cast<int>(job().leave(nullptr));
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail(
        ResourceError("out of memory", "give the job more memory, or make the model or the batch smaller"));
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ResourceError({error.path1().string()}, error.code().message(),
                              "check the path and its permissions"));
  } catch (const std::exception& error) {
    return fail(
        TrainingError(fmt::format("internal error: {}", error.what()),
                      "this is a fault in gnntrain; please report it with the config and the command"));
  }
}

}  // namespace
}  // namespace gnntrain

int main(int argc, char** argv) { return gnntrain::run(argc, argv); }
