#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "tiles/core/task.hpp"

namespace tilesolve::detail {

struct RowFold {
  Reduction reduction;
  /// What a triangle stands for.
  Symmetry symmetry = Symmetry::Hermitian;
  double scale = 1;
};

/// Collects the tasks of an algorithm in program order. Operands and triangles are given as the
/// algorithm sees them, and are rewritten here into what is stored. A task whose result is empty
/// is dropped. Triangular and Hermitian operands are single tiles, but for herk's result.
class Flow {
 public:
  void begin_stage(const char* name);
  /// Ends a round of the stage's outer loop.
  void end_step() { ++step_; }
  /// These set the Urgency of the next task.
  Flow& high_priority();
  Flow& urgent();
  Flow& urgent_if(bool condition) { return condition ? urgent() : *this; }
  /// The next task is the whole stage, and placement makes its steps as deep as it can.
  Flow& in_steps();

  void gemm(Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c);
  /// The lower triangle of C = alpha A A^H + beta C.
  void herk(Scalar alpha, const Block& a, Scalar beta, const Block& c,
            Symmetry symmetry = Symmetry::Hermitian);
  /// C = alpha A B + beta C, for an A that is given by its lower triangle.
  void hemm(Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c,
            Symmetry symmetry);
  void trsm(Side side, Part part, Diag diag, Scalar alpha, const Block& a, const Block& b);
  void trmm(Side side, Part part, Diag diag, Scalar alpha, const Block& a, const Block& b);

  // These three work on the lower triangle.
  void potrf(const Block& a, Report& pivots);
  void trtri(Diag diag, const Block& a);
  void lauum(const Block& a);

  // These three work on a panel: the tiles of one column, from the diagonal down.
  void getrf(const Block& ipiv, const Block& panel);
  void getrf_without_pivoting(const Block& panel);
  /// Each workspace has a row for each reflector, and the panel's width.
  void geqrf(const Block& tau, const Block& work, const Block& more_work, const Block& panel);

  /// Turns one panel's pivots into what laswp takes.
  void plan_swaps(const Block& ipiv, const Block& plan);
  /// The swaps within the tile row `top`, and those between it and the rows below.
  void laswp(Direction direction, const Block& plan, const Block& top);
  void laswp(const Block& plan, const Block& top, const Block& below);
  /// A = diag(tau) A, for one tile row.
  void scale_rows(const Block& tau, const Block& a);

  /// A = the pattern + beta A.
  void generate(Pattern pattern, Part part, const Block& a, Scalar beta = 0);
  /// B = A + beta B, or diag(rows) A diag(cols) + beta B.
  void geadd(Part part, const Block& a, Scalar beta, const Block& b);
  void geadd(Part part, const Block& rows, const Block& a, const Block& cols, Scalar beta,
             const Block& b);
  void mirror(Symmetry symmetry, Part part, const Block& a);

  void reduce_rows(const RowFold& fold, Part part, const Block& a, const Block& results);
  void row_dots(const Block& a, const Block& b, const Block& results);
  void max_abs(Part part, const Block& a, Report& report);
  void scan_diagonal(Part part, const Block& a, Report& report);

  // The rewriting emits these four. A matrix of records is seen with a row for each record.
  void balance(const Block& left_maxima, const Block& right_maxima, const Block& exponents);
  void to_residues(Operation conversion, const Block& a, const std::optional<Block>& exponents,
                   const Block& records);
  /// What the gemm or herk `product` does to C, as A B^T on records.
  void residue_product(Operation product, const Block& a, const Block& b, const Operand& c);
  /// What the residues of that gemm or herk have omitted.
  void add_non_finite(const Task& product);

  /// Sets Task::in_cholesky for the tasks so far.
  void mark_as_cholesky();
  /// Sets Task::stops_at_failed_pivot likewise. The caller must wait before its next flow.
  void stop_at_failed_pivot();
  /// Lets the tasks so far multiply in half precision. The first step's are twice as exact: most of
  /// a covariance matrix cancels there, and their rounding errors would outweigh all the others.
  void allow_half_precision();

  [[nodiscard]] std::vector<Task> tasks() && { return std::move(tasks_); }

 private:
  void product(Operation operation, Block a, Block b, Block c);
  void triangular(Operation operation, Block a, Block b);
  void unary(Operation operation, Access access, const Block& a);
  void add(const Operation& operation, std::initializer_list<Operand> operands,
           std::optional<int> stationary_input = std::nullopt);

  std::vector<Task> tasks_;
  const char* stage_ = "";
  int stage_number_ = 0;
  Index step_ = 0;
  Urgency urgency_ = Urgency::None;
  bool in_steps_ = false;
};

}  // namespace tilesolve::detail
