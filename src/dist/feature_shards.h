#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/stage_clock.h"
#include "dist/shard_messages.h"

namespace gnntrain {

class EdgeShards;

// Dense features, cut into a run of consecutive rows for each rank. A rank answers the others for as long as
// the job lasts, with tasks in the thread budget that was in force when it was made.
class FeatureShards {
 public:
  // Collective. Replaces each type's dense rows by this rank's share, and reads no others. Throws DataError
  // if one of its values is not finite.
  static std::shared_ptr<FeatureShards> make(const Graph& graph, std::span<NodeFeatures> features,
                                             const Ranks& ranks);

  // Sends each owner one message, and returns without waiting. Only each `out` must last until the result is
  // ready. Any number of threads may call it at once.
  std::future<void> fetch(std::vector<Wanted> wanted);

  // Sharded edges go the same way. `answer` gets each request that starts with kNotForFeatures, on the
  // transport's thread, and `ask` sends one.
  void attach(std::shared_ptr<EdgeShards> edges, std::function<void(Message, OnMessage)> answer);
  EdgeShards* edges() const { return edges_.get(); }
  std::future<Message> ask(std::size_t rank, Message request);
  MakeMessage message_maker() const;
  void recycle(Message message) const;

  const Ranks& ranks() const { return *ranks_; }
  const Shard& shard(std::size_t type) const { return shards_[type]; }

  // Of what this rank has asked other ranks: requests and replies together.
  std::uint64_t messages() const { return messages_; }
  std::uint64_t bytes() const { return bytes_; }
  // Answering the others, and merging their replies.
  const StageClock& clock() const { return clock_; }

 private:
  struct Fetch;

  void serve(const std::shared_ptr<FeatureShards>& self);
  void take_reply(const std::shared_ptr<Fetch>& fetch, std::size_t rank, Message reply);
  void merge(Fetch& fetch);

  const Ranks* ranks_ = nullptr;
  std::vector<Shard> shards_;
  std::function<void(std::function<void()>)> start_task_;
  std::atomic<std::uint64_t> messages_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  StageClock clock_{"gather"};
  std::function<void(Message, OnMessage)> answer_for_edges_;
  std::shared_ptr<EdgeShards> edges_;
};

}  // namespace gnntrain
