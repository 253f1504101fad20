// Random programs, each written both as PTX and as C++ that says what it means.

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <random>

#include "tests/lower/kernels.h"

namespace warpsight::lower {
namespace {

constexpr unsigned variables = 8, counters = 3;

struct Thread {
  std::array<std::uint32_t, variables + counters> r{};
  std::array<std::uint64_t, 2> x{};
  std::array<bool, 3> p{};
  std::array<std::array<std::uint32_t, 8>, 3> memory{};  ///< Global, shared and local.
  bool breaking = false;
};

struct Piece {
  std::string text;
  std::function<void(Thread&)> run;
};

class ProgramWriter {
 public:
  explicit ProgramWriter(unsigned seed) : random_(seed) {}

  Piece block(unsigned length, unsigned depth, const std::string& loop_end = "") {
    std::vector<Piece> pieces;
    std::string text;
    for (unsigned left = 1 + below(length); left > 0; --left) {
      const unsigned kind = below(depth < counters ? 16 : 12);
      pieces.push_back(kind < 10   ? simple()
                       : kind < 12 ? guarded(loop_end)
                       : kind < 14 ? choice(depth, loop_end)
                                   : loop(depth));
      text += pieces.back().text + '\n';
    }
    return {text, [pieces](Thread& t) {
              for (const Piece& piece : pieces) {
                if (!t.breaking) piece.run(t);
              }
            }};
  }

 private:
  using Word = std::uint32_t;

  struct Input {
    std::string text;
    std::function<Word(const Thread&)> get;
  };

  unsigned below(unsigned limit) { return random_() % limit; }

  Input input() {
    constexpr Word constants[] = {0, 1, 2, 4, 7, 255, 0xffffffff, 0x80000000, 0xfffffffc};
    if (const Word value = constants[below(9)]; below(4) == 0)
      return {std::to_string(value), [=](const Thread&) { return value; }};
    const unsigned at = below(variables + counters);
    return {fmt::format("%r{}", at), [=](const Thread& t) { return t.r[at]; }};
  }

  Piece arithmetic() {
    using Operation = std::pair<const char*, Word (*)(Word, Word)>;
    constexpr Operation operations[] = {
        {"add.s32", [](Word a, Word b) { return a + b; }},
        {"add.u32", [](Word a, Word b) { return a + b; }},
        {"sub.s32", [](Word a, Word b) { return a - b; }},
        {"mul.lo.s32", [](Word a, Word b) { return a * b; }},
        {"and.b32", [](Word a, Word b) { return a & b; }},
        {"or.b32", [](Word a, Word b) { return a | b; }},
        {"xor.b32", [](Word a, Word b) { return a ^ b; }},
        {"min.u32", [](Word a, Word b) { return std::min(a, b); }},
        {"shl.b32", [](Word a, Word b) { return b < 32 ? a << b : 0; }},
        {"shr.s32", [](Word a, Word b) { return static_cast<Word>(static_cast<int>(a) >> std::min(b, 31U)); }}};
    const Operation operation = operations[below(10)];
    const unsigned d = below(variables);
    const Input a = input(), b = input();
    return {fmt::format("{} %r{}, {}, {};", operation.first, d, a.text, b.text),
            [=](Thread& t) { t.r[d] = operation.second(a.get(t), b.get(t)); }};
  }

  Piece access() {
    constexpr const char* spaces[] = {"global", "shared", "local"};
    constexpr const char* bases[] = {"%own", "%r20", "frame"};
    const unsigned space = below(3), word = below(8), d = below(variables);
    const std::string address = fmt::format("[{}+{}]", bases[space], 4 * word);
    if (below(2) == 0)
      return {fmt::format("ld.{}.u32 %r{}, {};", spaces[space], d, address),
              [=](Thread& t) { t.r[d] = t.memory[space][word]; }};
    return {fmt::format("st.{}.u32 {}, %r{};", spaces[space], address, d),
            [=](Thread& t) { t.memory[space][word] = t.r[d]; }};
  }

