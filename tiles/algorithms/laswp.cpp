#include "tiles/algorithms/general.hpp"

namespace tilesolve::detail::algorithms {

void plan_swaps(Flow& flow, const Block& ipiv, const Block& plan) {
  flow.begin_stage("LASWP");
  for (Index k = 0; k < ipiv.tile_rows(); ++k) flow.plan_swaps(ipiv(k, 0), plan(k, 0));
}

void laswp_of_panel(Flow& flow, Direction direction, const Block& plan, const Block& b,
                    bool urgent) {
  const Block top = b(0, all);
  if (direction == Direction::Forward) flow.urgent_if(urgent).laswp(direction, plan, top);
  flow.urgent_if(urgent).laswp(plan, top, b(after(0), all));
  if (direction == Direction::Backward) flow.urgent_if(urgent).laswp(direction, plan, top);
}

void laswp(Flow& flow, Direction direction, const Block& plan, const Block& b) {
  flow.begin_stage("LASWP");
  const Index panels = plan.tile_rows();
  for (Index step = 0; step < panels; ++step) {
    const Index k = direction == Direction::Forward ? step : panels - 1 - step;
    laswp_of_panel(flow, direction, plan(k, 0), b(from(k), all));
  }
}

}  // namespace tilesolve::detail::algorithms
