#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.h"
#include "dist/launcher.h"
#include "dist/mpi_pulse.h"
#include "dist/mpirun_guard.h"
#include "dist/transport.h"
#include "dist/watchdog.h"

namespace gnntrain {
namespace {

using std::chrono::microseconds;

// A request has an even tag, and its reply the next. MPI promises tags up to 32767.
constexpr std::uint64_t kRequestTags = 16'000;
constexpr std::size_t kPieceBytes = std::size_t{1} << 30;

// Ranks may start far apart, so they have this many times GNNTRAIN_RANK_TIMEOUT to find each other.
constexpr int kTimeoutsToStart = 10;
constexpr std::chrono::seconds kTimeToAbort{5};
constexpr const char* kCheckTheNetwork =
    "see that every host is up and that they can reach each other on the network that MPI uses, and go on "
    "with --resume; GNNTRAIN_RANK_TIMEOUT gives them more time";

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    std::future<void> started = started_.get_future();
    thread_ = std::thread([this] { run(); });
    started.wait();
  }

  ~MpiTransport() override {
    post([this] { is_done_ = true; });
    thread_.join();
  }

  std::size_t index() const override { return static_cast<std::size_t>(index_); }
  std::size_t count() const override { return static_cast<std::size_t>(count_); }
  std::size_t host() const override { return static_cast<std::size_t>(host_); }

  std::future<void> broadcast(std::span<std::byte> bytes, std::size_t from) override {
    return in_pieces(bytes, [this, from](std::byte* piece, int size, MPI_Request* request) {
      MPI_Ibcast(piece, size, MPI_BYTE, static_cast<int>(from), collectives_, request);
    });
  }

  std::future<void> add_up(std::span<float> values) override {
    return in_pieces(values, [this](float* piece, int size, MPI_Request* request) {
      MPI_Iallreduce(MPI_IN_PLACE, piece, size, MPI_FLOAT, MPI_SUM, collectives_, request);
    });
  }

  std::future<std::vector<std::byte>> gather(std::vector<std::byte> own) override {
    return gather_on(collectives_, std::move(own), [](const std::vector<std::byte>&) {});
  }
  std::future<std::vector<int>> leave(int status) override {
    return gather_on(farewells_, std::vector{status},
                     [this](const std::vector<int>& all) { note_farewell(all); });
  }

  void ask(std::size_t rank, Message request, OnMessage on_reply) override {
    post([this, rank = static_cast<int>(rank), request = shared(std::move(request)),
          on_reply = std::move(on_reply)] {
      const int tag = 2 * static_cast<int>(asked_++ % kRequestTags);
      awaited_[{rank, tag + 1}] = on_reply;
      send(rank, tag, request);
    });
  }

  void serve(std::function<void(Message, OnMessage)> answer) override {
    post([this, answer = std::move(answer)] { answer_ = answer; });
  }

  Message make_message(std::size_t bytes) override {
    if (bytes > INT32_MAX) {
      throw ResourceError("a message between two ranks would be over 2 GB",
                          "lower train.batch_size or sampler.fanout");
    }
    const std::lock_guard lock(spare_mutex_);
    Message message;
    if (const auto fit = spare_.lower_bound(bytes / 10 * 9); fit != spare_.end() && fit->first / 2 <= bytes) {
      message = std::move(spare_.extract(fit).mapped());
    }
    message.reset(bytes);
    return message;
  }

  void recycle(Message message) override {
    const std::lock_guard lock(spare_mutex_);
    if (spare_.size() >= 8 * count()) spare_.erase(spare_.begin());
    const std::size_t bytes = message.size();
    spare_.emplace(bytes, std::move(message));
  }

  void abort(int status) override {
    post([this, status] {
      fmt::print(stderr, "gnntrain: rank {} on {} ends the job\n", index_, host_name());
      MPI_Abort(MPI_COMM_WORLD, status);
    });
    std::this_thread::sleep_for(kTimeToAbort);
  }

 private:
  using Action = std::function<void()>;

