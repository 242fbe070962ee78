/* The C API. A call works in place, on a host or GPU array, and returns when it is done. A routine
 * on one triangle neither reads nor writes the other. Batches, at the end, have their own rules. */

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
  TILESOLVE_SINGULAR = 3,              /**< A bad pivot, too low a rank, or an overflow. */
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

enum tilesolve_pivoting { TILESOLVE_PARTIAL_PIVOTING = 30, TILESOLVE_NO_PIVOTING = 31 };

enum tilesolve_arithmetic {
  TILESOLVE_ARITHMETIC_AUTO = 40,
  TILESOLVE_ARITHMETIC_NATIVE = 41,
  TILESOLVE_ARITHMETIC_RESIDUES = 42
};

enum tilesolve_warning {
  TILESOLVE_NEARLY_SINGULAR = 50,
  TILESOLVE_LARGE_JITTER = 51 /**< Automatic jitter has changed a diagonal entry by over 10%. */
};

/** What a batch does with each n x n matrix A. A square result is written whole. */
enum tilesolve_routine {
  TILESOLVE_CHOLESKY = 60, /**< L or U, with zeros in the other triangle. */
  TILESOLVE_INVERSE = 61,
  TILESOLVE_FACTOR_OF_INVERSE = 62,
  TILESOLVE_SOLVE = 63,               /**< The n x nrhs matrix X, where A X = B. */
  TILESOLVE_INVERSE_FROM_FACTOR = 64, /**< For these four, A's place is taken by its factor. */
  TILESOLVE_SOLVE_WITH_FACTOR = 65,
  TILESOLVE_FORWARD_SUBSTITUTION = 66, /**< X, where L X = B and A = L L^H. This whitens B. */
  TILESOLVE_BACK_SUBSTITUTION = 67,    /**< X, where L^H X = B. */
  TILESOLVE_GENERAL_INVERSE = 68, /**< The last three take any matrix, by LU. */
  TILESOLVE_GENERAL_SOLVE = 69,
  TILESOLVE_LOG_DETERMINANT = 70 /**< 2 x 1: the sign, and the logarithm of the magnitude. */
};

/* These four have CBLAS's values. A call's layout holds for all its arrays. */
enum tilesolve_layout { TILESOLVE_ROW_MAJOR = 101, TILESOLVE_COLUMN_MAJOR = 102 };
enum tilesolve_op { TILESOLVE_NO_TRANS = 111, TILESOLVE_TRANS = 112, TILESOLVE_CONJ_TRANS = 113 };
enum tilesolve_uplo { TILESOLVE_UPPER = 121, TILESOLVE_LOWER = 122 };
enum tilesolve_side { TILESOLVE_LEFT = 141, TILESOLVE_RIGHT = 142 };

/** The release, as "major.minor.patch". */
const char* tilesolve_version(void);

/** Why this thread's last call failed, or "" if it did not. Valid until its next call. */
const char* tilesolve_last_error(void);

/** LAPACK's info for this thread's last call: the row or column that failed, from 1, or 0. */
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

/** How later calls multiply. RESIDUES uses integer tensor cores, and AUTO does so to factor and
 * invert where that is faster. At first it is what TILESOLVE_ARITHMETIC says, or else AUTO. */
int tilesolve_set_arithmetic(tilesolve_context* context, int arithmetic);

/** The tile size of later calls. 0, as at first, chooses one for the machine. */
int tilesolve_set_tile_size(tilesolve_context* context, int64_t tile_size);

/** Later calls that factor by Cholesky first add this finite amount to the diagonal, and all their
 * results are those of that matrix. At first it is 0. */
int tilesolve_set_jitter(tilesolve_context* context, double amount);

/** In place of a set amount, they add nothing if that works, and otherwise the least of 1e-10,
 * 1e-9, ... 1e-2 times the mean diagonal entry that does; in single precision, from 1e-6. They keep
 * a backup of the triangle in host memory, and put it back if all fail. */
int tilesolve_set_automatic_jitter(tilesolve_context* context);

