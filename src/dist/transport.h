// What ranks say to each other, carried by MPI. One thread of its own makes all MPI calls, so nothing here
// waits.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/array.h"

namespace gnntrain {

using Message = Array<std::byte>;
using OnMessage = std::function<void(Message)>;

// Every rank must start the same collectives in the same order, from one thread. Their memory must last until
// they are done.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::size_t index() const = 0;
  virtual std::size_t count() const = 0;
  // The lowest rank on this one's host.
  virtual std::size_t host() const = 0;

  virtual std::future<void> broadcast(std::span<std::byte> bytes, std::size_t from) = 0;
  virtual std::future<void> add_up(std::span<float> values) = 0;
  // Every rank's `own` bytes, which are equally many, in the order of the ranks.
  virtual std::future<std::vector<std::byte>> gather(std::vector<std::byte> own) = 0;

  // Any thread may ask. The callbacks run on the transport's thread, so they must only hand the work on;
  // `reply` may be called later, from anywhere.
  virtual void ask(std::size_t rank, Message request, OnMessage on_reply) = 0;
  virtual void serve(std::function<void(Message request, OnMessage reply)> answer) = 0;
  // Messages are large, and new memory is slow to touch, so they are used again.
  virtual Message make_message(std::size_t bytes) = 0;
  virtual void recycle(Message message) = 0;

  // A collective of its own, which matches whatever else is under way: every rank's exit status.
  virtual std::future<std::vector<int>> leave(int status) = 0;
  // Ends every rank's process, and returns only if MPI has not done so within seconds.
  virtual void abort(int status) = 0;
};

// Destroy it only after `leave` is done. Throws ResourceError in a build without MPI.
std::unique_ptr<Transport> open_transport();

// The MPI library's name and version; empty if there is none.
std::string transport_name();

}  // namespace gnntrain
