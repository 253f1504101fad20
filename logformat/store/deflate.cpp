#include "logformat/store/deflate.h"

#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>

namespace warpsight::log {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr unsigned symbols = 286;
constexpr unsigned end_of_block = 256;
constexpr unsigned shortest_match = 3;
constexpr unsigned longest_match = 258;

/// Bits in the order that they are written.
struct Code {
  std::uint32_t bits = 0;
  unsigned length = 0;
};

/// These lengths make a complete code: 2^-length sums to 1 over the symbols.
constexpr unsigned length_of(unsigned symbol) {
  if (symbol == 0) return 2;
  if (symbol <= 8) return 6;
  if (symbol <= 32) return 8;
  if (symbol <= end_of_block) return 10;
  if (symbol <= 260) return 6;
  return symbol < symbols - 1 ? 7 : 4;
}

constexpr Code reversed(std::uint32_t code, unsigned length) {
  std::uint32_t bits = 0;
  for (unsigned bit = 0; bit < length; ++bit) bits |= (code >> bit & 1) << (length - 1 - bit);
  return {bits, length};
}

constexpr std::array<Code, symbols> symbol_codes = [] {
  std::array<Code, symbols> codes{};
  std::uint32_t next = 0;
  for (unsigned length = 1; length <= 10; ++length, next <<= 1) {
    for (unsigned symbol = 0; symbol < symbols; ++symbol) {
      if (length_of(symbol) == length) codes[symbol] = reversed(next++, length);
    }
  }
  return codes;
}();

/// For each length, a match with the previous byte: its symbol, its extra bits, and the one-bit code of distance 1.
constexpr std::array<Code, longest_match + 1> run_codes = [] {
  std::array<Code, longest_match + 1> codes{};
  unsigned length = shortest_match;
  for (unsigned index = 0; index < 28; ++index) {
    const unsigned extra_bits = index < 8 ? 0 : index / 4 - 1;
    const Code symbol = symbol_codes[end_of_block + 1 + index];
    for (unsigned extra = 0; extra < 1U << extra_bits; ++extra) {
      codes[length++] = {symbol.bits | extra << symbol.length, symbol.length + extra_bits + 1};
    }
  }
  codes[longest_match] = {symbol_codes[symbols - 1].bits, symbol_codes[symbols - 1].length + 1};
  return codes;
}();

std::uint64_t load_word(const void* from) {
  std::uint64_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return word;
}

/// Appends to a buffer that has room. It lives in registers, and stores its position when it goes.
class BitWriter {
 public:
  BitWriter(std::string& buffer, std::size_t& position)
      : position_(position),
        start_(buffer.data()),
        next_(start_ + position / 8),
        count_(position % 8),
        pending_(static_cast<std::uint8_t>(*next_) & ((1U << count_) - 1)) {}
  ~BitWriter() { position_ = static_cast<std::size_t>(next_ - start_) * 8 + count_; }

  /// At most 56 bits may be queued between stores.
  void queue(Code code) {
    pending_ |= std::uint64_t{code.bits} << count_;
    count_ += code.length;
  }
  void store() {
    std::memcpy(next_, &pending_, sizeof pending_);
    next_ += count_ / 8;
    pending_ >>= count_ & ~7U;
    count_ %= 8;
  }
  void put(Code code) {
    queue(code);
    store();
  }
  void put_run(std::uint8_t byte, std::size_t count) {
    put(symbol_codes[byte]);
    --count;
    for (; count >= longest_match; count -= longest_match) put(run_codes[longest_match]);
    if (count >= shortest_match) return put(run_codes[count]);
    for (; count > 0; --count) put(symbol_codes[byte]);
  }
  void align() { put({0, (8 - count_) % 8}); }

 private:
  std::size_t& position_;
  char* start_;
  char* next_;
  unsigned count_;
  std::uint64_t pending_;
};

void put_header(BitWriter& out) {
  out.put({0x0178, 16});        // Deflate with a 32 KiB window.
  out.put({0b101, 3});          // The last block, with its own code.
  out.put({symbols - 257, 5});  // Literals and lengths.
  out.put({0, 5});              // One distance.
  out.put({19 - 4, 4});         // The code for code lengths: no repeats, and 4 bits for each of 0 to 15.
  for (unsigned index = 0; index < 19; ++index) out.put({index < 3 ? 0U : 4U, 3});
  static constexpr std::array<Code, 16> length_codes = [] {
    std::array<Code, 16> codes{};
    for (unsigned length = 0; length < codes.size(); ++length) codes[length] = reversed(length, 4);
    return codes;
  }();
  for (const Code& code : symbol_codes) out.put(length_codes[code.length]);
  out.put(length_codes[1]);
}

}  // namespace

std::uint32_t adler_after_zeros(std::uint32_t adler, std::size_t count) {
  constexpr std::uint64_t modulus = 65521;
  const std::uint32_t low = adler & 0xffff;
  return low | static_cast<std::uint32_t>(((adler >> 16) + count * low) % modulus) << 16;
}

void RunDeflater::start(std::size_t size, std::size_t dense_size) {
  const std::size_t room = dense_size * 10 / 8 + size / longest_match + 1024;
  if (buffer_.size() < room) buffer_.resize(room);
  bits_ = 0;
  adler_ = 1;
  BitWriter out{buffer_, bits_};
  put_header(out);
}

void RunDeflater::add(std::span<const std::uint8_t> bytes) {
  adler_ = adler32_z(adler_, bytes.data(), bytes.size());
  BitWriter out{buffer_, bits_};
  const std::uint8_t* next = bytes.data();
  const std::uint8_t* const end = next + bytes.size();
  // Eight bytes at a time, so that there are few branches to mispredict.
  while (end - next >= 8) {
    const std::uint64_t word = load_word(next);
    if (word == std::rotl(word, 8)) {
      const std::uint8_t* const first = next;
      while (end - next >= 8 && load_word(next) == word) next += 8;
      out.put_run(*first, next - first);
      continue;
    }
    for (int half = 0; half < 2; ++half, next += 4) {
      for (int index = 0; index < 4; ++index) out.queue(symbol_codes[next[index]]);
      out.store();
    }
  }
  for (; next != end; ++next) out.put(symbol_codes[*next]);
}

void RunDeflater::add_zeros(std::size_t count) {
  if (count == 0) return;
  adler_ = adler_after_zeros(adler_, count);
  BitWriter{buffer_, bits_}.put_run(0, count);
}

std::string_view RunDeflater::finish() {
  {
    BitWriter out{buffer_, bits_};
    out.put(symbol_codes[end_of_block]);
    out.align();
    for (int shift = 24; shift >= 0; shift -= 8) out.put({adler_ >> shift & 0xff, 8});
  }
  return {buffer_.data(), bits_ / 8};
}

}  // namespace warpsight::log
