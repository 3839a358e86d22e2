#include "report/guard_news.hpp"

#include <sodium.h>

#include "base/wire.hpp"

namespace mpid {
namespace {

constexpr std::string_view kNewsOpening = "symcc-guard-news ";

}  // namespace

std::string news_line(const GuardNews& news) {
  const std::string bytes = wire::encode(news);
  std::string hex(2 * bytes.size() + 1, '\0');
  return std::string(kNewsOpening) + sodium_bin2hex(hex.data(), hex.size(),
                                                    reinterpret_cast<const unsigned char*>(bytes.data()),
                                                    bytes.size());
}

std::optional<GuardNews> read_news(std::string_view line) {
  const std::size_t opening = line.find(kNewsOpening);
  if (opening == std::string_view::npos) return std::nullopt;
  line.remove_prefix(opening + kNewsOpening.size());
  std::string bytes(line.size(), '\0');
  std::size_t size = 0;
  const int status = sodium_hex2bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), line.data(),
                                    line.size(), "\r\n", &size, nullptr);
  return status == 0 ? wire::decode<GuardNews>(bytes.substr(0, size)) : std::nullopt;
}

}  // namespace mpid
