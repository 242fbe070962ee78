#include <stdio.h>
#include <tilesolve/tilesolve.h>

int main(void) {
  double a[] = {4, 2, 2, 5};
  tilesolve_context* context;
  int status = tilesolve_create(&context, TILESOLVE_AUTO, NULL, 0, 0);
  if (status == TILESOLVE_SUCCESS) {
    status = tilesolve_invert(context, TILESOLVE_DOUBLE, TILESOLVE_ROW_MAJOR, TILESOLVE_LOWER, 2, a,
                              2, NULL);
  }
  if (status == TILESOLVE_SUCCESS) {
    printf("inverse %g %g %g\n", a[0], a[2], a[3]);
  } else {
    fprintf(stderr, "%s\n", tilesolve_last_error());
  }
  tilesolve_destroy(context);
  return status;
}
