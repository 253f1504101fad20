#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// The conformance suite: generate.py's kernels, the inputs that their manifest asks for, and a real card's results.

namespace warpsight::conformance {

using u64 = std::uint64_t;
using std::size_t;
using std::string;
using std::vector;

/// What a kernel finds in its output records.
inline constexpr u64 output_fill = 0xa5a5a5a5a5a5a5a5;

inline u64 low_mask(unsigned bits) { return bits >= 64 ? ~u64{0} : (u64{1} << bits) - 1; }

struct Pool {  // where an operand's values come from
  unsigned bits = 0;
  string rule;  // int, bounded, range, float, window or pick
  vector<std::int64_t> args;
  vector<u64> edges;  // most important first
};

struct Input {
  const Pool* pool;
  unsigned lanes;  // values packed into the operand
};

struct Output {
  unsigned bits = 0, lanes = 1;
  unsigned mantissa = 0;  // 0: compared bit for bit
  unsigned ignored = 0;   // low bits that the format leaves open
  bool only_all_ones_is_nan = false;
  unsigned bytes() const { return bits * lanes / 8; }
};

struct Form {
  string kernel, title;
  size_t cases = 0;
  unsigned threads = 64;  // in a block
  vector<Input> in;
  vector<Output> out;
  const vector<u64>* tuples = nullptr;  // chosen cases, operand by operand
  bool warp = false;                    // make whole warps agree now and then
  double ulp = 0, rel = 0, abs = 0;
  bool approximate() const { return ulp > 0 || rel > 0 || abs > 0; }
  // A thread's record is one 8-byte slot per operand, padded to 16 bytes.
  size_t in_slots() const { return (in.size() + 1) & ~size_t{1}; }
  size_t out_slots() const { return (out.size() + 1) & ~size_t{1}; }
};

struct Suite {
  std::map<string, Pool> pools;
  std::map<string, vector<u64>> tuples;
  vector<Form> forms;
};

/// Forms point into the suite, so it is filled in place.
void read_suite(const string& path, Suite& suite);

vector<u64> make_inputs(const Form& form, u64 seed);
u64 hash_inputs(const vector<u64>& inputs);

/// The first case that does not match, in words; empty if all do.
string first_mismatch(const Form& form, const vector<u64>& inputs, const vector<u64>& expected, const vector<u64>& got);

/// The file is little-endian: "PTXGOLD1", u64 seed, u32 count, then for each form u8 length and its kernel's name, u64
/// hash of the inputs, u32 size and the results without padding.
struct Golden {
  struct Entry {
    u64 input_hash;
    string results;
  };
  u64 seed = 1;
  std::map<string, Entry> entries;  // by kernel name
};

Golden read_golden(const string& path);
void write_golden(const string& path, const Golden& golden);
string pack_results(const Form& form, const vector<u64>& results);
/// Throws if the form was not recorded with these inputs.
vector<u64> expected_results(const Golden& golden, const Form& form, u64 input_hash);

}  // namespace warpsight::conformance
