// Runs a sequence of blocking calls so that the rest of the world goes on between any two of them.
#pragma once

#include <ucontext.h>

#include <array>
#include <functional>
#include <memory>

#include "base/time.hpp"

namespace mpid::sim {

class Process;

class Fiber {
 public:
  explicit Fiber(Process& process) : process_(process) {}
  Fiber(const Fiber&) = delete;
  /// A body that has not ended does so now, with every `sleep` failing.
  ~Fiber();

  /// Returns at the body's first `sleep`, or at its end.
  void run(std::function<void()> body);
  /// For the body. Returns false if its process is gone: the call must then have no effect.
  static bool sleep(Seconds length);

 private:
  using Stack = std::array<char, std::size_t{120} << 10U>;

  static void enter();
  void resume();

  Process& process_;
  std::function<void()> body_;  // Empty once it has ended.
  std::unique_ptr<Stack> stack_ = std::make_unique_for_overwrite<Stack>();
  ucontext_t inside_{};
  ucontext_t outside_{};
  bool cancelled_ = false;
};

}  // namespace mpid::sim
