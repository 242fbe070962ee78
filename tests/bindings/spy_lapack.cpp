// Stands in for the system's LAPACK, and only tells which of its routines are called.

#include <cstdio>

#pragma GCC visibility push(default)

extern "C" {

int spy_calls = 0;

#define SPY_ON(name)                        \
  void name##_() {                          \
    ++spy_calls;                            \
    std::fputs("spy: " #name "\n", stderr); \
  }
#define SPY_ON_ALL(name) SPY_ON(s##name) SPY_ON(d##name) SPY_ON(c##name) SPY_ON(z##name)

SPY_ON_ALL(potrf)
SPY_ON_ALL(potrs)
SPY_ON_ALL(posv)
SPY_ON_ALL(potri)
SPY_ON_ALL(trtri)
SPY_ON_ALL(lauum)
SPY_ON_ALL(getrf)
SPY_ON_ALL(getrs)
SPY_ON_ALL(gesv)
SPY_ON_ALL(getri)
}

#pragma GCC visibility pop