  Piece wide() {
    const unsigned d = below(2), s = below(2), a = below(variables), b = (a + 1) % variables;
    switch (below(7)) {
      case 0:
        return {fmt::format("mul.wide.s32 %x{}, %r{}, -4;", d, a),
                [=](Thread& t) { t.x[d] = std::int64_t{static_cast<int>(t.r[a])} * -4; }};
      case 1: return {fmt::format("add.s64 %x{}, %x0, %x1;", d), [=](Thread& t) { t.x[d] = t.x[0] + t.x[1]; }};
      case 2: return {fmt::format("shl.b64 %x{}, %x{}, 3;", d, s), [=](Thread& t) { t.x[d] = t.x[s] << 3; }};
      case 3: return {fmt::format("cvt.u64.u32 %x{}, %r{};", d, a), [=](Thread& t) { t.x[d] = t.r[a]; }};
      case 4:
        return {fmt::format("cvt.u32.u64 %r{}, %x{};", a, s), [=](Thread& t) { t.r[a] = static_cast<Word>(t.x[s]); }};
      case 5:
        return {fmt::format("mov.b64 %x{}, {{%r{}, %r{}}};", d, a, b),
                [=](Thread& t) { t.x[d] = t.r[a] | std::uint64_t{t.r[b]} << 32; }};
      default:
        return {fmt::format("mov.b64 {{%r{}, %r{}}}, %x{};", a, b, s), [=](Thread& t) {
                  t.r[a] = static_cast<Word>(t.x[s]);
                  t.r[b] = static_cast<Word>(t.x[s] >> 32);
                }};
    }
  }

  Piece simple() {
    const unsigned d = below(variables), p = below(3), q = below(3);
    const Input a = input(), b = input();
    switch (below(20)) {
      case 0:
      case 1: return {fmt::format("mov.u32 %r{}, {};", d, a.text), [=](Thread& t) { t.r[d] = a.get(t); }};
      case 2:
        return {fmt::format("setp.lt.u32 %p{}, {}, {};", p, a.text, b.text),
                [=](Thread& t) { t.p[p] = a.get(t) < b.get(t); }};
      case 3:
        return {fmt::format("setp.ne.s32 %p{}, {}, {};", p, a.text, b.text),
                [=](Thread& t) { t.p[p] = a.get(t) != b.get(t); }};
      case 4: return {fmt::format("xor.pred %p{}, %p{}, %p0;", p, q), [=](Thread& t) { t.p[p] = t.p[q] != t.p[0]; }};
      case 5: return {fmt::format("not.pred %p{}, %p{};", p, q), [=](Thread& t) { t.p[p] = !t.p[q]; }};
      case 6:
        return {fmt::format("selp.b32 %r{}, {}, {}, %p{};", d, a.text, b.text, p),
                [=](Thread& t) { t.r[d] = t.p[p] ? a.get(t) : b.get(t); }};
      case 7:
        return below(4) == 0 ? Piece{fmt::format("call (%r{}), less, ({}, {});", d, a.text, b.text),
                                     [=](Thread& t) { t.r[d] = a.get(t) - b.get(t); }}
                             : access();
      case 8:
      case 9:
      case 10: return access();
      case 11:
      case 12: return wide();
      default: return arithmetic();
    }
  }

  Piece guarded(const std::string& loop_end) {
    const unsigned p = below(3);
    const bool when = below(2) == 0;
    const Piece piece = !loop_end.empty() && below(4) == 0
                            ? Piece{"bra " + loop_end + ';', [](Thread& t) { t.breaking = true; }}
                            : simple();
    return {fmt::format("@{}%p{} {}", when ? "" : "!", p, piece.text), [=](Thread& t) {
              if (t.p[p] == when) piece.run(t);
            }};
  }

