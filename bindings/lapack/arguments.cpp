#include "bindings/lapack/arguments.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace tilesolve::lapack {
namespace {

bool is_one_of(std::string_view letters, char flag) {
  return letters.find(upper_case(flag)) != std::string_view::npos;
}

int first_false(std::initializer_list<bool> verdicts) {
  const bool* bad = std::ranges::find(verdicts, false);
  return bad == verdicts.end() ? 0 : static_cast<int>(bad - verdicts.begin()) + 1;
}

}  // namespace

int first_bad_argument(const Request& request) {
  const bool uplo = is_one_of("LU", request.uplo);
  const bool diag = is_one_of("NU", request.diag);
  const bool trans = is_one_of("NTC", request.trans);
  const bool m = request.m >= 0;
  const bool n = request.n >= 0;
  const bool nrhs = request.nrhs >= 0;
  const bool lda = request.lda >= std::max<Index>(request.m, 1);
  const bool ldb = request.ldb >= std::max<Index>(request.n, 1);
  const bool lwork = request.lwork >= std::max<Index>(request.n, 1) || request.is_query();
  constexpr bool array = true;

  switch (request.routine) {
    case Routine::potrf:
    case Routine::potri:
    case Routine::lauum:
      return first_false({uplo, n, array, lda});
    case Routine::potrs:
    case Routine::posv:
      return first_false({uplo, n, nrhs, array, lda, array, ldb});
    case Routine::trtri:
      return first_false({uplo, diag, n, array, lda});
    case Routine::getrf:
      return first_false({m, n, array, lda});
    case Routine::getrs:
      return first_false({trans, n, nrhs, array, lda, array, array, ldb});
    case Routine::gesv:
      return first_false({n, nrhs, array, lda, array, array, ldb});
    case Routine::getri:
      return first_false({n, array, lda, array, array, lwork});
  }
  return 0;
}

}  // namespace tilesolve::lapack
