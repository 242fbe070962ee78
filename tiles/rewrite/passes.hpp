#pragma once

#include <vector>

#include "tiles/core/flow.hpp"
#include "tiles/rewrite/rewrite.hpp"

namespace tilesolve::detail {

/// Copies each panel that is not one plain array to a buffer before its task, and back afterwards.
std::vector<Task> gather_panels(std::vector<Task> tasks, TemporaryAllocator& allocator);

/// Whether the task is a product that can be done by residues.
bool suits_residues(const Task& task);

/// Converts the factors of each product that suits residues, and multiplies those in their place.
std::vector<Task> multiply_by_residues(const std::vector<Task>& tasks,
                                       TemporaryAllocator& allocator);

/// Appends the tasks that `emit(flow)` emits, with the stage, step and urgency of `model`.
template <class Emit>
void append_like(const Task& model, std::vector<Task>& tasks, Emit emit) {
  Flow flow;
  emit(flow);
  for (const Task& emitted : std::move(flow).tasks()) {
    Task& task = tasks.emplace_back(model);
    task.operation = emitted.operation;
    task.operand_array = emitted.operand_array;
    task.operand_count = emitted.operand_count;
    task.stationary_input = emitted.stationary_input;
  }
}

}  // namespace tilesolve::detail
