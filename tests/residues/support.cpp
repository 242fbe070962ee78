#include "tests/residues/support.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <list>
#include <random>

#include "kernels/residues/host.hpp"

namespace tilesolve::detail::residues::tests {
namespace {

class Host : public Machine {
  std::byte* copy_in(const void* data, std::size_t bytes) override {
    const auto* first = static_cast<const std::byte*>(data);
    return copies_.emplace_back(first, first + bytes).data();
  }

  void finish(void* result, const std::byte* copy, std::size_t bytes) override {
    std::copy_n(copy, bytes, static_cast<std::byte*>(result));
    copies_.clear();
  }

  void run(const Format& format, const Factor& x, const Records& records,
           const InnerScaling& scaling) override {
    host::convert(format, x, records, scaling);
  }

  void run(const Product& product) override { host::multiply(product); }

  std::list<Bytes> copies_;
};

}  // namespace

Array::Array(Precision precision, Index rows, Index cols, Op op)
    : precision_(precision),
      rows_(rows),
      cols_(cols),
      op_(op),
      ld_((op == Op::NoTrans ? rows : cols) + 3),
      bytes_((first_part(rows, cols) + 1) * part_bytes(), std::byte{0xff}) {}

Array Array::random(Precision precision, Index rows, Index cols, Op op, unsigned seed) {
  std::mt19937_64 generator(seed);
  const auto draw = [&] { return static_cast<std::int64_t>(generator()) * 0x1p-63L; };
  Array array(precision, rows, cols, op);
  array.assign([&](Index, Index) { return Number{draw(), draw()}; });
  return array;
}

Index Array::first_part(Index row, Index col) const {
  return 1 + (is_complex(precision_) ? 2 : 1) * Factor{nullptr, ld_, rows_, op_}.offset(row, col);
}

double Array::part(Index index) const {
  const std::byte* from = &bytes_[index * part_bytes()];
  return is_single(precision_) ? *reinterpret_cast<const float*>(from)
                               : *reinterpret_cast<const double*>(from);
}

void Array::set_part(Index index, long double value) {
  std::byte* to = &bytes_[index * part_bytes()];
  if (is_single(precision_)) {
    *reinterpret_cast<float*>(to) = static_cast<float>(value);
  } else {
    *reinterpret_cast<double*>(to) = static_cast<double>(value);
  }
}

Number Array::at(Index row, Index col) const {
  const Index first = first_part(row, col);
  if (!is_complex(precision_)) return part(first);
  return {part(first), op_ == Op::ConjTrans ? -part(first + 1) : part(first + 1)};
}

void Array::set(Index row, Index col, Number value) {
  const Index first = first_part(row, col);
  set_part(first, value.real());
  if (is_complex(precision_))
    set_part(first + 1, op_ == Op::ConjTrans ? -value.imag() : value.imag());
}

Factor Array::factor_in(const std::byte* copy) const {
  return {copy + part_bytes(), ld_, rows_, op_};
}

testing::AssertionResult Array::has_bits_of(const Array& other) const {
  for (Index i = 0; i * part_bytes() < std::ssize(bytes_); ++i) {
    const double x = part(i);
    const double y = other.part(i);
    if ((x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y)))
      continue;
    const Index entry = (i - 1) / (is_complex(precision_) ? 2 : 1);
    return testing::AssertionFailure()
           << "at (" << entry % ld_ << ", " << entry / ld_ << ") is " << x << ", not " << y;
  }
  return testing::AssertionSuccess();
}

Shift Converted::shift(Index row) const {
  Shift shift = 0;
  std::memcpy(&shift, &bytes[row * stride], sizeof(shift));
  return shift;
}

Converted Machine::convert(const Format& format, const Array& x, const std::vector<int>& exponents,
                           int sign, Fill fill) {
  Converted converted{format, x.rows(), fill};
  InnerScaling scaling{nullptr, sign};
  if (!exponents.empty()) {
    scaling.exponents =
        reinterpret_cast<int*>(copy_in(exponents.data(), exponents.size() * sizeof(int)));
  }
  std::byte* copy = copy_in(converted.bytes.data(), converted.bytes.size());
  Factor factor = x.factor_in(copy_in(x.bytes().data(), x.bytes().size()));
  factor.fill = fill;
  run(format, factor, converted.records_in(copy), scaling);
  finish(converted.bytes.data(), copy, converted.bytes.size());
  return converted;
}

void Machine::multiply(const Converted& a, const Converted& b, Array& c, const Options& options) {
  const auto records_of = [&](const Converted& x, bool conjugates) {
    Records records = x.records_in(copy_in(x.bytes.data(), x.bytes.size()))
                          .range(options.skipped, x.rows - options.skipped);
    records.fill = x.fill;
    return conjugates ? records.conjugate() : records;
  };
  std::byte* copy = copy_in(c.bytes().data(), c.bytes().size());
  const Factor target = c.factor_in(copy);
  run({a.format, records_of(a, options.conjugates_a), records_of(b, options.conjugates_b),
       const_cast<void*>(target.data), target.ld, options.alpha, options.beta, options.fill});
  finish(c.bytes().data(), copy, c.bytes().size());
}

std::unique_ptr<Machine> make_host() { return std::make_unique<Host>(); }

#ifndef TILESOLVE_HAVE_CUDA
std::unique_ptr<Machine> make_gpu(Where /*where*/) {
  if (is_gpu_required()) ADD_FAILURE() << "this build has no GPU code";
  return nullptr;
}
#endif

bool is_gpu_required() {
  const char* required = std::getenv("TILESOLVE_REQUIRE_GPU");  // NOLINT(concurrency-mt-unsafe)
  return required != nullptr && std::string_view(required) == "1";
}

std::string OnMachine::name_of(const testing::TestParamInfo<ParamType>& info) {
  constexpr std::array places{"host_", "portable_", "fused_"};
  const auto [where, precision] = info.param;
  return std::string(places[static_cast<int>(where)]) + "sdcz"[static_cast<int>(precision)];
}

void OnMachine::SetUp() {
  const Where where = std::get<0>(GetParam());
  machine = where == Where::Host ? make_host() : make_gpu(where);
  if (!machine) GTEST_SKIP() << "no GPU for this route";
}

}  // namespace tilesolve::detail::residues::tests
