#include "dist/shard_messages.h"

#include <algorithm>

#include "base/parallel.h"
#include "compute/cpu/aggregate.h"

namespace gnntrain {
namespace {

struct Head {
  std::uint32_t type = 0;
  std::uint32_t rows = 0;
  std::uint32_t sums = 0;  // 0 where the rows themselves are wanted.
};

std::size_t padded(std::size_t bytes) { return round_up(bytes, sizeof(float)); }

std::size_t reply_bytes(const Head& head, const Shard& shard) {
  return head.sums > 0 ? head.sums * shard.own.width * sizeof(float) : padded(head.rows * shard.row_bytes());
}

Head head_of(const Wanted& wanted, const Order& order) {
  return {low_word(wanted.type), low_word(order.rows.size()),
          wanted.offsets.empty() ? 0 : low_word(order.places.size())};
}

// Walks along a request.
struct Part {
  explicit Part(const std::byte* start)
      : head(*reinterpret_cast<const Head*>(start)),
        rows(reinterpret_cast<const std::uint32_t*>(start + sizeof(Head))) {}

  const std::uint32_t* offsets() const { return rows + head.rows; }
  const float* weights() const { return reinterpret_cast<const float*>(offsets() + head.sums + 1); }
  const std::byte* end() const {
    return head.sums == 0 ? reinterpret_cast<const std::byte*>(offsets())
                          : reinterpret_cast<const std::byte*>(weights() + head.rows);
  }

  Head head;
  const std::uint32_t* rows;
};

cpu::Table table_at(const void* start, std::size_t width, bool halves) {
  if (halves) return {.halves = static_cast<const Half*>(start), .width = width};
  return {.floats = static_cast<const float*>(start), .width = width};
}

void answer_part(const Part& part, const Shard& shard, std::byte* out) {
  const DenseFeatures& own = shard.own;
  const cpu::Table table = shard.halves ? table_at(own.halves.data(), own.width, true)
                                        : table_at(own.floats.data(), own.width, false);
  if (part.head.sums > 0) {
    Array<float> scratch;
    const SparseRows edges = {part.head.sums, part.head.rows, DevicePtr(part.offsets()), DevicePtr(part.rows),
                              DevicePtr(part.weights())};
    return cpu::aggregate(
        table, {.sparse = edges, .output = {DevicePtr(reinterpret_cast<float*>(out)), edges.rows, own.width}},
        scratch);
  }
  if (!shard.halves) return cpu::gather(table, part.rows, {DevicePtr(out), part.head.rows, own.width, false});
  for (std::size_t row = 0; row < part.head.rows; ++row) {
    std::copy_n(&own.halves[part.rows[row] * own.width], own.width,
                reinterpret_cast<Half*>(out) + row * own.width);
  }
}

// Writes out rows `begin` to `end` of one Wanted. `parts` has each rank's reply to it.
void merge_rows(const Wanted& wanted, std::span<const Order> orders, std::span<const std::byte* const> parts,
                const Shard& shard, std::size_t begin, std::size_t end) {
  const std::size_t width = shard.own.width;
  const bool are_sums = !wanted.offsets.empty();
  if (are_sums) std::fill(wanted.out + begin * width, wanted.out + end * width, 0.0F);
  for (std::size_t rank = 0; rank < orders.size(); ++rank) {
    const Array<std::uint32_t>& places = orders[rank].places;
    for (auto row = static_cast<std::uint32_t>(std::ranges::lower_bound(places, begin) - places.begin());
         row < places.size() && places[row] < end; ++row) {
      float* out = wanted.out + places[row] * width;
      const float* floats = reinterpret_cast<const float*>(parts[rank]) + row * width;
      if (are_sums) {
        for (std::size_t col = 0; col < width; ++col) out[col] += floats[col];
      } else if (shard.halves) {
        cpu::copy_rows(table_at(parts[rank], width, true), &row, {DevicePtr(out), 1, width});
      } else {
        std::copy_n(floats, width, out);
      }
    }
  }
}

}  // namespace

std::vector<Order> split_by_owner(const Wanted& wanted, const Shard& shard, std::size_t ranks) {
  std::vector<Order> orders(ranks);
  std::vector<std::uint32_t> firsts;
  for (std::size_t rank = 0; rank < ranks; ++rank)
    firsts.push_back(low_word(share_of(shard.nodes, rank, ranks).first));
  const bool are_sums = !wanted.offsets.empty();
  const std::size_t count = are_sums ? wanted.offsets.size() - 1 : wanted.nodes.size();
  for (std::uint32_t place = 0; place < count; ++place) {
    for (std::size_t entry = are_sums ? wanted.offsets[place] : place;
         entry < (are_sums ? wanted.offsets[place + 1] : place + 1); ++entry) {
      const std::size_t owner = shard.owner_of(wanted.nodes[entry], ranks);
      Order& order = orders[owner];
      if (order.places.empty() || order.places[order.places.size() - 1] != place) {
        order.places.push_back(place);
        if (are_sums) order.offsets.push_back(low_word(order.rows.size()));
      }
      order.rows.push_back(wanted.nodes[entry] - firsts[owner]);
      if (are_sums) order.weights.push_back(wanted.weights[entry]);
    }
  }
  for (Order& order : orders) {
    if (!order.offsets.empty()) order.offsets.push_back(low_word(order.rows.size()));
  }
  return orders;
}

Message write_request(std::span<const Wanted> wanted, std::span<const std::vector<Order>> orders,
                      std::size_t rank, const MakeMessage& make) {
  std::vector<Head> heads;
  heads.reserve(wanted.size());
  std::vector<std::span<const std::byte>> pieces;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const Order& order = orders[index][rank];
    if (order.rows.empty()) continue;
    pieces.insert(pieces.end(),
                  {std::as_bytes(std::span(&heads.emplace_back(head_of(wanted[index], order)), 1)),
                   std::as_bytes(std::span(order.rows)), std::as_bytes(std::span(order.offsets)),
                   std::as_bytes(std::span(order.weights))});
  }
  std::size_t bytes = 0;
  for (const std::span<const std::byte> piece : pieces) bytes += piece.size();
  Message request = bytes == 0 ? Message() : make(bytes);
  std::byte* out = request.data();
  for (const std::span<const std::byte> piece : pieces) out = std::ranges::copy(piece, out).out;
  return request;
}

