#include "tiles/rewrite/rewrite.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/core/flow.hpp"

namespace tilesolve::testing {
namespace {

using namespace detail;

class Rewrite : public ::testing::Test, public TemporaryAllocator {
 protected:
  [[nodiscard]] bool has_columns_as_arrays(const TiledMatrix& /*matrix*/) const override {
    return has_arrays_;
  }
  const TiledMatrix& panel_buffer(const Task& /*task*/, const Layout& layout) override {
    return buffer_ = TiledMatrix{layout};
  }
  const TiledMatrix& temporary(int number, const Layout& layout) override {
    return temporaries_.try_emplace({number, layout}, TiledMatrix{layout}).first->second;
  }

  // The tasks, each with its operands, that factor the second panel and then use it.
  std::vector<std::string> rewritten(const Block& a) {
    Flow flow;
    flow.getrf_without_pivoting(a(from(1), 1));
    flow.lauum(a(1, 1));
    std::vector<std::string> lines;
    for (const Task& task : rewrite(std::move(flow).tasks(), Arithmetic::Native, *this)) {
      std::string& line = lines.emplace_back(task.facts().name);
      for (const Operand& operand : task.operands()) {
        line += operand.block.matrix == &buffer_ ? " buffer " : " A ";
        line += std::to_string(operand.block.rows()) + "x" + std::to_string(operand.block.cols());
      }
    }
    return lines;
  }

  std::vector<Task> inverse_by_residues(const TiledMatrix& a) {
    Flow flow;
    algorithms::invert(flow, Block(a), report_, report_);
    return rewrite(std::move(flow).tasks(), Arithmetic::Residues, *this);
  }

  Report report_;
  const TiledMatrix a_{{.rows = 35, .cols = 25, .tile_size = 10}};
  TiledMatrix buffer_;
  std::map<std::pair<int, Layout>, TiledMatrix> temporaries_;
  bool has_arrays_ = true;
};

TEST_F(Rewrite, LeavesAPanelThatIsOnePlainArray) {
  EXPECT_THAT(rewritten(Block(a_)), ::testing::ElementsAre("getrf A 25x10", "lauum A 10x10"));
}

TEST_F(Rewrite, GathersAPanelWhoseTilesLieApart) {
  has_arrays_ = false;
  EXPECT_THAT(rewritten(Block(a_)),
              ::testing::ElementsAre("geadd A 25x10 buffer 25x10", "getrf buffer 25x10",
                                     "geadd buffer 25x10 A 25x10", "lauum A 10x10"));
}

TEST_F(Rewrite, GathersAPanelThatIsStoredAsARow) {
  EXPECT_THAT(rewritten(transpose(Block(a_))),
              ::testing::ElementsAre("geadd A 15x10 buffer 15x10", "getrf buffer 15x10",
                                     "geadd buffer 10x15 A 10x15", "lauum A 10x10"));
}

// Each stage multiplies each of the 15 tiles under the diagonal, and the last two also five on it.
// TRTRI does so from both sides, but for the five in the first column.
TEST_F(Rewrite, ConvertsEachFactorOfAnInverseOnce) {
  const TiledMatrix a{{.rows = 60, .cols = 60, .tile_size = 10}};
  std::map<std::string, Index> converted;
  for (const Task& task : inverse_by_residues(a)) {
    EXPECT_THAT(task.operation.kernel,
                ::testing::Not(::testing::AnyOf(Kernel::gemm, Kernel::herk, Kernel::trmm)));
    if (task.operation.kernel == Kernel::to_residues)
      converted[task.stage] += task.last().block.tile_rows();
  }
  EXPECT_EQ(converted, (std::map<std::string, Index>{{"POTRF", 15}, {"TRTRI", 30}, {"LAUUM", 20}}));
}

TEST_F(Rewrite, KeepsResiduesWithinAQuarterOfALargeTriangle) {
  const TiledMatrix a{{.rows = 32768, .cols = 32768, .tile_size = 2048}};
  inverse_by_residues(a);
  std::size_t bytes = 0;
  for (const auto& [key, matrix] : temporaries_)
    bytes += matrix.bytes({0, matrix.tile_rows()}, {0, matrix.tile_cols()});
  EXPECT_LE(bytes, a.rows * a.cols / 2 * sizeof(double) / 4);
  EXPECT_TRUE(temporaries_.contains({0, records_for_cholesky(a)}));
}

}  // namespace
}  // namespace tilesolve::testing
