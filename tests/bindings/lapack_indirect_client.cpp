// Names no LAPACK routine, like a program that calls LAPACKE. The layer must still be linked.

#include <dlfcn.h>

#include <string_view>

int main() {
  Dl_info found{};
  if (dladdr(dlsym(RTLD_DEFAULT, "dpotrf_"), &found) == 0) return 1;
  return std::string_view(found.dli_fname).ends_with("libtilesolve_lapack.so") ? 0 : 1;
}
