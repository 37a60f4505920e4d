#pragma once

#include <clocale>

namespace gnntrain {

// libarchive gives a member no name at all if the thread's locale cannot spell it.
class Utf8Locale {
 public:
  Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), former_(uselocale(own_)) {}
  ~Utf8Locale() {
    uselocale(former_);
    if (own_ != nullptr) freelocale(own_);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t own_;
  locale_t former_;
};

}  // namespace gnntrain
