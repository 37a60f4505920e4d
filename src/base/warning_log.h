#pragma once

#include <memory>
#include <string>
#include <vector>

namespace gnntrain {

// Keeps a copy of each warning that is logged while it lives. No other thread may log when it starts or ends.
class WarningLog {
 public:
  WarningLog();
  ~WarningLog();
  WarningLog(const WarningLog&) = delete;
  WarningLog& operator=(const WarningLog&) = delete;

  const std::vector<std::string>& warnings() const;

 private:
  struct Sink;
  std::shared_ptr<Sink> sink_;
};

}  // namespace gnntrain
