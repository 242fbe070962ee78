#include "tiles/io/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <locale>
#include <utility>

#include "tiles/io/refusal.hpp"

namespace tilesolve::io {

LineReader::LineReader(std::filesystem::path path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) refuse(system_cause());
  gzbuffer(file_.get(), 1U << 15U);
  std::array<char, 2> start{};
  const std::string_view mark(start.data(), std::max(gzread(file_.get(), start.data(), 2), 0));
  if (mark == "\xFF\xFE") utf16_order_ = std::endian::little;
  if (mark == "\xFE\xFF") utf16_order_ = std::endian::big;
  gzrewind(file_.get());
  refill();
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (buffer_.starts_with(byte_order_mark)) next_ = byte_order_mark.size();
}

int LineReader::read_utf16(char* to, std::size_t room) {
  std::u16string units(room / 3, u'\0');  // a unit takes up to three bytes in UTF-8
  const auto read_units = [&](std::size_t first, std::size_t count) {
    const std::size_t end = first + gzfread(&units[first], 2, count, file_.get());
    for (std::size_t i = first; i < end && utf16_order_ != std::endian::native; ++i)
      units[i] = std::rotl<std::uint16_t>(units[i], 8);
    return end;
  };
  std::size_t count = read_units(0, units.size() - 1);
  const bool splits_a_pair = count > 0 && (units[count - 1] & 0xFC00U) == 0xD800U;
  if (splits_a_pair) count = read_units(count, 1);

  using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  auto* begin = reinterpret_cast<char8_t*>(to);
  char8_t* end = begin;
  std::use_facet<Converter>(std::locale::classic())
      .out(state, units.data(), units.data() + count, read, begin, begin + room, end);
  if (read != units.data() + count) refuse("the UTF-16 text is damaged");
  return static_cast<int>(end - begin);
}

bool LineReader::refill() {
  const std::size_t kept = filled_ - next_;
  if (kept > longest_line) {
    ++number_;
    refuse_length();
  }
  std::memmove(buffer_.data(), &buffer_[next_], kept);
  const std::size_t usual = std::clamp<std::size_t>(2 * buffer_.size(), 64, std::size_t{1} << 17);
  buffer_.resize(std::max({buffer_.size(), 2 * kept, usual}));
  const auto room = static_cast<unsigned>(buffer_.size() - kept);
  const int count =
      utf16_order_ ? read_utf16(&buffer_[kept], room) : gzread(file_.get(), &buffer_[kept], room);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse(system_cause());
  // The lines before a cut are given first, so that the message has its place.
  if (count <= 0 && status != Z_OK) refuse("the gzip data are damaged or cut short");

  next_ = 0;
  filled_ = kept + count;
  if (count == 0 && kept > 0) buffer_[filled_++] = '\n';
  end_lines_at_returns(kept == 0 ? 0 : kept - 1);
  return filled_ > 0;
}

// The last byte waits for the one that follows it.
void LineReader::end_lines_at_returns(std::size_t from) {
  const std::string_view text(buffer_.data(), filled_);
  for (std::size_t at = text.find('\r', from); at < text.size() && at + 1 < text.size();
       at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') buffer_[at] = '\n';
  }
}

double LineReader::most_bytes() const {
  constexpr double best_compression = 1032;
  std::error_code error;  // which gives the largest size
  return static_cast<double>(std::filesystem::file_size(path_, error)) *
         (gzdirect(file_.get()) == 1 ? 1 : best_compression);
}

void LineReader::refuse(const std::string& cause) const { io::refuse(path_, number_, cause); }

void LineReader::refuse_length() const {
  refuse(fmt::format("the line is longer than the limit of {} MiB", longest_line >> 20U));
}

}  // namespace tilesolve::io
