#include "engine/cuda/client/driver/jit_options.h"

#include "engine/cuda/client/error.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

/// For each thread of a block that has an SM's 65,536 to itself. They come 8 at a time, to 4 warps at a time.
unsigned registers_that_fit(unsigned threads) { return threads == 0 ? 0 : 512 / ((threads - 1) / 128 + 1) / 8 * 8; }

}  // namespace

JitOptions::JitOptions(unsigned count, const int* names, void** values) {
  enum : int {
    max_registers = 0,
    threads_to_fit = 1,
    information_log = 3,
    information_room = 4,
    error_log = 5,
    error_room = 6,
    optimization_level = 7,
    debugging = 11,
    cache_mode = 14,
    min_blocks = 31,
    max_threads = 32,
    overrides_directives = 33
  };
  require(count == 0 || (names != nullptr && values != nullptr));
  for (unsigned index = 0; index < count; ++index) {
    const auto value = static_cast<unsigned>(as_address(values[index]));
    const std::string number = std::to_string(value);
    Log& log = names[index] < error_log ? information_ : errors_;
    switch (names[index]) {
      case information_log:
      case error_log: log.text = static_cast<char*>(values[index]); break;
      case information_room:
      case error_room: log.size = &values[index], log.room = value; break;
      case max_registers: for_assembler_ += " -maxrregcount=" + number; break;
      case threads_to_fit: for_assembler_ += " -maxrregcount=" + std::to_string(registers_that_fit(value)); break;
      case max_threads: for_assembler_ += " -maxntid=" + number; break;
      case min_blocks: for_assembler_ += " -minnctapersm=" + number; break;
      case optimization_level: for_assembler_ += " -O" + number; break;
      case debugging: for_assembler_ += value != 0 ? " -g" : ""; break;
      case cache_mode: for_assembler_ += value == 1 ? " -dlcm=cg" : ""; break;
      case overrides_directives: for_assembler_ += value != 0 ? " -override-directive-values" : ""; break;
      default: break;
    }
  }
}

void JitOptions::Log::write(std::string_view message) const {
  if (text == nullptr || room == 0) return;
  const std::size_t length = message.copy(text, room - 1);
  text[length] = '\0';
  *size = as_pointer(length);
}

void JitOptions::write_logs(std::string_view error) const {
  information_.write("");
  errors_.write(error);
}

}  // namespace warpsight::cuda::client
