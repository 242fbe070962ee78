#include "tiles/executors/starpu/throttle.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <future>

namespace tilesolve::testing {
namespace {

using detail::starpu::Throttle;

constexpr std::size_t most_lag = 1000;

void expect_wait(const std::function<void()>& submit, const std::function<void()>& release) {
  const auto submission = std::async(std::launch::async, submit);
  EXPECT_EQ(submission.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  release();
}

/// Returns what frees the copy.
std::function<void()> drop_copy(Throttle& throttle, std::size_t bytes) {
  throttle.receive(bytes);
  throttle.drop(bytes);
  return [&throttle, bytes, parity = throttle.step_parity()] { throttle.free(bytes, parity); };
}

TEST(Throttle, AStepWaitsForTheCopiesOfTheStepBeforeTheLast) {
  Throttle throttle(most_lag);
  const auto free_first = drop_copy(throttle, 1);
  throttle.begin_step();
  const auto free_second = drop_copy(throttle, 1);
  expect_wait([&] { throttle.begin_step(); }, free_first);
  expect_wait([&] { throttle.begin_step(); }, free_second);
}

TEST(Throttle, ATaskWaitsWhileTwoStepsTogetherLagTooMuch) {
  Throttle throttle(most_lag);
  const auto free_first = drop_copy(throttle, most_lag);
  throttle.begin_step();
  throttle.admit_task(false);
  drop_copy(throttle, 1);
  expect_wait([&] { throttle.admit_task(false); }, free_first);
  EXPECT_EQ(throttle.peak_bytes(), most_lag + 1);
}

TEST(Throttle, APanelWaitsForItsOwnCopiesButOvertakesTheLastStep) {
  Throttle throttle(most_lag);
  drop_copy(throttle, most_lag / 2);
  throttle.begin_step();
  throttle.admit_task(true);
  const auto free_own = drop_copy(throttle, most_lag / 2);
  throttle.admit_task(false);
  expect_wait([&] { throttle.admit_task(true); }, free_own);
}

TEST(Throttle, ATaskWaitsWhileTooManyArePending) {
  Throttle throttle(most_lag);
  Index pending = 0;
  for (; pending < detail::tuning::most_starpu_tasks; ++pending) throttle.admit_task(false);
  expect_wait([&] { throttle.admit_task(false); },
              [&] {
                for (; pending >= detail::tuning::resume_starpu_tasks; --pending)
                  throttle.finish_task();
              });
}

}  // namespace
}  // namespace tilesolve::testing