/** Sets `*amount` to what the context's last Cholesky factorization that succeeded has added. */
int tilesolve_get_jitter_used(const tilesolve_context* context, double* amount);

/** `column` counts from 1, and `message` is valid until the handler returns. */
typedef void tilesolve_warning_handler(int warning, int64_t column, const char* message,
                                       void* data);

/** With a handler, the calls that factor a square matrix by Cholesky or LU find out whether it is
 * singular to within rounding. If so, they name a dependent column to the handler, and succeed all
 * the same. It gets `data`, and must not use this context. Null, as at first, ends this. */
int tilesolve_set_warning_handler(tilesolve_context* context, tilesolve_warning_handler* handler,
                                  void* data);

/* Below, every matrix is in the call's `precision` and `layout`, and `uplo` names A's triangle. The
 * argument after a matrix is how many entries apart its columns are, or if it is row-major, its
 * rows. The scalar results are in host memory. Each may be null, and is set only on success. */

/** Factors A = L L^H or U^H U. `rcond` estimates 1 / (|A| |inv(A)|) in the 1-norm, in O(N^2).
 * @param[in,out] a n x n. Its triangle is overwritten by L or U. */
int tilesolve_potrf(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* a, int64_t lda, double* log_determinant, double* rcond);

/** Replaces the n x nrhs matrix B by the solution of A X = B, given potrf's factor.
 * As in LAPACK, neither is checked: a singular factor, or a NaN in it or in B, passes NaNs or
 * infinities on to the solution, and the call succeeds.
 * @param[in] factor n x n.
 * @param[in,out] b n x nrhs, overwritten by X. */
int tilesolve_potrs(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb);

/** Replace B by inv(L) B, and by L B, where A = L L^H whichever triangle holds potrf's factor.
 * If its diagonal is not positive, they return TILESOLVE_NOT_POSITIVE_DEFINITE and change nothing.
 * @param[in] factor n x n.
 * @param[in,out] b n x nrhs, overwritten. */
int tilesolve_whiten(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb);
int tilesolve_unwhiten(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                       int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb);

/** Extends potrf's factor of A to that of [A cross; cross^H corner], in O(n^2 k). If that is not
 * positive definite, no array changes, and the info counts all n + k rows. A set amount of jitter
 * goes to the corner, and an automatic one is refused.
 * @param[in,out] factor n + k square, with A's factor in its first n rows and columns.
 * @param[in] cross n x k.
 * @param[in] corner k x k, given by its triangle. */
int tilesolve_extend(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     int64_t k, void* factor, int64_t lda, const void* cross, int64_t ld_cross,
                     const void* corner, int64_t ld_corner, double* log_determinant);

/** potrf and potrs.
 * @param[in,out] a n x n. Its triangle is overwritten by the factor.
 * @param[in,out] b n x nrhs, overwritten by X. */
int tilesolve_posv(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                   int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb);

/** Replaces potrf's factor by that triangle of the inverse of A.
 * @param[in,out] factor n x n. Its triangle is overwritten. */
int tilesolve_potri(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* factor, int64_t lda);

/** potrf and potri as one task graph, which is faster. The determinant is A's.
 * @param[in,out] a n x n. Its triangle is overwritten by that of the inverse. */
int tilesolve_invert(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     void* a, int64_t lda, double* log_determinant);

/** Replaces a triangle of A by the Cholesky factor of its inverse. The determinant is A's.
 * @param[in,out] a n x n. Its triangle is overwritten. */
int tilesolve_factor_of_inverse(tilesolve_context* context, int precision, int layout, int uplo,
                                int64_t n, void* a, int64_t lda, double* log_determinant);

/** posv by a factor in lower precision, and refinement. A changes only by the jitter, unless
 * `*fell_back` is 1: then the refinement gave up, and A holds its factor.
 * @param[in,out] a n x n.
 * @param[in,out] b n x nrhs, overwritten by X. */
int tilesolve_posv_mixed(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                         int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb, int* fell_back);

