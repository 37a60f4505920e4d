#include "base/warning_log.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <mutex>

namespace gnntrain {

struct WarningLog::Sink final : spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    warnings.emplace_back(message.payload.data(), message.payload.size());
  }
  void flush_() override {}

  std::vector<std::string> warnings;
};

WarningLog::WarningLog() : sink_(std::make_shared<Sink>()) {
  sink_->set_level(spdlog::level::warn);
  spdlog::default_logger()->sinks().push_back(sink_);
}

WarningLog::~WarningLog() { std::erase(spdlog::default_logger()->sinks(), sink_); }

const std::vector<std::string>& WarningLog::warnings() const { return sink_->warnings; }

}  // namespace gnntrain
