// The words in which a trace tells what happens.
#pragma once

#include "job/actions.hpp"
#include "sim/world.hpp"

namespace mpid::sim {

std::string_view name(SystemCall call);
std::string_view name(Call call);

std::string describe(const Fault& fault);
std::string describe(const Scenario& scenario);
std::string describe(const Message& message);
/// These two are empty for what would only clutter a trace.
std::string describe(const Record& record);
std::string describe(const campaign::StoreRequest& request, const CampaignFolder& folder);

}  // namespace mpid::sim
