#include "dist/feature_shards.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "io/file.h"
#include "io/mappings.h"

namespace gnntrain {
namespace {

bool is_finite(float value) { return std::isfinite(value); }
bool is_finite(Half value) { return (value.bits & 0x7C00U) != 0x7C00U; }

// A mapped table stays where it is, since pages that are never read cost nothing.
template <class T>
SharedArray<T> own_rows(const SharedArray<T>& table, std::size_t width, const NodeType& type,
                        const Ranks& ranks) {
  if (table.empty()) return {};
  const Share share = ranks.share(type.count);
  const std::span<const T> own = table.subspan(share.first * width, share.count * width);
  release_mapped_pages(bytes_of<T>(table));
  parallel_ranges(own.size(), std::size_t{1} << 20, [&](std::size_t begin, std::size_t end) {
    const T* bad =
        std::find_if(own.data() + begin, own.data() + end, [](T value) { return !is_finite(value); });
    if (bad == own.data() + end) return;
    const auto at = static_cast<std::size_t>(bad - table.data());
    throw DataError(fmt::format("row {}, column {} of each {}'s features is not finite", at / width,
                                at % width, type.name),
                    "fill in or rescale such values, for example with numpy.nan_to_num");
  });
  if (!mapped_from(bytes_of<T>(table))) return Array<T>::copy_of(own);
  return {own, std::make_shared<const SharedArray<T>>(table)};
}

}  // namespace

struct FeatureShards::Fetch {
  std::vector<Wanted> wanted;  // Their arrays may be gone; the sizes still hold.
  std::vector<std::vector<Order>> orders;
  std::vector<Message> replies;
  std::atomic<std::size_t> awaited = 1;
  std::promise<void> done;
};

std::shared_ptr<FeatureShards> FeatureShards::make(const Graph& graph, std::span<NodeFeatures> features,
                                                   const Ranks& ranks) {
  const auto shards = std::make_shared<FeatureShards>();
  for (const NodeType& type : graph.types()) {
    DenseFeatures& dense = features[shards->shards_.size()].dense;
    const bool halves = !dense.halves.empty();
    dense = {dense.width, own_rows(dense.floats, dense.width, type, ranks),
             own_rows(dense.halves, dense.width, type, ranks)};
    shards->shards_.push_back({type.count, halves, dense});
  }
  shards->start_task_ = task_starter();
  shards->ranks_ = &ranks;
  if (ranks.count() > 1) shards->serve(shards);
  ranks.gather(0);  // No rank may ask before all can answer.
  return shards;
}

MakeMessage FeatureShards::message_maker() const {
  return [transport = ranks().transport()](std::size_t bytes) {
    return transport != nullptr ? transport->make_message(bytes) : Message(bytes);
  };
}

void FeatureShards::recycle(Message message) const {
  if (ranks().transport() != nullptr && !message.empty()) ranks().transport()->recycle(std::move(message));
}

void FeatureShards::attach(std::shared_ptr<EdgeShards> edges,
                           std::function<void(Message, OnMessage)> answer) {
  edges_ = std::move(edges);
  answer_for_edges_ = std::move(answer);
}

std::future<Message> FeatureShards::ask(std::size_t rank, Message request) {
  const auto promise = std::make_shared<std::promise<Message>>();
  std::future<Message> reply = promise->get_future();
  messages_ += 2;
  bytes_ += request.size();
  ranks().transport()->ask(rank, std::move(request), [this, promise](Message message) {
    bytes_ += message.size();
    promise->set_value(std::move(message));
  });
  return reply;
}

void FeatureShards::serve(const std::shared_ptr<FeatureShards>& self) {
  ranks().transport()->serve([self](Message request, const OnMessage& reply) {
    if (*reinterpret_cast<const std::uint32_t*>(request.data()) == kNotForFeatures)
      return self->answer_for_edges_(std::move(request), reply);
    self->start_task_([self, reply, request = std::make_shared<Message>(std::move(request))] {
      Message answer;  // An empty one tells the rank that asked of a failure.
      try {
        const StageClock::Work work(self->clock_);
        answer = answer_request(*request, self->shards_, self->message_maker());
        self->recycle(std::move(*request));
      } catch (const ResourceError& error) {
        spdlog::debug("{}", error.what());
      }
      reply(std::move(answer));
    });
  });
}

std::future<void> FeatureShards::fetch(std::vector<Wanted> wanted) {
  const auto fetch = std::make_shared<Fetch>();
  fetch->wanted = std::move(wanted);
  fetch->replies.resize(ranks().count());
  for (const Wanted& each : fetch->wanted)
    fetch->orders.push_back(split_by_owner(each, shards_[each.type], ranks().count()));
  std::vector<Message> requests;
  for (std::size_t rank = 0; rank < ranks().count(); ++rank)
    requests.push_back(write_request(fetch->wanted, fetch->orders, rank, message_maker()));
  std::future<void> done = fetch->done.get_future();
  for (std::size_t rank = 0; rank < ranks().count(); ++rank) {
    if (rank == ranks().index() || requests[rank].empty()) continue;
    ++fetch->awaited;
    ++messages_;
    bytes_ += requests[rank].size();
    ranks().transport()->ask(rank, std::move(requests[rank]), [this, fetch, rank](Message reply) {
      take_reply(fetch, rank, std::move(reply));
    });
  }
  Message& own = requests[ranks().index()];
  if (!own.empty()) fetch->replies[ranks().index()] = answer_request(own, shards_, message_maker());
  recycle(std::move(own));
  if (--fetch->awaited == 0) merge(*fetch);
  return done;
}

void FeatureShards::take_reply(const std::shared_ptr<Fetch>& fetch, std::size_t rank, Message reply) {
  ++messages_;
  bytes_ += reply.size();
  fetch->replies[rank] = std::move(reply);
  if (--fetch->awaited > 0) return;
  start_task_([this, fetch] {
    const StageClock::Work work(clock_);
    merge(*fetch);
  });
}

void FeatureShards::merge(Fetch& fetch) {
  for (std::size_t rank = 0; rank < fetch.replies.size(); ++rank) {
    const auto was_asked = [&](const std::vector<Order>& orders) { return !orders[rank].rows.empty(); };
    if (!fetch.replies[rank].empty() || std::ranges::none_of(fetch.orders, was_asked)) continue;
    return fetch.done.set_exception(std::make_exception_ptr(
        ResourceError(fmt::format("rank {} has no room for the features that were asked of it", rank),
                      "give it more memory, or lower train.batch_size or sampler.fanout")));
  }
  merge_replies(fetch.wanted, fetch.orders, fetch.replies, shards_);
  for (Message& reply : fetch.replies) recycle(std::move(reply));
  fetch.done.set_value();
}

}  // namespace gnntrain
