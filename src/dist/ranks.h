// The processes of one job. One rank is the ordinary case, and then nothing here costs anything.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "dist/transport.h"

namespace gnntrain {

// Some consecutive items.
struct Share {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
  template <class T>
  std::span<T> of(std::span<T> all) const {
    return all.subspan(first, count);
  }
};

// Shares differ by at most one, and the first is empty only if all are.
constexpr Share share_of(std::size_t total, std::size_t rank, std::size_t ranks) {
  const std::size_t first = divide_up(total * rank, ranks);
  return {first, divide_up(total * (rank + 1), ranks) - first};
}

// A function that is called collective must be called by every rank, in the same order. It waits asleep.
class Ranks {
 public:
  std::size_t index() const { return transport_ ? transport_->index() : 0; }
  std::size_t count() const { return transport_ ? transport_->count() : 1; }
  bool is_first() const { return index() == 0; }
  // Among the ranks on this host.
  std::size_t host_index() const { return host_index_; }
  std::size_t host_count() const { return host_count_; }
  // This rank's part of the CPUs that it may use.
  std::size_t cpus() const;

  Share share(std::size_t total) const { return share_of(total, index(), count()); }

  // Collective: the first rank's values replace the others'.
  template <class T>
  void broadcast(std::span<T> values) const {
    if (transport_) transport_->broadcast(std::as_writable_bytes(values), 0).get();
  }

  // Collective: every rank's value, in their order.
  template <class T>
  std::vector<T> gather(const T& own) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(count(), own);
    if (!transport_) return all;
    const std::span<const std::byte> bytes = std::as_bytes(std::span(&own, 1));
    std::ranges::copy(transport_->gather({bytes.begin(), bytes.end()}).get(),
                      std::as_writable_bytes(std::span(all)).begin());
    return all;
  }

  // Collective: every rank's values, end to end. `counts` gets how many each had.
  template <class T>
  std::vector<T> concatenate(std::span<const T> own, std::vector<std::size_t>* counts = nullptr) const {
    const std::vector<std::size_t> sizes = gather(own.size());
    std::vector<T> all(std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}));
    std::vector<std::future<void>> parts;
    T* part = all.data();
    for (std::size_t rank = 0; rank < sizes.size(); part += sizes[rank++]) {
      if (rank == index()) std::ranges::copy(own, part);
      if (transport_)
        parts.push_back(transport_->broadcast(std::as_writable_bytes(std::span(part, sizes[rank])), rank));
    }
    for (std::future<void>& each : parts) each.get();
    if (counts != nullptr) *counts = sizes;
    return all;
  }

  // Collective. Every rank gets the same bits.
  template <class Number>
  Number add_up(Number own) const {
    const std::vector<Number> all = gather(own);
    return std::accumulate(all.begin(), all.end(), Number());
  }

  // Null for one rank.
  Transport* transport() const { return transport_.get(); }

  // Finds the other ranks, if a launcher has started any, and says how the CPUs are shared. Throws
  // ResourceError if MPI does not find them all.
  void join();

  // The last call, with this rank's error if it has one. Returns the status of the first rank that failed,
  // which alone prints its error. One that has failed waits only briefly for the others, and then aborts.
  ExitCode leave(const Error* error);
  // Prints the error, and ends every rank's process. Any thread may call it.
  [[noreturn]] void abort(const Error& error) const;

 private:
  void share_host();
  void explain(const Error& error) const;

  std::unique_ptr<Transport> transport_;
  std::size_t host_index_ = 0;
  std::size_t host_count_ = 1;
  std::optional<std::size_t> cpus_;
};

// For work that is not shared.
inline const Ranks kOneRank;

}  // namespace gnntrain
