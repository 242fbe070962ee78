#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

std::string queues::name_of(int queue) {
  if (queue < first_bulk) return "urgent " + std::to_string(queue - first_urgent);
  if (queue < fetch) return "bulk " + std::to_string(queue - first_bulk);
  constexpr std::array names{"fetch", "urgent fetch", "write back", "stage in", "stage out"};
  return names.at(queue - fetch);
}

std::string label_of(const Job& job) {
  return std::string(job.call.facts().name) + "(" + std::to_string(job.tile_row) + "," +
         std::to_string(job.tile_col) + ")";
}

}  // namespace tilesolve::detail
