#include <cstdio>
#include <filesystem>
#include <tilesolve/tilesolve.hpp>
#include <vector>

int main() {
  std::filesystem::current_path("/");  // the GPU module must be found from anywhere
  tilesolve::Context context;
  std::puts(context.description().c_str());

  std::vector<double> a{4, 2, 2, 5};
  tilesolve::invert(context.wrap(a.data(), 2, 2, 2));
  std::printf("inverse %g %g %g\n", a[0], a[1], a[3]);

  // Exceptions are caught by their own type and by their bases', across the library's boundary.
  a = {1, 2, 2, 1};
  try {
    tilesolve::cholesky(context.wrap(a.data(), 2, 2, 2));
  } catch (const tilesolve::NotPositiveDefinite& error) {
    std::printf("not positive definite at %d\n", static_cast<int>(error.info()));
  }
  try {
    tilesolve::cholesky(context.wrap(a.data(), 2, 1, 2));
  } catch (const tilesolve::Error& error) {
    if (dynamic_cast<const tilesolve::InvalidArgument*>(&error) != nullptr) std::puts(error.what());
  }
}