  Piece choice(unsigned depth, const std::string& loop_end) {
    const unsigned p = below(3), label = labels_++;
    const Piece yes = block(5, depth + 1, loop_end),
                no = below(2) == 0 ? block(4, depth + 1, loop_end) : Piece{"", [](Thread&) {}};
    return {fmt::format("@!%p{0} bra ELSE{1};\n{2}bra END{1};\nELSE{1}:\n{3}END{1}:", p, label, yes.text, no.text),
            [=](Thread& t) { (t.p[p] ? yes : no).run(t); }};
  }

  Piece loop(unsigned depth) {
    const unsigned counter = variables + depth, label = labels_++, step = 1 + below(3);
    const Input start = input();
    const bool falls = below(2) == 0;
    const Piece body = block(7, below(2) == 0 ? counters : depth + 1, fmt::format("END{}", label));
    return {fmt::format("and.b32 %r{0}, {1}, 15;\nLOOP{2}:\n{3}{4}.s32 %r{0}, %r{0}, {5}; setp.{6}.s32 %p9, %r{0}, "
                        "{7}; @%p9 bra LOOP{2};\nEND{2}:",
                        counter, start.text, label, body.text, falls ? "sub" : "add", step, falls ? "ge" : "lt",
                        falls ? 2 : 12),
            [=](Thread& t) {
              t.r[counter] = start.get(t) & 15;
              do {
                body.run(t);
                if (std::exchange(t.breaking, false)) return;
                t.r[counter] += falls ? -step : step;
              } while (falls ? static_cast<int>(t.r[counter]) >= 2 : t.r[counter] < 12);
            }};
  }

  std::mt19937 random_;
  unsigned labels_ = 0;
};

Source framed(const std::string& text) {
  return {
      ".shared .align 16 .b8 tile[1024]; .local .align 16 .b8 frame[32]; mov.u32 %r20, tile; mad.lo.u32 %r20, %t, 32, "
      "%r20;" +
          repeated(
              8,
              [](int at) { return fmt::format("st.shared.u32 [%r20+{0}], 0; st.local.u32 [frame+{0}], 0;", 4 * at); }) +
          repeated(variables + counters,
                   [](int at) { return fmt::format("mad.lo.u32 %r{0}, %t, {1}, {0};", at, at % 4); }) +
          "mov.u64 %x0, 0; mov.u64 %x1, 0; setp.lt.u32 %p0, %t, 16; setp.ne.u32 %p1, %n, 0; mov.pred %p2, 0;\n" + text +
          repeated(variables, [](int at) { return fmt::format("st.global.u32 [%own+{}], %r{};", 32 + 4 * at, at); }),
      ".func (.reg .b32 r) less(.reg .b32 a, .reg .b32 b) { sub.u32 r, a, b; ret; }"};
}

Words meaning_of(const Piece& program) {
  Words words;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    Thread thread{.p = {lane < 16, true, false}};
    for (unsigned at = 0; at < thread.r.size(); ++at) thread.r[at] = lane * (at % 4) + at;
    for (unsigned at = 0; at < 8; ++at) thread.memory[0][at] = lane * Source::own_words + at;
    program.run(thread);
    words.insert(words.end(), thread.memory[0].begin(), thread.memory[0].end());
    words.insert(words.end(), thread.r.begin(), thread.r.begin() + variables);
  }
  return words;
}

TEST(RandomPrograms, MeanTheSameWhateverIsDoneToThem) {
  const char* wanted = std::getenv("WARPSIGHT_RANDOM_PROGRAMS");
  for (unsigned seed = 0; seed < (wanted ? std::stoul(wanted) : 300); ++seed) {
    const Piece program = ProgramWriter{seed}.block(24, 0);
    Source source = framed(program.text);
    if (seed % 3 == 0) source.directives = ".maxnreg 24";
    const Words expected = meaning_of(program);
    ASSERT_EQ(results_of(source, 1, {.optimize = false}), expected) << "seed " << seed << '\n' << program.text;
    ASSERT_EQ(results_of(source, 1, {.architecture = seed % 4 == 0 ? 80U : 90U}), expected) << "seed " << seed << '\n'
                                                                                            << source.text();
  }
}

}  // namespace
}  // namespace warpsight::lower
