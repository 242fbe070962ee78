#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

std::string lanes::name_of(int lane) {
  if (lane < first_bulk) return "urgent " + std::to_string(lane - first_urgent);
  if (lane < fetch) return "bulk " + std::to_string(lane - first_bulk);
  constexpr std::array names{"fetch", "urgent fetch", "write back", "stage in", "stage out"};
  return names.at(lane - fetch);
}

std::string label_of(const Job& job) {
  return std::string(job.call.facts().name) + "(" + std::to_string(job.tile_row) + "," +
         std::to_string(job.tile_col) + ")";
}

}  // namespace tilesolve::detail
