#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/lower/lower.h"
#include "tests/helpers/errors.h"

namespace warpsight::lower {

using Words = std::vector<std::uint32_t>;

/// A kernel `k(out, n)`. Its body has %t (the thread), %n, %out, %own (the address of the thread's `own_words`), and
/// the registers %r0-63, %x0-9, %f0-9, %d0-3 and %p0-9. Its first line is line 2 of test.ptx.
struct Source {
  static constexpr unsigned own_words = 16;

  std::string body;
  std::string declarations;
  std::string directives;

  std::string text() const;
};

Program lowered(const Source& source, const Options& options = {});

/// How many instructions have this machine opcode, whatever follows its dot.
int count_of(const Program& program, std::string_view opcode);
/// The index of the `nth` such instruction, counting from 0, or the program's length.
std::size_t place_of(const Program& program, std::string_view opcode, int nth = 0);

/// Runs one warp, and returns the words of all its threads. They start as 0, 1, 2 and so on.
Words results_of(const Source& source, std::uint32_t n, const Options& options = {});
/// The first word of each thread, once it is checked that optimizing changes nothing.
Words first_words(const Source& source, std::uint32_t n = 0);

template <class Function>
Words by_lane(Function function) {
  Words words;
  for (std::uint32_t lane = 0; lane < warp_size; ++lane) words.push_back(function(lane));
  return words;
}

template <class Function>
std::string repeated(int count, Function text_of) {
  std::string text;
  for (int index = 0; index < count; ++index) text += text_of(index);
  return text;
}

}  // namespace warpsight::lower
