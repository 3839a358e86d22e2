#include "os/call_trace.hpp"

#include <fmt/format.h>

#include <utility>

namespace mpid {
namespace {

thread_local CallTrace* this_threads_trace = nullptr;

}  // namespace

void CallTrace::attach_this_thread() { this_threads_trace = this; }

std::string CallTrace::current() const {
  const std::scoped_lock lock(mutex_);
  return call_.empty() ? std::string() : fmt::format("{}({})", call_, subject_);
}

TracedCall::TracedCall(std::string_view call, std::string_view subject) : call_(call), subject_(subject) {
  swap_with_trace();
}

TracedCall::~TracedCall() { swap_with_trace(); }

void TracedCall::swap_with_trace() {
  if (this_threads_trace == nullptr) return;
  const std::scoped_lock lock(this_threads_trace->mutex_);
  std::swap(call_, this_threads_trace->call_);
  std::swap(subject_, this_threads_trace->subject_);
}

}  // namespace mpid
