// A stack, and a place in the code that runs on it. This uses the layer below boost::context::fiber, which
// cannot drop a fiber without unwinding it, and tells AddressSanitizer of a switch only with ucontext, at the
// price of a system call each time.
#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>

#include "stand_in/sanitizer.h"

namespace gnntrain::stand_in {

class Fiber {
 public:
  // Stands for the stack of whichever thread switches away from it.
  Fiber() = default;

  // The first switch to it calls `body`, which must not return. Fibers that take turns should differ in
  // `index`.
  Fiber(void (*body)(), std::size_t index);

  // Runs no destructor of what is on the stack.
  ~Fiber();

  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Call on the running fiber. Returns when another switches back to it.
  [[gnu::always_inline]] void switch_to(Fiber& next) {
    sanitizer::start_switch(&fake_stack_, next.stack_, next.stack_bytes_);
    next.previous_ = this;
    arrive(boost::context::detail::jump_fcontext(next.context_, &next));
  }

 private:
  static void start(boost::context::detail::transfer_t transfer);

  [[gnu::always_inline]] void arrive(boost::context::detail::transfer_t transfer) {
    previous_->context_ = transfer.fctx;
    sanitizer::finish_switch(fake_stack_, &previous_->stack_, &previous_->stack_bytes_);
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* previous_ = nullptr;
  void (*body_)() = nullptr;
  std::byte* mapping_ = nullptr;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* fake_stack_ = nullptr;  // Where AddressSanitizer keeps frames to detect their use after a return.
};

}  // namespace gnntrain::stand_in
