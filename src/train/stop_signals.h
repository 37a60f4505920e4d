// SIGTERM, SIGINT, SIGUSR1 and SIGHUP ask a run to stop where it can be resumed.
#pragma once

#include "base/error.h"

namespace gnntrain {

using StoppedError = ErrorWithCode<ExitCode::stopped>;

// From now on they end the process as they would by default, but leave no half-written file.
void clean_up_on_stop_signals();

// From now on each of them ends the process at once with status 75, since there is nothing to save yet. One
// that the process was started to ignore stays ignored.
void catch_stop_signals();

// From now on they are only noted, but for a second SIGINT, which ends the process as it would by default.
void defer_stop_signals();

// The name of the last that was noted, or null.
const char* stop_signal();

}  // namespace gnntrain
