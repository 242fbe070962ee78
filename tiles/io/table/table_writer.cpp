#include <algorithm>

#include "tiles/io/numbers.hpp"
#include "tiles/io/table/names.hpp"
#include "tiles/io/writer.hpp"

namespace tilesolve::io {
namespace {

// Sample ids take two cells.
std::string spell_row_name(const Names& names, const std::string& name, char separator) {
  const std::size_t tab = names.corner == two_id_columns ? name.find('\t') : std::string::npos;
  if (tab == std::string::npos) return spell_name(name) + separator;
  return spell_name(name.substr(0, tab)) + separator + spell_name(name.substr(tab + 1)) + separator;
}

template <char Separator>
std::string table_beginning(const Header& header) {
  const Names& names = header.names;
  if (names.cols.empty()) return {};
  std::string text = names.rows.empty() ? "" : spell_row_name(names, names.corner, Separator);
  for (const std::string& name : names.cols) text += spell_name(name) + Separator;
  text.back() = '\n';
  return text;
}

// Never digits alone, which could be taken for a size or an index.
template <class Real>
void append_cell(std::string& text, Real number) {
  const std::size_t start = text.size();
  append_number(text, number);
  if (std::all_of(text.begin() + start + 1, text.end(), is_digit)) text += ".0";
}

// As NumPy and pandas write it. The brackets keep a spreadsheet from taking it for a formula.
template <class Real>
void append_cell(std::string& text, std::complex<Real> number) {
  append_number(text += '(', number.real());
  if (!std::signbit(number.imag())) text += '+';
  append_number(text, number.imag());
  text += "j)";
}

template <char Separator>
std::string_view table_text(const Header& header, const AnyPatch& lines, std::string& text) {
  std::visit(
      [&](const auto& patch) {
        patch.for_each([&](Index i, Index line) {
          if (i == 0 && !header.names.rows.empty())
            text += spell_row_name(header.names, header.names.rows[line], Separator);
          append_cell(text, patch(i, line));
          text += i + 1 == header.cols ? '\n' : Separator;
        });
      },
      lines);
  return text;
}

}  // namespace

const Writer csv_writer{true, table_beginning<','>, table_text<','>};
const Writer tsv_writer{true, table_beginning<'\t'>, table_text<'\t'>};

}  // namespace tilesolve::io
