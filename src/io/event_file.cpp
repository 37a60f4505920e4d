// The messages are those of tensorboard/compat/proto/{event,summary}.proto. Only a few of their fields are
// needed, so they are encoded here and not by the protobuf library.
#include "io/event_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

namespace gnntrain {
namespace {

// A field's key is its number and its wire type: 0 for a varint, 1 for 8 bytes, 2 for a length and as many
// bytes, 5 for 4 bytes.
constexpr char field_key(int number, int wire_type) { return static_cast<char>(number << 3 | wire_type); }

constexpr char kEventWallTime = field_key(1, 1);
constexpr char kEventStep = field_key(2, 0);
constexpr char kEventFileVersion = field_key(3, 2);
constexpr char kEventSummary = field_key(5, 2);
constexpr char kEventSessionLog = field_key(7, 2);
constexpr char kSessionStatus = field_key(1, 0);
constexpr char kSessionStarts = 1;
constexpr char kSummaryValue = field_key(1, 2);
constexpr char kValueTag = field_key(1, 2);
constexpr char kValueSimple = field_key(2, 5);

template <class Number>
std::string little_endian(Number number) {
  static_assert(std::endian::native == std::endian::little);
  return std::string(bytes_of(std::span<const Number>(&number, 1)));
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

std::string sized_field(char key, const std::string& content) {
  return key + varint(content.size()) + content;
}

// CRC-32C, rotated and offset as TFRecord files have it.
std::string masked_crc(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0x82F63B78U : 0);
  }
  return little_endian(std::rotr(~crc, 15) + 0xA282EAD8U);
}

std::string framed_event(std::string_view event) {
  const std::string length = little_endian<std::uint64_t>(event.size());
  return length + masked_crc(length) + std::string(event) + masked_crc(event);
}

std::string event_record(std::uint64_t step, char key, const std::string& content) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return framed_event(kEventWallTime + little_endian(now.count()) + kEventStep + varint(step) +
                      sized_field(key, content));
}

struct RecordedEvent {
  std::size_t bytes = 0;  // With its frame.
  std::uint64_t step = 0;
  bool has_scalars = false;
};

// None unless `records` start with a whole one of `event_record`.
std::optional<RecordedEvent> first_event(std::string_view records) {
  constexpr std::size_t kBefore = 12;
  constexpr std::size_t kAfter = 4;
  constexpr std::size_t kStepAt = 10;
  if (records.size() < kBefore + kAfter) return std::nullopt;
  std::uint64_t length = 0;
  records.copy(reinterpret_cast<char*>(&length), sizeof(length));
  if (length > records.size() - kBefore - kAfter) return std::nullopt;
  const std::string_view event = records.substr(kBefore, length);
  if (!records.starts_with(framed_event(event))) return std::nullopt;

  RecordedEvent recorded = {.bytes = kBefore + length + kAfter};
  for (std::size_t at = kStepAt, shift = 0; at + 1 < event.size() && shift < 64; ++at, shift += 7) {
    const auto byte = static_cast<unsigned char>(event[at]);
    recorded.step |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte >= 0x80) continue;
    recorded.has_scalars = event[at + 1] == kEventSummary;
    return recorded;
  }
  return std::nullopt;
}

[[noreturn]] void fail_to_write_events(const std::filesystem::path& path, int error) {
  throw ResourceError({path.string()}, "cannot write here: " + std::generic_category().message(error),
                      "check the folder's permissions and free space, or leave output.tensorboard off");
}

int create_event_file(const std::filesystem::path& path) {
  constexpr mode_t kMode = 0666;  // The umask narrows it.
  const int number = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, kMode);
  if (number < 0) fail_to_write_events(path, errno);
  return number;
}

}  // namespace

EventFile::EventFile(std::filesystem::path path, std::uint64_t first_step)
    : path_(std::move(path)), descriptor_(create_event_file(path_)) {
  append(event_record(0, kEventFileVersion, "brain.Event:2") +
         event_record(first_step, kEventSessionLog, {kSessionStatus, kSessionStarts}));
}

void EventFile::add(std::uint64_t step, std::span<const TaggedScalar> scalars) {
  std::string summary;
  for (const auto& [tag, value] : scalars)
    summary += sized_field(kSummaryValue, sized_field(kValueTag, tag) + kValueSimple + little_endian(value));
  append(event_record(step, kEventSummary, summary));
}

void EventFile::append(const std::string& records) {
  if (const int error = descriptor_.write_all(records); error != 0) fail_to_write_events(path_, error);
}

std::uint64_t cut_event_file(const std::filesystem::path& path, std::uint64_t last_step) {
  const std::string records(MappedFile(path).text());
  std::size_t end = 0;
  std::uint64_t kept = 0;
  while (const std::optional<RecordedEvent> event = first_event(std::string_view(records).substr(end))) {
    if (event->step > last_step) break;
    if (event->has_scalars) kept = event->step;
    end += event->bytes;
  }
  if (end < records.size() && truncate(path.c_str(), static_cast<off_t>(end)) != 0)
    fail_to_write_events(path, errno);
  return kept;
}

}  // namespace gnntrain