/* LU of general matrices. `ipiv` is in host memory, and has min(m, n) entries. As in LAPACK, the
 * i-th is the row that was swapped with row i, both counted from 1, in either layout. */

/** Factors the m x n matrix P A = L U. If a pivot is zero or not finite, it finishes, and returns
 * TILESOLVE_SINGULAR. No pivoting is stable only for some matrices, such as diagonally dominant
 * ones; `ipiv` then gets 1, 2, 3 and so on.
 * @param[in,out] a m x n, overwritten by U, and under it by L without its unit diagonal.
 * @param[out] ipiv min(m, n) entries. */
int tilesolve_getrf(tilesolve_context* context, int precision, int layout, int pivoting, int64_t m,
                    int64_t n, void* a, int64_t lda, int64_t* ipiv);

/** Replaces the n x nrhs matrix B by the solution of op(A) X = B, given getrf's results.
 * Like potrs, it passes a zero pivot or a NaN on to the solution, and succeeds.
 * @param[in] factors n x n.
 * @param[in] ipiv n entries.
 * @param[in,out] b n x nrhs, overwritten by X. */
int tilesolve_getrs(tilesolve_context* context, int precision, int layout, int op, int64_t n,
                    int64_t nrhs, const void* factors, int64_t lda, const int64_t* ipiv, void* b,
                    int64_t ldb);

/** getrf with partial pivoting, and getrs. After TILESOLVE_SINGULAR, B is unchanged.
 * @param[in,out] a n x n, overwritten by its factors.
 * @param[out] ipiv n entries.
 * @param[in,out] b n x nrhs, overwritten by X. */
int tilesolve_gesv(tilesolve_context* context, int precision, int layout, int64_t n, int64_t nrhs,
                   void* a, int64_t lda, int64_t* ipiv, void* b, int64_t ldb);

/** Replaces getrf's factors by the inverse of A. A pivot that is zero or not finite leaves them
 * unchanged.
 * @param[in,out] factors n x n, overwritten by the inverse.
 * @param[in] ipiv n entries. */
int tilesolve_getri(tilesolve_context* context, int precision, int layout, int64_t n, void* factors,
                    int64_t lda, const int64_t* ipiv);

/** The determinant of A, given getrf's results, as (sign_real + i sign_imag) exp(log_magnitude).
 * The sign has magnitude 1. A singular matrix gives 0 and minus infinity, and the call succeeds.
 * Without pivoting, so may one that is not singular, after getrf has failed.
 * @param[in] factors n x n.
 * @param[in] ipiv n entries. */
int tilesolve_log_determinant(tilesolve_context* context, int precision, int layout, int64_t n,
                              const void* factors, int64_t lda, const int64_t* ipiv,
                              double* log_magnitude, double* sign_real, double* sign_imag);

/* QR, in LAPACK's storage. `tau` is a contiguous host or GPU array in the call's precision.
 * On real data, unmqr and ungqr are LAPACK's ormqr and orgqr. */

/** Factors the m x n matrix A = Q R: R on and above the diagonal, and k = min(m, n) Householder
 * vectors below it. `tau` gets their k scalars.
 * @param[in,out] a m x n, overwritten by its factors.
 * @param[out] tau min(m, n) entries. */
int tilesolve_geqrf(tilesolve_context* context, int precision, int layout, int64_t m, int64_t n,
                    void* a, int64_t lda, void* tau);

/** Replaces the m x n matrix C by op(Q) C, or on the right by C op(Q). Q is given by the first k
 * columns of geqrf's factors, which have m rows, or on the right n. On complex data, op cannot be
 * TILESOLVE_TRANS.
 * @param[in] factors m x k on the left, or n x k on the right.
 * @param[in] tau k entries.
 * @param[in,out] c m x n, overwritten by the product. */
int tilesolve_unmqr(tilesolve_context* context, int precision, int layout, int side, int op,
                    int64_t m, int64_t n, int64_t k, const void* factors, int64_t lda,
                    const void* tau, void* c, int64_t ldc);

