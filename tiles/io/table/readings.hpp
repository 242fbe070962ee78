#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "tiles/io/reader.hpp"
#include "tiles/io/table/cells.hpp"
#include "tiles/io/table/records.hpp"

namespace tilesolve::io {

/// One way to take a table's text for a matrix.
struct Reading {
  char delimiter = no_delimiter;
  char decimal = '.';
  /// Empty if there is none.
  Cells header{};
  /// The cells of a comment just above the values.
  Cells comment{};
  Index name_columns = 0;
  Index rows = 0;
  Index cols = 0;
  /// As in Header.
  std::optional<Uplo> stored{};
  /// The line of the first values, and the last one with cells above it, or 0.
  Index first_line = 0;
  Index line_above = 0;
  /// N, if it comes before the values. In a list, they follow with any number on a line.
  Index size = 0;
  bool is_list = false;

  /// What speaks against it, from the worst down.
  struct Objections {
    bool mistakes_commas = false;
    Index faults = 0;  // such as words among the values
    bool has_wrong_shape = false;
    [[nodiscard]] auto key() const { return std::tuple(mistakes_commas, faults, has_wrong_shape); }
  } objections{};
  /// For names that look rather like values, and the other way round.
  int doubts = 0;
  std::vector<std::string> warnings{};

  /// Above row names, the corner may be left out.
  [[nodiscard]] bool has_fitting_header() const {
    const Index lack = name_columns + cols - std::ssize(header);
    return header.empty() || lack == 0 || (lack == 1 && name_columns > 0);
  }
};

/// For each delimiter that makes rows: with a header or none, and with row names or none.
std::vector<Reading> plausible_readings(const Sample& sample, const Expectation& expected);

}  // namespace tilesolve::io
