#include "sim/fiber.hpp"

#include "base/ensure.hpp"
#include "sim/process.hpp"

namespace mpid::sim {
namespace {

Fiber* running_fiber = nullptr;

}  // namespace

Fiber::~Fiber() {
  cancelled_ = true;
  if (body_) resume();
}

void Fiber::run(std::function<void()> body) {
  ensure(!body_, "a fiber has one body at a time");
  body_ = std::move(body);
  ::getcontext(&inside_);
  inside_.uc_stack = {stack_->data(), 0, stack_->size()};
  inside_.uc_link = &outside_;
  ::makecontext(&inside_, enter, 0);
  resume();
}

void Fiber::enter() {
  running_fiber->body_();
  running_fiber->body_ = nullptr;
}

void Fiber::resume() {
  running_fiber = this;
  ::swapcontext(&outside_, &inside_);
  running_fiber = nullptr;
}

bool Fiber::sleep(Seconds length) {
  Fiber* const fiber = running_fiber;
  ensure(fiber != nullptr, "only a fiber sleeps");
  if (fiber->cancelled_) return false;
  fiber->process_.after(length, [fiber] { fiber->resume(); });
  ::swapcontext(&fiber->inside_, &fiber->outside_);
  return !fiber->cancelled_;
}

}  // namespace mpid::sim
