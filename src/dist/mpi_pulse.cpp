#include "dist/mpi_pulse.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "dist/launcher.h"

namespace gnntrain {
namespace {

constexpr std::chrono::milliseconds kInterval{250};
constexpr int kBeatTag = 0;
constexpr int kLastBeatTag = 1;
constexpr int kNameTag = 2;

}  // namespace

std::chrono::seconds rank_timeout() {
  const char* given = std::getenv("GNNTRAIN_RANK_TIMEOUT");
  if (given == nullptr || *given == '\0') return std::chrono::seconds(20);
  char* end = nullptr;
  const long seconds = std::strtol(given, &end, 10);
  if (seconds <= 0 || *end != '\0') {
    throw ConfigError(
        fmt::format("GNNTRAIN_RANK_TIMEOUT is `{}`, which is no whole number of seconds above 0", given),
        "write 300 for five minutes, or unset it for 20 seconds");
  }
  return std::chrono::seconds(std::min(seconds, 1'000'000L));
}

Pulse::Pulse(std::chrono::seconds limit) : limit_(limit) {
  int index = 0;
  int count = 1;
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks_);
  MPI_Comm_rank(ranks_, &index);
  MPI_Comm_size(ranks_, &count);
  previous_ = (index + count - 1) % count;
  next_ = (index + 1) % count;
  const std::string own = host_name();
  std::array<char, 256> name{};
  MPI_Sendrecv(own.data(), static_cast<int>(own.size()), MPI_CHAR, next_, kNameTag, name.data(),
               static_cast<int>(name.size()) - 1, MPI_CHAR, previous_, kNameTag, ranks_, MPI_STATUS_IGNORE);
  previous_host_ = name.data();
  last_look_ = Clock::now();
}

void Pulse::keep() {
  // Time counts only while this process runs, so a job that is suspended as a whole loses no rank.
  const Clock::time_point now = Clock::now();
  const Clock::duration passed = std::min<Clock::duration>(now - std::exchange(last_look_, now), kInterval);
  silence_ += passed;
  if ((since_beat_ += passed) < kInterval) return;
  since_beat_ = {};

  MPI_Request beat = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, next_, kBeatTag, ranks_, &beat);
  MPI_Request_free(&beat);
  for (int has_come = 1; has_come != 0;) {
    MPI_Iprobe(previous_, MPI_ANY_TAG, ranks_, &has_come, MPI_STATUS_IGNORE);
    if (has_come != 0) hear();
  }
  if (silence_ <= limit_) return;
  throw TrainingError(fmt::format("rank {} is lost: it runs on {}, and has been silent for {} seconds",
                                  previous_, previous_host_, limit_.count()),
                      "see whether its host is up, has memory and can be reached, and go on with --resume; "
                      "GNNTRAIN_RANK_TIMEOUT sets the seconds");
}

// One rank's messages to another keep their order, so no beat comes after the last.
void Pulse::stop() {
  MPI_Request last = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, next_, kLastBeatTag, ranks_, &last);
  while (!has_heard_last_) hear();
  MPI_Wait(&last, MPI_STATUS_IGNORE);
}

void Pulse::hear() {
  MPI_Status status = {};
  MPI_Recv(nullptr, 0, MPI_BYTE, previous_, MPI_ANY_TAG, ranks_, &status);
  has_heard_last_ = status.MPI_TAG == kLastBeatTag;
  silence_ = {};
}

}  // namespace gnntrain