Message answer_request(const Message& request, std::span<const Shard> shards, const MakeMessage& make) {
  std::vector<Part> parts;
  std::size_t bytes = 0;
  for (const std::byte* next = request.begin(); next != request.end(); next = parts.back().end()) {
    const Head head = parts.emplace_back(next).head;
    bytes += reply_bytes(head, shards[head.type]);
  }
  Message reply = make(bytes);
  std::byte* out = reply.data();
  for (const Part& part : parts) {
    answer_part(part, shards[part.head.type], out);
    out += reply_bytes(part.head, shards[part.head.type]);
  }
  return reply;
}

void merge_replies(std::span<const Wanted> wanted, std::span<const std::vector<Order>> orders,
                   std::span<const Message> replies, std::span<const Shard> shards) {
  constexpr std::size_t kRows = 512;
  std::vector<const std::byte*> parts;
  for (const Message& reply : replies) parts.push_back(reply.data());
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const Wanted& each = wanted[index];
    const Shard& shard = shards[each.type];
    parallel_ranges(each.offsets.empty() ? each.nodes.size() : each.offsets.size() - 1, kRows,
                    [&](std::size_t begin, std::size_t end) {
                      merge_rows(each, orders[index], parts, shard, begin, end);
                    });
    for (std::size_t rank = 0; rank < parts.size(); ++rank)
      parts[rank] += reply_bytes(head_of(each, orders[index][rank]), shard);
  }
}

}  // namespace gnntrain
