#pragma once

namespace tilesolve::testing {

/// Makes one of this thread's calls of `operator new` throw, after `good` that succeed.
class FailingNew {
 public:
  explicit FailingNew(long good);
  ~FailingNew();
  FailingNew(const FailingNew&) = delete;
  FailingNew& operator=(const FailingNew&) = delete;

  [[nodiscard]] static bool has_failed();
};

}  // namespace tilesolve::testing
