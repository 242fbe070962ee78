#include <stdio.h>

void dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info);

int main(void) {
  double a[] = {4, 2, 2, 5};
  const int n = 2;
  int info = -1;
  dpotrf_("L", &n, a, &n, &info);
  printf("factor %g %g %g, info %d\n", a[0], a[1], a[3], info);
  dpotrf_("X", &n, a, &n, &info); /* with no xerbla_ of the program's own */
  return info == -1 ? 0 : 1;
}
