#include "engine/checkpoint/digests.h"

#include <algorithm>

#include "engine/lower/program.h"
#include "engine/pack/memory_image.h"
#include "support/read_at.h"

namespace warpsight::checkpoint {
namespace {

using device::digest_of;
using Operation = device::Device::Operation;

/// Frameworks pass tables with room for the worst case, and leave the rest of them uninitialised.
constexpr Bytes largest_compared_parameter = 128;

bool is_host_address(std::uint64_t word) { return word >= 0x5500'0000'0000 && word < 0x8000'0000'0000; }

/// `first` is the address of the bytes, which tells where words begin. All zeros give 0.
std::uint64_t digest_of_data(std::string_view bytes, Address first) {
  std::uint64_t digest = 0;
  const auto add = [&](std::uint64_t word, std::size_t at) {
    const std::uint64_t mixed = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    digest += (mixed ^ mixed >> 29) * (2 * (first + at) + 1);
  };
  std::size_t at = 0;
  for (; at < bytes.size() && (first + at) % 8 != 0; ++at) add(static_cast<unsigned char>(bytes[at]), at);
  for (; at + 8 <= bytes.size(); at += 8) {
    const auto word = read_at<std::uint64_t>(&bytes[at]);
    add(is_host_address(word) ? 0 : word, at);
  }
  for (; at < bytes.size(); ++at) add(static_cast<unsigned char>(bytes[at]), at);
  return digest;
}

std::uint64_t digest_of_arguments(exec::Machine& machine, const exec::Launch& launch) {
  const std::vector<std::byte>& all = launch.request().parameters;
  std::vector<std::byte> used = machine.parameters_in_use(launch);
  for (std::size_t at = 0; at + 8 <= all.size(); at += 8) {
    if (is_host_address(read_at<std::uint64_t>(&all[at]))) std::fill_n(&used[at], 8, std::byte{});
  }
  for (const lower::Parameter& parameter : launch.request().kernel->program().parameters) {
    if (parameter.bytes > largest_compared_parameter)
      std::fill_n(&used[parameter.offset], parameter.bytes, std::byte{});
  }
  return device::digest_of_text({reinterpret_cast<const char*>(used.data()), used.size()});
}

/// Only what lies in memory that the host cannot reach. `is_all` says whether that is all of it.
struct HiddenPart {
  std::vector<exec::Span> spans;
  bool is_all = false;
};

HiddenPart hidden_part(exec::DeviceMemory& memory, const exec::Rows& rows) {
  HiddenPart part{exec::AddressSpace{memory, rows.process}.spans_of(rows)};
  const auto dropped = std::erase_if(part.spans, [&](const exec::Span& span) {
    const exec::Allocation* allocation = memory.find(span.begin);
    return allocation == nullptr || allocation->is_open_to_host();
  });
  part.is_all = dropped == 0 && !part.spans.empty();
  return part;
}

bool is_copy(const Operation& operation) {
  return operation.transfer && operation.transfer->direction < timing::Copy::Direction::Fill;
}

}  // namespace

device::HostCall call_for(sys::System& system, const Operation& operation, const device::PtxLaunch* launch) {
  using Kind = device::HostCall::Kind;
  if (operation.transfer) {
    const device::Transfer& transfer = *operation.transfer;
    const Address from = exec::is_physical(transfer.from.address) ? transfer.from.address : 0;
    return {is_copy(operation) ? Kind::Copy : Kind::Fill, 0,
            digest_of(transfer.direction, transfer.destination, from, transfer.bytes, operation.stream)};
  }
  if (!operation.launch) return {Kind::Mark};
  const device::Device::QueuedLaunch& queued = *operation.launch;
  const isa::LaunchShape& shape = queued.grid->shape();
  const auto sizes = [](Dim3 size) { return digest_of(size.x, size.y, size.z); };
  const std::uint64_t code = launch != nullptr ? system.modules().digest_of(launch->kernel->kernel->module()) : 0;
  return {Kind::Launch, digest_of(device::digest_of_text(queued.code->mangled_name), code),
          digest_of(sizes(shape.grid), sizes(shape.block), sizes(shape.cluster), shape.shared_bytes, shape.registers,
                    operation.stream, queued.profiled,
                    launch != nullptr ? digest_of_arguments(system.machine(), *queued.executable) : 0),
          queued.code->name};
}

std::uint64_t digest_of_memory(exec::DeviceMemory& memory, exec::Span span) {
  memory.refresh(span.begin, span.bytes());
  std::uint64_t digest = 0;
  for (const exec::Span& chunk : pack::chunks_in(memory, span))
    digest += digest_of_data(pack::bytes_at(memory, chunk), chunk.begin);
  return digest;
}

std::vector<exec::Span> shown_by(exec::DeviceMemory& memory, const Operation& operation) {
  if (!is_copy(operation) || hidden_part(memory, operation.transfer->to).is_all) return {};
  return hidden_part(memory, operation.transfer->from).spans;
}

std::uint64_t digest_of_input(exec::DeviceMemory& memory, const Operation& operation) {
  if (!is_copy(operation) || !hidden_part(memory, operation.transfer->from).spans.empty()) return 0;
  std::uint64_t digest = 0;
  for (const exec::Span& span : hidden_part(memory, operation.transfer->to).spans)
    digest += digest_of_data(pack::bytes_at(memory, span), span.begin);
  return digest;
}

}  // namespace warpsight::checkpoint
