// A value, or the expected failure that took its place. `if (result)` always means success.
//
// There are two types of failure: an IoError is a system call that failed, and an Error is a reason why the
// job fails.
#pragma once

#include <string>
#include <utility>
#include <variant>

#include "base/ending.hpp"
#include "base/ensure.hpp"

namespace mpid {

/// The value of an operation that has nothing to return but its success.
struct Done {};

template <typename Value, typename Failure = Error>
class [[nodiscard]] Result {
 public:
  Result(Value value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Failure failure) : state_(std::in_place_index<1>, std::move(failure)) {}

  explicit operator bool() const { return state_.index() == 0; }

  Value& operator*() { return *present(std::get_if<0>(&state_)); }
  const Value& operator*() const { return *present(std::get_if<0>(&state_)); }
  Value* operator->() { return &**this; }
  const Value* operator->() const { return &**this; }
  [[nodiscard]] const Failure& error() const { return *present(std::get_if<1>(&state_)); }

 private:
  template <typename Side>
  static Side* present(Side* side) {
    ensure(side != nullptr, "a result is tested before it is read");
    return side;
  }

  std::variant<Value, Failure> state_;
};

struct IoError {
  std::string call;
  std::string subject;
  int number = 0;

  /// "fsync(journal): Input/output error (errno 5)"
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Error as(Category category) const {
    return {.category = category, .error_number = number, .detail = text()};
  }
};

template <typename Value>
using Io = Result<Value, IoError>;

}  // namespace mpid
