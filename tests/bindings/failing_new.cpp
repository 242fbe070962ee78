#include "tests/bindings/failing_new.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local long good_allocations = -1;
}

namespace tilesolve::testing {

FailingNew::FailingNew(long good) { good_allocations = good; }
FailingNew::~FailingNew() { good_allocations = -1; }
bool FailingNew::has_failed() { return good_allocations < 0; }

}  // namespace tilesolve::testing

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (good_allocations >= 0 && good_allocations-- == 0) return nullptr;
  return std::malloc(bytes > 0 ? bytes : 1);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

// Not inlined, or GCC would take the pairing of new with free for a mistake.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
