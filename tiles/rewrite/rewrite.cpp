#include "tiles/rewrite/rewrite.hpp"

#include <utility>

#include "tiles/rewrite/passes.hpp"

namespace tilesolve::detail {

std::vector<Task> rewrite(std::vector<Task> tasks, Arithmetic arithmetic,
                          TemporaryAllocator& allocator) {
  tasks = gather_panels(std::move(tasks), allocator);
  if (arithmetic == Arithmetic::Residues) return multiply_by_residues(tasks, allocator);
  return tasks;
}

}  // namespace tilesolve::detail
