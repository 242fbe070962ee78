#include "tiles/executors/nvidia_driver.hpp"

#include <gtest/gtest.h>

#include "tests/support/files.hpp"

namespace tilesolve::testing {
namespace {

TEST(NvidiaDriver, OnlyNvidiasDisplayControllersAreCards) {
  const ScratchFolder bus;
  const auto plug_in = [&](const std::string& slot, const char* vendor, const char* kind) {
    std::filesystem::create_directory(bus.path(slot));
    static_cast<void>(bus.write(slot + "/vendor", vendor));
    static_cast<void>(bus.write(slot + "/class", kind));
    return detail::has_nvidia_card_on_bus(bus.path(""));
  };
  EXPECT_FALSE(detail::has_nvidia_card_on_bus(bus.path("no such folder")));
  EXPECT_FALSE(plug_in("another maker's", "0x8086\n", "0x030000\n"));
  EXPECT_FALSE(plug_in("a bridge", "0x10de\n", "0x068000\n"));
  EXPECT_TRUE(plug_in("an H100", "0x10de\n", "0x030200\n"));
}

}  // namespace
}  // namespace tilesolve::testing