  static std::shared_ptr<Message> shared(Message message) {
    return std::make_shared<Message>(std::move(message));
  }

  void post(Action action) {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(action));
    wake_.notify_one();
  }

  // The place for a request that is about to start.
  MPI_Request* then(Action on_done) {
    endings_.push_back(std::move(on_done));
    return &requests_.emplace_back(MPI_REQUEST_NULL);
  }

  template <class T, class Start>
  std::future<void> in_pieces(std::span<T> values, Start start) {
    std::promise<void> promise;
    std::future<void> done = promise.get_future();
    // It is kept when the last piece lets go of it.
    const std::shared_ptr<std::promise<void>> keeper(new std::promise<void>(std::move(promise)),
                                                     [](std::promise<void>* kept) {
                                                       kept->set_value();
                                                       delete kept;
                                                     });
    post([this, values, start, keeper] {
      for (std::size_t first = 0; first < values.size(); first += kPieceBytes / sizeof(T)) {
        start(&values[first], static_cast<int>(std::min(kPieceBytes / sizeof(T), values.size() - first)),
              then([keeper] {}));
      }
    });
    return done;
  }

  // `note` sees the result first, on the transport's thread.
  template <class T, class Note>
  std::future<std::vector<T>> gather_on(MPI_Comm ranks, std::vector<T> own, Note note) {
    const auto promise = std::make_shared<std::promise<std::vector<T>>>();
    std::future<std::vector<T>> done = promise->get_future();
    post([this, ranks, promise, note, own = std::move(own)] {
      const auto all = std::make_shared<std::vector<T>>(own.size() * count());
      std::ranges::copy(own, all->data() + index() * own.size());
      MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all->data(), static_cast<int>(own.size() * sizeof(T)),
                     MPI_BYTE, ranks, then([promise, all, note] {
                       note(*all);
                       promise->set_value(std::move(*all));
                     }));
    });
    return done;
  }

  void note_farewell(const std::vector<int>& statuses) {
    const auto failed = std::ranges::find_if(statuses, [](int each) { return each != 0; });
    farewell_ = failed == statuses.end() ? ExitCode::done : static_cast<ExitCode>(*failed);
  }

  void send(int rank, int tag, const std::shared_ptr<Message>& message) {
    MPI_Isend(message->data(), static_cast<int>(message->size()), MPI_BYTE, rank, tag, messages_,
              then([this, message] { recycle(std::move(*message)); }));
  }

  void deliver(int rank, int tag, Message message) {
    if (tag % 2 == 1) return awaited_.extract({rank, tag}).mapped()(std::move(message));
    answer_(std::move(message), [this, rank, tag](Message reply) {
      post([this, rank, tag, reply = shared(std::move(reply))] { send(rank, tag + 1, reply); });
    });
  }

  // These three return whether anything happened.
  bool receive() {
    int has_come = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status = {};
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, messages_, &has_come, &handle, &status);
    if (has_come == 0) return false;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    const std::shared_ptr<Message> message = shared(make_message(static_cast<std::size_t>(bytes)));
    MPI_Imrecv(message->data(), bytes, MPI_BYTE, &handle, then([this, status, message] {
                 deliver(status.MPI_SOURCE, status.MPI_TAG, std::move(*message));
               }));
    return true;
  }

  bool end_requests() {
    int place = 0;
    int has_ended = 0;
    MPI_Testany(static_cast<int>(requests_.size()), requests_.data(), &place, &has_ended, MPI_STATUS_IGNORE);
    if (has_ended == 0 || place == MPI_UNDEFINED) return false;
    const Action ending = std::move(endings_[static_cast<std::size_t>(place)]);
    requests_.erase(requests_.begin() + place);
    endings_.erase(endings_.begin() + place);
    ending();
    return true;
  }

  bool run_posted(microseconds patience) {
    std::vector<Action> actions;
    {
      std::unique_lock lock(mutex_);
      if (patience.count() > 0) wake_.wait_for(lock, patience, [&] { return !posted_.empty(); });
      actions.swap(posted_);
    }
    for (const Action& action : actions) action();
    return !actions.empty();
  }

  [[noreturn]] void fail(const Error& error) {
    watchdog_.allow(kTimeToAbort, "", error.code());
    std::fputs(error.report().c_str(), stderr);
    MPI_Abort(MPI_COMM_WORLD, static_cast<int>(error.code()));
    std::_Exit(static_cast<int>(error.code()));
  }

  void start() {
    const std::chrono::seconds to_start = kTimeoutsToStart * timeout_;
    watchdog_.allow(to_start,
                    TrainingError(fmt::format("a rank on {} has waited {} seconds for the others to start",
                                              host_name(), to_start.count()),
                                  kCheckTheNetwork));
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &index_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    watchdog_.allow(
        timeout_, TrainingError(fmt::format("rank {} on {} could not connect to the others within {} seconds",
                                            index_, host_name(), timeout_.count()),
                                kCheckTheNetwork));
    for (MPI_Comm* ranks : {&collectives_, &messages_, &farewells_}) MPI_Comm_dup(MPI_COMM_WORLD, ranks);
    MPI_Comm neighbors = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbors);
    MPI_Allreduce(&index_, &host_, 1, MPI_INT, MPI_MIN, neighbors);
    MPI_Comm_free(&neighbors);
  }

  // MPI moves data only while it is called, but a thread that spins takes a core from training. So it is
  // called in bursts, with pauses that grow while nothing happens.
  void run() {
    constexpr int kBurst = 16;
    constexpr microseconds kShortestPause{20};
    start();
    Pulse pulse(timeout_);
    // The pulse of the next rank, which can name this one, is to notice first.
    watchdog_.allow(2 * timeout_,
                    TrainingError(fmt::format("rank {} on {} has been stuck in MPI for {} seconds", index_,
                                              host_name(), 2 * timeout_.count()),
                                  kCheckTheNetwork));
    started_.set_value();
    try {
      for (microseconds pause{0}; !is_done_;) {
        bool has_moved = run_posted(pause);
        for (int call = 0; call < (requests_.empty() ? 1 : kBurst); ++call) {
          has_moved |= receive();
          has_moved |= end_requests();
        }
        watchdog_.feed();
        if (!farewell_) pulse.keep();
        const microseconds longest(!requests_.empty() ? 200 : answer_ ? 500 : 50'000);
        pause = has_moved ? microseconds(0) : std::clamp(pause + pause / 4, kShortestPause, longest);
      }
    } catch (const Error& error) {
      fail(error);
    }
    answer_ = nullptr;
    watchdog_.allow(timeout_,
                    fmt::format("gnntrain: warning: rank {} on {} could not disconnect within {} seconds; "
                                "the ranks had ended their work, and nothing is lost\n",
                                index_, host_name(), timeout_.count()),
                    farewell_.value_or(ExitCode::failed));
    pulse.stop();
    MPI_Finalize();
  }

  std::chrono::seconds timeout_ = rank_timeout();
  MpirunGuard mpirun_guard_{timeout_};
  Watchdog watchdog_;
  std::promise<void> started_;
  int index_ = 0;
  int count_ = 1;
  int host_ = 0;
  MPI_Comm collectives_ = MPI_COMM_NULL;
  MPI_Comm messages_ = MPI_COMM_NULL;
  MPI_Comm farewells_ = MPI_COMM_NULL;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Action> posted_;
  std::mutex spare_mutex_;
  std::multimap<std::size_t, Message> spare_;  // By their last size.

  // These belong to the thread.
  std::vector<MPI_Request> requests_;
  std::vector<Action> endings_;
  std::map<std::pair<int, int>, OnMessage> awaited_;  // By rank and tag.
  std::function<void(Message, OnMessage)> answer_;
  std::uint64_t asked_ = 0;
  std::optional<ExitCode> farewell_;  // The job's status, once every rank has left.
  bool is_done_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Transport> open_transport() { return std::make_unique<MpiTransport>(); }

std::string transport_name() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

}  // namespace gnntrain
