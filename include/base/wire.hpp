// The encoding of messages between ranks: big-endian numbers, and a length before whatever varies in size.
//
// A struct takes part by listing its members, `auto fields() { return std::tie(a, b); }`, and an enum by
// naming its last value, `constexpr Kind last_of(Kind) { return Kind::kLast; }`. Decoding trusts nothing: it
// rejects values out of range, lengths beyond the input, and bytes left over.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace mpid::wire {

template <typename T>
concept Described = std::is_class_v<T> && requires(T value) {
  value.fields();
};

template <typename T>
concept Enum = std::is_enum_v<T>;

template <typename T>
concept Empty = std::is_empty_v<T>;

/// Whether `Fields` initialise every member of a T. It catches a member that `fields()` forgot.
template <typename T, typename... Fields>
constexpr bool lists_all_members(const std::tuple<Fields&...>* /*fields*/) {
  return (requires(Fields... field) { T{field...}; }) && !(requires(Fields... field) { T{field..., {}}; });
}

class Encoder {
 public:
  template <std::integral T>
  void put(T value) {
    for (std::size_t i = sizeof(T); i-- > 0;) {
      bytes_.push_back(static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i)));
    }
  }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  void put(std::chrono::duration<double> value) { put(value.count()); }
  void put(const std::string& value) {
    put(static_cast<std::uint32_t>(value.size()));
    bytes_ += value;
  }
  void put(Enum auto value) { put(static_cast<std::uint8_t>(value)); }
  void put(const Empty auto& /*value*/) {}
  template <std::size_t N>
  void put(const std::array<std::uint8_t, N>& value) {
    bytes_.append(reinterpret_cast<const char*>(value.data()), N);
  }
  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename T>
  void put(const std::vector<T>& values) {
    put(static_cast<std::uint32_t>(values.size()));
    for (const T& value : values) put(value);
  }
  template <typename... T>
  void put(const std::variant<T...>& value) {
    put(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& alternative) { this->put(alternative); }, value);
  }
  template <Described T>
  void put(const T& value) {
    static_assert(lists_all_members<T>(static_cast<decltype(T{}.fields())*>(nullptr)),
                  "fields() must list every member, in order");
    // One list of fields serves both directions, so it is not const. Here it is only read.
    std::apply([this](const auto&... field) { (this->put(field), ...); }, const_cast<T&>(value).fields());
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <std::integral T>
  void get(T& value) {
    std::uint64_t number = 0;
    for (const char byte : take(sizeof(T))) number = number << 8U | static_cast<std::uint8_t>(byte);
    value = static_cast<T>(number);
  }
  void get(bool& value) { value = tag(1) == 1; }
  void get(double& value) { value = std::bit_cast<double>(next<std::uint64_t>()); }
  void get(std::chrono::duration<double>& value) { value = std::chrono::duration<double>(next<double>()); }
  void get(std::string& value) { value = take(next<std::uint32_t>()); }
  template <Enum T>
  void get(T& value) {
    value = static_cast<T>(tag(static_cast<std::size_t>(last_of(T{}))));
  }
  void get(Empty auto& /*value*/) {}
  template <std::size_t N>
  void get(std::array<std::uint8_t, N>& value) {
    take(N).copy(reinterpret_cast<char*>(value.data()), N);
  }
  template <typename T>
  void get(std::optional<T>& value) {
    value.reset();
    if (next<bool>()) value = next<T>();
  }
  template <typename T>
  void get(std::vector<T>& values) {
    static_assert(!Empty<T>, "an element must use input, or a false length could exhaust memory");
    values.clear();
    for (auto count = next<std::uint32_t>(); count > 0 && valid_; --count) values.push_back(next<T>());
  }
  template <typename... T>
  void get(std::variant<T...>& value) {
    const std::size_t wanted = tag(sizeof...(T) - 1);
    std::size_t index = 0;
    ((index++ == wanted ? get(value.template emplace<T>()) : void()), ...);
  }
  void get(Described auto& value) {
    std::apply([this](auto&... field) { (this->get(field), ...); }, value.fields());
  }

  [[nodiscard]] bool finished() const { return valid_ && rest_.empty(); }

 private:
  template <typename T>
  T next() {
    T value{};
    get(value);
    return value;
  }
  std::size_t tag(std::size_t highest) {
    const std::size_t value = next<std::uint8_t>();
    valid_ = valid_ && value <= highest;
    return valid_ ? value : 0;
  }
  std::string_view take(std::size_t count) {
    valid_ = valid_ && count <= rest_.size();
    const std::string_view taken = rest_.substr(0, valid_ ? count : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool valid_ = true;
};

template <typename... T>
std::string encode(const T&... values) {
  Encoder encoder;
  (encoder.put(values), ...);
  return encoder.take();
}

template <typename T>
std::optional<T> decode(std::string_view bytes) {
  Decoder decoder(bytes);
  T value{};
  decoder.get(value);
  if (!decoder.finished()) return std::nullopt;
  return value;
}

}  // namespace mpid::wire
