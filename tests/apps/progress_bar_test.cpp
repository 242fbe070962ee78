#include "apps/progress_bar.hpp"

#include <gmock/gmock.h>
#include <pty.h>

#include <array>
#include <semaphore>

namespace tilesolve::testing {
namespace {

using namespace std::chrono_literals;

// What comes out at the far end while the work passes through these fractions.
std::string shown(int near_end, int far_end, std::chrono::milliseconds delay,
                  const std::vector<double>& fractions) {
  std::FILE* out = fdopen(near_end, "w");
  {
    std::counting_semaphore<> looks(0);
    std::size_t next = 0;
    const app::ProgressBar bar(
        "Inverting",
        [&] {
          looks.release();
          return fractions.at(std::min(next++, fractions.size() - 1));
        },
        out, delay);
    const auto patience = isatty(near_end) != 0 && delay == 0ms ? 60s : 150ms;
    for (std::size_t i = 0; i < fractions.size(); ++i)
      static_cast<void>(looks.try_acquire_for(patience));
  }
  std::fclose(out);
  std::string text;
  for (char letter = 0; read(far_end, &letter, 1) == 1;) text += letter;
  close(far_end);
  return text;
}

std::string shown_on_a_terminal(std::chrono::milliseconds delay,
                                const std::vector<double>& fractions) {
  int far_end = -1;
  int near_end = -1;
  EXPECT_EQ(openpty(&far_end, &near_end, nullptr, nullptr, nullptr), 0);
  return shown(near_end, far_end, delay, fractions);
}

TEST(Progress, IsDrawnOnATerminalAndThenErased) {
  const std::string text = shown_on_a_terminal(0ms, {0.5, 1.25});
  EXPECT_THAT(text, ::testing::StartsWith("\rInverting [###############               ]  50%\r"));
  EXPECT_THAT(text, ::testing::HasSubstr("]  25%, again"));
  EXPECT_THAT(text, ::testing::EndsWith("\r" + std::string(55, ' ') + "\r"));
}

TEST(Progress, IsNotShownForShortWorkOrInAPipe) {
  EXPECT_EQ(shown_on_a_terminal(1h, {0.5}), "");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(shown(ends[1], ends[0], 0ms, {0.5}), "");
}

}  // namespace
}  // namespace tilesolve::testing
