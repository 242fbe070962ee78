#include "tests/support/cases.hpp"

#include <cmath>
#include <span>

#include "tiles/core/grid.hpp"

namespace tilesolve::testing {
namespace {

using namespace detail;

// A NaN in both precisions, and not one that arithmetic gives.
constexpr std::byte marker{0xff};

std::pair<Index, Index> draw_shape(Random& random, int number, Index largest_tile) {
  const Index tile = between(random, largest_tile / 2, largest_tile);
  const Index small_tile = between(random, 2, 9);
  switch (number % 8) {
    case 0:
      return {between(random, 0, 1), tile};
    case 1:
      return {between(random, 2, 7), 1};
    case 2:
      return {between(random, 2, tile - 1), tile};
    case 3:
      return {tile * between(random, 2, 5), tile};
    case 4:
      return {small_tile * between(random, 9, 12) + 1, small_tile};
    default:
      return {between(random, tile + 1, 6 * tile), tile};
  }
}

}  // namespace

void for_each_case(const Machine& machine, GuardedContext& context,
                   const std::function<void(const Case&)>& test) {
  const auto* info = ::testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = info->name();
  std::seed_seq seed(name.begin(), name.end());
  Random random(seed);
  int number = static_cast<int>(between(random, 0, 7));
  for (const Precision precision : all_precisions) {
    const double tight_tile = std::sqrt(tight_budget / 5 / element_bytes(precision));
    const Index largest_tile = machine.device_memory ? static_cast<Index>(tight_tile) : 72;
    for (const Uplo uplo : both_triangles) {
      for (const auto residence :
           {Residence::Owned, Residence::HostArray, Residence::DeviceArray}) {
        const auto [n, tile_size] = draw_shape(random, number++, largest_tile);
        SCOPED_TRACE(::testing::Message()
                     << "precision " << letter_of(precision) << ", uplo " << static_cast<int>(uplo)
                     << ", residence " << static_cast<int>(residence) << ", N " << n << ", NB "
                     << tile_size);
        test({random, context, precision, uplo, residence, tile_size, n});
      }
    }
  }
}

Placed::Placed(const Case& where, const Dense& values, std::optional<Uplo> triangle)
    : part_(triangle ? part_of(*triangle) : Part::Full),
      row_major_(where.one_of<bool>(2)),
      ld_((row_major_ ? values.cols : values.rows) + between(where.random, 1, 3)),
      lines_(row_major_ ? values.rows : values.cols) {
  Context& context = where.machine.context;
  if (where.residence == Residence::Owned) {
    matrix_ =
        triangle
            ? context.allocate_triangle(values.rows, where.precision, *triangle, where.tile_size)
            : context.allocate(values.rows, values.cols, where.precision, where.tile_size);
    upload(values, *matrix_);
    return;
  }
  with_element_type(where.precision, [&]<class T>() {
    host_array_.assign(std::max<Index>(ld_ * lines_, 1) * sizeof(T), marker);
    T* array = reinterpret_cast<T*>(host_array_.data());
    for_each_index(values.rows, values.cols, part_,
                   [&](Index i, Index j) { array[offset_of(i, j)] = narrow<T>(values(i, j)); });
    if (where.residence == Residence::DeviceArray) {
      GuardedExecutor* executor = where.machine.executor;
      const auto device =
          static_cast<Space>(between(where.random, 0, device_count(context.grid()) - 1));
      device_array_ = {
          executor->allocate(device, host_array_.size()),
          [executor, device](std::byte* memory) { executor->release(device, memory); }};
      T* on_device = reinterpret_cast<T*>(device_array_.get());
      padded_ = context.wrap(on_device, ld_, lines_, ld_, ld_ + lines_);
      padded_->write(0, 0, ld_, lines_, array, ld_);
      array = on_device;
    }
    matrix_ = row_major_
                  ? context.wrap_row_major(array, values.rows, values.cols, ld_, where.tile_size)
                  : context.wrap(array, values.rows, values.cols, ld_, where.tile_size);
  });
}

Dense Placed::result() const {
  if (host_array_.empty()) return download(*matrix_);
  matrix_->context().wait();
  Dense values(matrix_->rows(), matrix_->cols());
  with_element_type(matrix_->precision(), [&]<class T>() {
    std::vector<T> array(ld_ * lines_);
    if (padded_) {
      padded_->read(0, 0, ld_, lines_, array.data(), ld_);
    } else {
      std::copy_n(reinterpret_cast<const T*>(host_array_.data()), array.size(), array.begin());
    }
    Index disturbed = 0;
    for_each_index(row_major_ ? lines_ : ld_, row_major_ ? ld_ : lines_, Part::Full,
                   [&](Index i, Index j) {
                     const auto entry = std::span(array).subspan(offset_of(i, j), 1);
                     if (i < values.rows && j < values.cols && contains(part_, i, j)) {
                       values(i, j) = entry[0];
                     } else if (std::ranges::count(std::as_bytes(entry), marker) != sizeof(T)) {
                       ++disturbed;
                     }
                   });
    EXPECT_EQ(disturbed, 0) << "entries outside the triangle, or in the padding, were written";
  });
  return values;
}

}  // namespace tilesolve::testing