/** Sets the m x n matrix `q` to the first n <= m columns of Q, given the first k columns of geqrf's
 * factors. Unlike LAPACK's, it writes to an array of its own.
 * @param[in] factors m x k.
 * @param[in] tau k entries.
 * @param[out] q m x n. */
int tilesolve_ungqr(tilesolve_context* context, int precision, int layout, int64_t m, int64_t n,
                    int64_t k, const void* factors, int64_t lda, const void* tau, void* q,
                    int64_t ldq);

/** For the m x n matrix A and the m x nrhs matrix B, sets the n x nrhs matrix X to the solution of
 * least squares if m >= n, or else to the shortest solution of A X = B. A is overwritten, and B is
 * not. `residual_norms` gets the lengths of the nrhs columns of B - A X.
 * If the columns depend on each other to within rounding, whatever their units, A lacks full rank:
 * the call returns TILESOLVE_SINGULAR, with X unchanged.
 * @param[in,out] a m x n.
 * @param[in] b m x nrhs.
 * @param[out] x n x nrhs.
 * @param[out] residual_norms nrhs entries on the host, or null. */
int tilesolve_gels(tilesolve_context* context, int precision, int layout, int64_t m, int64_t n,
                   int64_t nrhs, void* a, int64_t lda, const void* b, int64_t ldb, void* x,
                   int64_t ldx, double* residual_norms);

/* Batches: one routine on many matrices of one size, and the fastest way in for one small matrix.
 * Each matrix gets an info. One that fails has NaN for its result, and leaves the others right.
 *      0      It succeeded.
 *      1 to n That pivot is not positive and finite, or for LU, is zero or not finite.
 *      n + 1  The result overflows.
 *      -1     The symmetry check found a pair that differs.
 *      -2     That check, or LU, found a NaN or an infinity in A. */

/** The arrays are all on the host, or all on one GPU. A stride is how many entries apart their
 * matrices are; an input's may be 0. The result is either apart from the inputs, or is B itself in
 * a solve, and otherwise A itself. The context's jitter holds for each matrix that Cholesky
 * factors. */
typedef struct tilesolve_batch {
  int routine;
  int precision;
  int layout;
  int uplo; /**< The triangle of A that is used, and that of a factor. LU ignores it. */
  int64_t count;
  int64_t n;
  int64_t nrhs;
  const void* a;
  int64_t lda;
  int64_t stride_a;
  const void* b;
  int64_t ldb;
  int64_t stride_b;
  void* result;
  int64_t ld_result;
  int64_t stride_result;
  /** If not 0, both triangles are read, and a matrix fails if some |a_ij - conj(a_ji)| is over
   * this share of sqrt(a_ii a_jj). */
  double symmetry_tolerance;
} tilesolve_batch;

/** Runs the whole batch. If any matrix fails, the status, message and last info are the first
 * one's. Messages, and those of warnings, begin with the matrix's number, from 0.
 * @param[out] info `count` entries on the host, or null.
 * @param[out] jitters The same, for what was added to each diagonal. */
int tilesolve_run_batch(tilesolve_context* context, const tilesolve_batch* batch, int32_t* info,
                        double* jitters);

/** Sets `*bytes` to the workspace that tilesolve_enqueue_batch needs. */
int tilesolve_batch_workspace(const tilesolve_context* context, const tilesolve_batch* batch,
                              int64_t* bytes);

/** Puts a batch of GPU arrays on a cudaStream_t, and returns. It neither waits nor allocates, so a
 * CUDA graph can capture it. It seeks no warnings, and refuses an automatic jitter and forced
 * residues. A matrix that fails shows in `info` alone. For host arrays it waits.
 * @param[out] info `count` entries, in the same memory as the arrays.
 * @param workspace There too, and aligned to 256 bytes. It is in use until the work is done. */
int tilesolve_enqueue_batch(tilesolve_context* context, const tilesolve_batch* batch, void* stream,
                            int32_t* info, void* workspace, int64_t workspace_bytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
