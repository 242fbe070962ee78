#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "tests/support/cases.hpp"
#include "tests/support/general.hpp"
#include "tests/support/nearby.hpp"

namespace tilesolve::testing {
namespace {

using Routine = BatchRoutine;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Matrices with padding between their lines and between each other. It and what lies outside
// `part` hold a value that would spoil any result.
template <Element T>
class Stacked {
 public:
  Stacked(const Context& context, const std::vector<Dense>& matrices, Part part, bool by_rows)
      : rows_(matrices[0].rows),
        cols_(matrices[0].cols),
        strides_(strides_for(by_rows)),
        array_(context, filled(matrices, part)) {}

  Stack stack() {
    return {array_.data(), strides_.row_stride, strides_.col_stride, strides_.matrix_stride};
  }

  /// Also expects its padding to be as it was.
  Dense operator[](Index matrix) {
    const T* first = array_.values().data() + matrix * strides_.matrix_stride;
    Dense values(rows_, cols_);
    for_each_index(rows_, cols_, Part::Full,
                   [&](Index i, Index j) { values(i, j) = first[offset_of(i, j)]; });
    EXPECT_EQ(std::count(first, first + strides_.matrix_stride, poison),
              strides_.matrix_stride - rows_ * cols_);
    return values;
  }

 private:
  static constexpr T poison = -1e30F;

  [[nodiscard]] Stack strides_for(bool by_rows) const {
    const Index size = (rows_ + 1) * (cols_ + 1) + 2;
    return by_rows ? Stack::row_major(nullptr, cols_ + 1, size)
                   : Stack::column_major(nullptr, rows_ + 1, size);
  }
  [[nodiscard]] Index offset_of(Index i, Index j) const {
    return i * strides_.row_stride + j * strides_.col_stride;
  }
  [[nodiscard]] std::vector<T> filled(const std::vector<Dense>& matrices, Part part) const {
    std::vector<T> array(matrices.size() * strides_.matrix_stride, poison);
    for (Index m = 0; m < std::ssize(matrices); ++m) {
      for_each_index(rows_, cols_, part, [&](Index i, Index j) {
        array[m * strides_.matrix_stride + offset_of(i, j)] = detail::narrow<T>(matrices[m](i, j));
      });
    }
    return array;
  }

