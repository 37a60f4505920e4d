// Errors that say where, why and what to do. Code throws them; `main` alone prints them.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace gnntrain {

enum class ExitCode { done = 0, failed = 1, usage = 2, data = 3, resource = 4, unmet = 5, stopped = 75 };

// A place in one of the user's files. Lines and columns count from 1; 0 means unknown.
struct Place {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;
  std::string excerpt;  // The text of that line, where showing it helps.
};

class Error : public std::runtime_error {
 public:
  Error(ExitCode code, Place place, const std::string& cause, std::string fix);

  ExitCode code() const { return code_; }
  const Place& place() const { return place_; }
  const std::string& fix() const { return fix_; }

  // The whole message, in the manner of a compiler, ending in a newline.
  std::string report() const;

 private:
  ExitCode code_;
  Place place_;
  std::string fix_;
};

template <ExitCode Code>
class ErrorWithCode : public Error {
 public:
  ErrorWithCode(Place place, const std::string& cause, std::string fix)
      : Error(Code, std::move(place), cause, std::move(fix)) {}
  ErrorWithCode(const std::string& cause, std::string fix) : Error(Code, {}, cause, std::move(fix)) {}
};

using TrainingError = ErrorWithCode<ExitCode::failed>;
using ConfigError = ErrorWithCode<ExitCode::usage>;
using DataError = ErrorWithCode<ExitCode::data>;
using ResourceError = ErrorWithCode<ExitCode::resource>;

// Throws std::logic_error unless `holds`. For faults in gnntrain itself, never in its input.
void require(bool holds, const char* what);

// A fuzzer cannot forge a checksum, and must get past it to reach what follows.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr bool kIgnoresChecksums = true;
#else
inline constexpr bool kIgnoresChecksums = false;
#endif

}  // namespace gnntrain
