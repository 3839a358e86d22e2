#include "campaign/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign {

std::string broken_limit(const std::vector<OutputEntry>& entries, const CampaignSettings& limits) {
  std::uint64_t objects = 0;
  std::uint64_t hints = 0;
  std::uint64_t bytes = 0;
  for (const OutputEntry& entry : entries) {
    if (++(is_hint_file(entry.path) ? hints : objects) > limits.result_max_objects) {
      return fmt::format("its run wrote more than {} outputs (SYMCC_STANDALONE_RESULT_MAX_OBJECTS)",
                         limits.result_max_objects);
    }
    if ((bytes += entry.bytes) > limits.result_max_bytes) {
      return fmt::format("its run wrote more than {} bytes (SYMCC_STANDALONE_RESULT_MAX_BYTES)",
                         limits.result_max_bytes);
    }
  }
  return {};
}

RunOutputs select_outputs(const std::vector<OutputEntry>& entries, const CampaignSettings& limits) {
  RunOutputs outputs;
  if (std::string limit = broken_limit(entries, limits); !limit.empty())
    return outputs.reject(limit), outputs;
  for (const OutputEntry& entry : entries) {
    if (is_hint_file(entry.path) || entry.path.find('/') != std::string::npos) continue;
    outputs.wrote = true;
    if (!entry.regular) {
      outputs.reject(fmt::format("its run left {}, which is not a regular file", one_line(entry.path)));
    } else if (entry.bytes > limits.input_max_bytes) {
      outputs.reject("its run wrote an output larger than SYMCC_STANDALONE_INPUT_MAX_BYTES");
    } else {
      outputs.usable.push_back(entry);
    }
  }
  std::ranges::sort(outputs.usable, {},
                    [](const OutputEntry& file) { return std::tie(file.modified_at, file.path); });
  return outputs;
}

}  // namespace mpid::campaign
