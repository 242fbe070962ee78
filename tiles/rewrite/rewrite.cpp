#include "tiles/rewrite/rewrite.hpp"

#include <algorithm>
#include <utility>

#include "tiles/rewrite/passes.hpp"

namespace tilesolve::detail {

std::optional<ResidueOffer> offer_residues(const std::vector<Task>& tasks, Arithmetic requested) {
  if (requested == Arithmetic::Native) return std::nullopt;
  const auto product = std::ranges::find_if(tasks, suits_residues);
  if (product == tasks.end() || (requested == Arithmetic::Auto && !product->in_cholesky))
    return std::nullopt;
  const auto has = [&](Kernel kernel) {
    return std::ranges::any_of(tasks, [=](const Task& t) { return t.operation.kernel == kernel; });
  };
  return ResidueOffer{product->last().block.matrix, has(Kernel::trtri) && !has(Kernel::lauum),
                      product->operation.extra_moduli};
}

std::vector<Task> rewrite(std::vector<Task> tasks, Arithmetic arithmetic,
                          TemporaryAllocator& allocator) {
  tasks = gather_panels(std::move(tasks), allocator);
  if (arithmetic == Arithmetic::Residues) return multiply_by_residues(tasks, allocator);
  return tasks;
}

}  // namespace tilesolve::detail
