#include "tiles/core/kernel.hpp"

#include <array>
#include <cstddef>
#include <limits>

#include "tiles/core/call.hpp"
#include "tiles/core/flops.hpp"
#include "tiles/core/tuning.hpp"

namespace tilesolve::detail {
namespace {

double mnk(const Call& call) {
  const View& a = call.operands[0];
  const Index depth = a.type == ElementType::Byte ? call.operation.depth : a.op_cols();
  return static_cast<double>(call.last().rows) * static_cast<double>(call.last().cols) *
         static_cast<double>(depth);
}
double two_mnk(const Call& call) { return 2 * mnk(call); }
double third_mnk(const Call& call) { return mnk(call) / 3; }
// With a triangular factor, it stands for a trmm.
double of_records(const Call& call) {
  return call.operation.factor_part == Part::Full ? two_mnk(call) : mnk(call);
}
double of_lu(const Call& call) { return flops_of_lu(call.last().rows, call.last().cols); }
double of_qr(const Call& call) { return 2 * of_lu(call); }
double zero(const Call& /*call*/) { return 0; }

// A row that leaves a fact out does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"
constexpr auto kernel_table = [] {
  using tuning::widest_herk;
  using K = Kernel;
  using Kind = KernelFacts::Kind;
  using Typed = KernelFacts::Typed;
  constexpr Index any = std::numeric_limits<int>::max();
  // clang-format off
  return std::to_array<KernelFacts>({
    // kernel           name              kind          typed_by      operations  off_diagonal       widest_piece repays_alignment
    {K::gemm,           "gemm",           Kind::update, Typed::last,  two_mnk,    K::gemm,           any,         false},
    {K::herk,           "herk",           Kind::update, Typed::last,  mnk,        K::gemm,           widest_herk, true},
    {K::hemm,           "hemm",           Kind::update, Typed::last,  two_mnk,    K::hemm,           any,         false},
    {K::trsm,           "trsm",           Kind::update, Typed::last,  mnk,        K::trsm,           any,         false},
    {K::trmm,           "trmm",           Kind::update, Typed::last,  mnk,        K::trmm,           any,         true},
    {K::potrf,          "potrf",          Kind::update, Typed::last,  third_mnk,  K::potrf,          any,         false},
    {K::trtri,          "trtri",          Kind::update, Typed::last,  third_mnk,  K::trtri,          any,         false},
    {K::lauum,          "lauum",          Kind::update, Typed::last,  third_mnk,  K::lauum,          any,         false},
    {K::lacpy,          "lacpy",          Kind::copy,   Typed::none,  zero,       K::lacpy,          any,         false},
    {K::generate,       "generate",       Kind::update, Typed::last,  zero,       K::generate,       any,         false},
    {K::geadd,          "geadd",          Kind::update, Typed::first, zero,       K::geadd,          any,         false},
    {K::mirror,         "mirror",         Kind::update, Typed::last,  zero,       K::mirror,         any,         false},
    {K::reduce_rows,    "reduce_rows",    Kind::update, Typed::first, zero,       K::reduce_rows,    any,         false},
    {K::max_abs,        "max_abs",        Kind::update, Typed::last,  zero,       K::max_abs,        any,         false},
    {K::scan_diagonal,  "scan_diagonal",  Kind::update, Typed::last,  zero,       K::scan_diagonal,  any,         false},
    {K::getrf,          "getrf",          Kind::panel,  Typed::last,  of_lu,      K::getrf,          any,         true},
    {K::plan_swaps,     "plan_swaps",     Kind::update, Typed::none,  zero,       K::plan_swaps,     any,         false},
    {K::laswp,          "laswp",          Kind::update, Typed::last,  zero,       K::laswp,          any,         false},
    {K::geqrf,          "geqrf",          Kind::panel,  Typed::last,  of_qr,      K::geqrf,          any,         true},
    {K::scale_rows,     "scale_rows",     Kind::update, Typed::last,  zero,       K::scale_rows,     any,         false},
    {K::balance,        "balance",        Kind::update, Typed::none,  zero,       K::balance,        any,         false},
    {K::to_residues,    "to_residues",    Kind::update, Typed::first, zero,       K::to_residues,    any,         false},
    {K::residue_gemm,   "residue_gemm",   Kind::update, Typed::last,  of_records, K::residue_gemm,   any,         false},
    {K::residue_herk,   "residue_herk",   Kind::update, Typed::last,  mnk,        K::residue_gemm,   any,         false},
    {K::add_non_finite, "add_non_finite", Kind::update, Typed::last,  zero,       K::add_non_finite, any,         false},
  });
  // clang-format on
}();
#pragma GCC diagnostic pop

constexpr bool has_each_kernel_in_order() {
  for (std::size_t row = 0; row < kernel_table.size(); ++row) {
    if (kernel_table[row].kernel != static_cast<Kernel>(row)) return false;
  }
  return kernel_table.size() == static_cast<std::size_t>(Kernel::count);
}
static_assert(has_each_kernel_in_order(), "the table needs one row for each Kernel, in its order");

}  // namespace

const KernelFacts& facts_of(Kernel kernel) {
  return kernel_table.at(static_cast<std::size_t>(kernel));
}

}  // namespace tilesolve::detail
