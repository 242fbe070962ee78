/* The C API. Every call works in place, on a host or GPU array, and returns when it is done.
 * A routine on one triangle neither reads nor writes the other. */

#ifndef TILESOLVE_H
#define TILESOLVE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* All constants are passed as int. Their values will not change, and no two kinds share one, so
 * arguments in the wrong order are refused. */

/** What a call returns, unless it says otherwise. */
enum tilesolve_status {
  TILESOLVE_SUCCESS = 0,
  TILESOLVE_INVALID_ARGUMENT = 1,      /**< No array has changed. */
  TILESOLVE_NOT_POSITIVE_DEFINITE = 2, /**< The triangle is overwritten, and B is not. */
  TILESOLVE_SINGULAR = 3,              /**< A bad diagonal entry, or an inverse that overflows. */
  TILESOLVE_OUT_OF_MEMORY = 4,
  TILESOLVE_DEVICE_ERROR = 5, /**< A GPU is missing or has failed. */
  TILESOLVE_INTERNAL_ERROR = 6
};

enum tilesolve_backend { TILESOLVE_AUTO = 10, TILESOLVE_CUDA = 11, TILESOLVE_CPU = 12 };

enum tilesolve_precision {
  TILESOLVE_SINGLE = 20,
  TILESOLVE_DOUBLE = 21,
  TILESOLVE_COMPLEX_SINGLE = 22,
  TILESOLVE_COMPLEX_DOUBLE = 23
};

/* These two have CBLAS's values. A call's layout holds for all its arrays. */
enum tilesolve_layout { TILESOLVE_ROW_MAJOR = 101, TILESOLVE_COLUMN_MAJOR = 102 };
enum tilesolve_uplo { TILESOLVE_UPPER = 121, TILESOLVE_LOWER = 122 };

/** The release, as "major.minor.patch". */
const char* tilesolve_version(void);

/** Why this thread's last call failed, or "" if it did not. Valid until its next call. */
const char* tilesolve_last_error(void);

/** LAPACK's info for this thread's last call: the row that failed, counted from 1, or 0. */
int64_t tilesolve_last_info(void);

/** Devices, with their streams and memory. Use one from one thread at a time. */
typedef struct tilesolve_context tilesolve_context;

/** `devices` has `device_count` CUDA ids; none means every GPU. `device_memory` is the most bytes
 * to use on each; 0 means what is free. After a failure, `*context` is null. */
int tilesolve_create(tilesolve_context** context, int backend, const int* devices,
                     int64_t device_count, int64_t device_memory);

/** Null is allowed. */
void tilesolve_destroy(tilesolve_context* context);

/** Sets `*backend` to TILESOLVE_CUDA or TILESOLVE_CPU. */
int tilesolve_get_backend(const tilesolve_context* context, int* backend);

/** Later calls run after the work in this cudaStream_t. Null is the default stream. */
int tilesolve_set_stream(tilesolve_context* context, void* stream);

/* Below, the scalar results are in host memory. Each may be null, and is set only on success. */

/** Factors A = L L^H or U^H U. `rcond` estimates 1 / (|A| |inv(A)|) in the 1-norm, in O(N^2). */
int tilesolve_potrf(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* a, int64_t lda, double* log_determinant, double* rcond);

/** Replaces the n x nrhs matrix B by the solution of A X = B, given potrf's factor.
 * As in LAPACK, neither is checked: a singular factor, or a NaN in it or in B, passes NaNs or
 * infinities on to the solution, and the call succeeds. */
int tilesolve_potrs(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb);

/** potrf and potrs. */
int tilesolve_posv(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                   int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb);

/** Replaces potrf's factor by that triangle of the inverse of A. */
int tilesolve_potri(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* factor, int64_t lda);

/** potrf and potri as one task graph, which is faster. The determinant is A's. */
int tilesolve_invert(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     void* a, int64_t lda, double* log_determinant);

/** Replaces a triangle of A by the Cholesky factor of its inverse. The determinant is A's. */
int tilesolve_factor_of_inverse(tilesolve_context* context, int precision, int layout, int uplo,
                                int64_t n, void* a, int64_t lda, double* log_determinant);

/** posv by a factor in lower precision, and refinement. A is unchanged, unless `*fell_back` is 1:
 * then the refinement gave up, and A holds its factor. */
int tilesolve_posv_mixed(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                         int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb, int* fell_back);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