  Index rows_;
  Index cols_;
  Stack strides_;
  Nearby<T> array_;
};

std::vector<std::int32_t> infos_of(const Context& context, const Batch& batch,
                                   Completion completion) {
  if (completion == Completion::Wait) return run(context, batch).info;
  Nearby<std::int32_t> info(context, std::vector<std::int32_t>(batch.count, 99));
  Nearby<float> workspace(
      context, std::vector(workspace_bytes(context, batch, completion) / sizeof(float), NAN));
  enqueue(context, batch, nullptr, info.data(), workspace.bytes());
  return info.values();
}

Dense only(Part part, const Dense& a) {
  Dense kept(a.rows, a.cols);
  for_each_index(a.rows, a.cols, part, [&](Index i, Index j) { kept(i, j) = a(i, j); });
  return kept;
}

Dense lapack_result(Routine routine, Uplo uplo, const Dense& a, const Dense& b) {
  const Dense identity = testing::identity(a.rows, a.rows);
  switch (routine) {
    case Routine::Cholesky:
      return only(part_of(uplo), lapack_factor(uplo, a));
    case Routine::FactorOfInverse:
      return only(part_of(uplo), lapack_factor(uplo, lapack_solution(a, identity)));
    case Routine::Inverse:
    case Routine::InverseFromFactor:
    case Routine::GeneralInverse:
      return lapack_solution(a, identity);
    case Routine::ForwardSubstitution:
      return lapack_substitution(Op::NoTrans, a, b);
    case Routine::BackSubstitution:
      return lapack_substitution(Op::ConjTrans, a, b);
    default:
      return lapack_solution(a, b);
  }
}

// Two matrices, in a layout, a triangle and a way of calling that are drawn at random.
template <Element T>
void expect_as_lapack(const Context& context, Random& random, Routine routine, Index n,
                      bool may_enqueue) {
  const auto toss = [&] { return between(random, 0, 1) == 1; };
  const bool is_factored =
      routine >= Routine::InverseFromFactor && routine < Routine::GeneralInverse;
  const bool solves = routine == Routine::Solve || routine == Routine::GeneralSolve ||
                      (is_factored && routine != Routine::InverseFromFactor);
  Batch batch{routine, precision_of<T>, 2, n, toss() ? 1 : between(random, 2, 80)};
  batch.uplo = toss() ? Uplo::Lower : Uplo::Upper;

  std::vector<Dense> matrices;
  std::vector<Dense> sides;
  std::vector<Dense> expected;
  for (Index m = 0; m < batch.count; ++m) {
    const Dense a = random_positive_definite(random, n, batch.precision);
    sides.push_back(random_matrix(random, n, solves ? batch.nrhs : n, batch.precision));
    expected.push_back(lapack_result(routine, batch.uplo, a, sides.back()));
    matrices.push_back(is_factored ? lapack_factor(batch.uplo, a) : a);
  }
  Stacked<T> a(context, matrices,
               routine >= Routine::GeneralInverse ? Part::Full : part_of(batch.uplo), toss());
  Stacked<T> b(context, sides, Part::Full, toss());
  Stacked<T> apart(context, sides, Part::Full, toss());
  Stacked<T>& result = toss() ? apart : solves ? b : a;
  batch.a = a.stack();
  batch.b = b.stack();
  batch.result = result.stack();

  const auto completion = may_enqueue && toss() ? Completion::InStreamOrder : Completion::Wait;
  EXPECT_THAT(infos_of(context, batch, completion), ElementsAre(0, 0));
  for (Index m = 0; m < batch.count; ++m)
    EXPECT_TRUE(agree(result[m], expected[m], Part::Full, batch.precision));
}

class Batches : public OnEachMachine {};
INSTANTIATE_TEST_SUITE_P(
    On, Batches,
    ::testing::Values(Machine{}, Machine{.device_memory = tight_budget}, Machine{Backend::Cuda},
                      Machine{.backend = Backend::Cuda, .portable = true},
                      Machine{Backend::Cuda, {2, 2}, tight_budget},
                      Machine{.backend = Backend::Cuda, .arithmetic = Arithmetic::Residues}),
    ::testing::PrintToStringParamName());

TEST_P(Batches, MatchLapackInEveryLayout) {
  Random random(5);
  const bool may_enqueue = GetParam().arithmetic != Arithmetic::Residues;
  for (const Routine routine :
       {Routine::Cholesky, Routine::Inverse, Routine::FactorOfInverse, Routine::Solve,
        Routine::InverseFromFactor, Routine::SolveWithFactor, Routine::ForwardSubstitution,
        Routine::BackSubstitution, Routine::GeneralInverse, Routine::GeneralSolve}) {
    for (const Index n : {1, 5, 16, 29, 60, 67, 135}) {
      for (const Precision precision : all_precisions) {
        SCOPED_TRACE(::testing::Message() << "routine " << static_cast<int>(routine) << ", N " << n
                                          << ", precision " << static_cast<int>(precision));
        detail::with_element_type(precision, [&]<class T>() {
          expect_as_lapack<T>(context(), random, routine, n, may_enqueue);
        });
      }
    }
  }
}

// Random matrices need pivoting throughout. Three of them leave a GPU's last block part empty.
template <Element T>
void expect_stable_lu(const Context& context, Random& random, Index n, bool inverts) {
  const auto toss = [&] { return between(random, 0, 1) == 1; };
  const Index nrhs = inverts ? n : between(random, 1, toss() ? 3 : 70);
  Batch batch{inverts ? Routine::GeneralInverse : Routine::GeneralSolve, precision_of<T>, 3, n,
              nrhs};
  batch.may_overwrite_a = toss();
  std::vector<Dense> matrices;
  std::vector<Dense> sides;
  for (Index m = 0; m < batch.count; ++m) {
    matrices.push_back(random_matrix(random, n, n, batch.precision));
    sides.push_back(inverts ? identity(n, n) : random_matrix(random, n, nrhs, batch.precision));
  }
  Stacked<T> a(context, matrices, Part::Full, toss());
  Stacked<T> b(context, sides, Part::Full, toss());
  Stacked<T>& result = inverts && toss() ? a : b;
  batch.a = a.stack();
  batch.b = b.stack();
  batch.result = result.stack();

  EXPECT_THAT(run(context, batch).info, ElementsAre(0, 0, 0));
  for (Index m = 0; m < batch.count; ++m) {
    const double ratio =
        getrs_ratio(Op::NoTrans, matrices[m], result[m], sides[m], batch.precision);
    EXPECT_LT(
        inverts ? std::min(ratio / n, getri_ratio(matrices[m], result[m], batch.precision)) : ratio,
        lapack_threshold);
  }
}

TEST_P(Batches, LuIsStableByEveryRoute) {
  Random random(7);
  const bool is_direct = GetParam().backend == Backend::Cuda && !GetParam().device_memory &&
                         GetParam().arithmetic != Arithmetic::Residues;
  for (const Index n : {2, 8, 9, 31, 33, 96, 150, 200, 257, 512, 513}) {
    for (const Precision precision : all_precisions) {
      for (int draw = 0; draw < 4 && (is_direct || n < 100); ++draw) {
        SCOPED_TRACE(::testing::Message() << "N " << n << ", precision "
                                          << static_cast<int>(precision) << ", draw " << draw);
        detail::with_element_type(precision, [&]<class T>() {
          expect_stable_lu<T>(context(), random, n, draw % 2 == 0);
        });
      }
    }
  }
}

TEST_P(Batches, TheLeastNumberIsABetterPivotThanZero) {
  if (GetParam().device_memory || GetParam().arithmetic == Arithmetic::Residues)
    GTEST_SKIP() << "that takes the tiled solver";
  Nearby<double> a(context(), {0, 1e-320, 1, 0});
  Nearby<double> found(context(), {0, 0});
  run(context(), {.routine = Routine::LogDeterminant,
                  .n = 2,
                  .a = Stack::column_major(a.data(), 2, 0),
                  .result = Stack::column_major(found.data(), 2, 0)});
  EXPECT_THAT(found.values(), ElementsAre(-1, ::testing::DoubleEq(std::log(1e-320))));
}

TEST_P(Batches, AFailureIsThatMatrixsAlone) {
  for (const Index n : {4, 70}) {
    Random random(n);
    std::vector matrices(4, random_positive_definite(random, n, Precision::Double));
    matrices[1](2, 2) = -1;
    matrices[2](3, 1) += 1;
    Stacked<double> a(context(), matrices, Part::Full, false);
    const BatchOutcome outcome =
        run(context(),
            {.count = 4, .n = n, .a = a.stack(), .result = a.stack(), .symmetry_tolerance = 1e-8});

    EXPECT_THAT(outcome.info, ElementsAre(0, 3, -1, 0));
    ASSERT_TRUE(outcome.first_failure);
    EXPECT_EQ(outcome.first_failure->matrix, 1);
    EXPECT_THROW(std::rethrow_exception(outcome.first_failure->error), NotPositiveDefinite);
    const auto is_nan = [](Value entry) { return std::isnan(entry.real()); };
    for (const Index m : {1, 2}) EXPECT_TRUE(std::ranges::all_of(a[m].values, is_nan));
    for (const Index m : {0, 3}) {
      EXPECT_TRUE(
          agree(a[m], lapack_inverse(Uplo::Lower, matrices[m]), Part::Lower, Precision::Double));
    }
  }
}

TEST_P(Batches, BadArgumentsAreNamedAndChangeNothing) {
  Nearby<double> a(context(), {4, 0, 0, 4, 9, 0, 0, 9});
  const Stack stack = Stack::column_major(a.data(), 2, 4);
  const auto expect_refusal = [&](auto change, const std::string& cause) {
    Batch batch{.count = 2, .n = 2, .a = stack, .result = stack};
    change(batch);
    EXPECT_THAT([&] { run(context(), batch); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  expect_refusal([](Batch& b) { b.count = -1; }, "cannot have -1 matrices");
  expect_refusal([](Batch& b) { b.a.data = nullptr; }, "A is null");
  expect_refusal([](Batch& b) { b.a.col_stride = 1; }, "strides of 1 and 1");
  expect_refusal([](Batch& b) { b.result.matrix_stride = 0; }, "keep its matrices apart");
  expect_refusal([](Batch& b) { b.result.matrix_stride = 2; }, "keep its matrices apart");
  expect_refusal([](Batch& b) { b.result = {b.a.data, 2, 1, 4}; }, "its shape and strides");
  expect_refusal([](Batch& b) { b.jitter = Jitter::automatic(); }, "must be apart");
  expect_refusal([](Batch& b) { b.symmetry_tolerance = -1; }, "tolerance");
  expect_refusal([](Batch& b) { b.routine = Routine{99}; }, "no such routine");
  expect_refusal([](Batch& b) { b = {.routine = Routine::LogDeterminant}; }, "order 1 or more");
  EXPECT_THAT(a.values(), ElementsAre(4, 0, 0, 4, 9, 0, 0, 9));

  EXPECT_TRUE(run(context(), {.count = 0, .n = 2}).info.empty());
  EXPECT_THAT(run(context(), {.count = 2, .n = 0}).info, ElementsAre(0, 0));
}

}  // namespace
}  // namespace tilesolve::testing
