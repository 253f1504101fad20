#include "engine/trace/header.h"

#include <fmt/core.h>

#include <map>

#include "engine/config/occupancy.h"
#include "engine/trace/fields.h"
#include "support/text.h"

namespace warpsight::trace {
namespace {

constexpr unsigned first_version = 3, last_version = 6;

Dim3 read_size(Fields& fields, const char* what, std::uint32_t most_x, std::uint32_t most_others) {
  const std::string_view text = fields.rest();
  const auto part = [&](std::uint32_t most) { return static_cast<std::uint32_t>(fields.decimal(what, most)); };
  const Dim3 size{part(most_x), part(most_others), part(most_others)};
  if (size.volume() == 0) fields.refuse(what, text);
  return size;
}

unsigned read_version(std::string_view text, const Location& where) {
  const std::uint64_t version = Fields{text.substr(0, text.find('.')), where}.decimal("the format's version");
  if (version >= first_version && version <= last_version) return static_cast<unsigned>(version);
  throw InputError(where, fmt::format("tracer version {} is not supported; versions {} to {} are", quoted_excerpt(text),
                                      first_version, last_version));
}

/// Keys that the replay does not need are passed over.
void read_key(const KeyedLine& line, const Location& where, Header& header) {
  Fields fields{line.value, where, true};
  if (line.key == "-kernel name") {
    header.name = line.value;
    return;
  }
  if (line.key == "-accelsim tracer version") {
    header.version = read_version(line.value, where);
    return;
  }
  if (line.key == "-grid dim") {
    header.shape.grid = read_size(fields, "a grid's size as (X,Y,Z), within CUDA's limits", 0x7fffffff, 0xffff);
  } else if (line.key == "-block dim") {
    header.shape.block = read_size(fields, "a block's size as (X,Y,Z), each from 1 to 1024", 1024, 1024);
  } else if (line.key == "-shmem") {
    header.shape.shared_bytes = fields.decimal("the bytes of shared memory", 1_GiB);
  } else if (line.key == "-nregs") {
    header.shape.registers = static_cast<std::uint32_t>(fields.decimal("a number of registers up to 256", 256));
  } else if (line.key == "-binary version") {
    header.architecture = static_cast<unsigned>(fields.decimal("an SM number such as 80", 1000));
  } else if (line.key == "-cuda stream id") {
    header.stream = fields.signed_decimal("a stream's handle in decimal");
  } else if (line.key == "-shmem base_addr") {
    header.shared_base = fields.hex("an address in hex");
  } else if (line.key == "-local mem base_addr") {
    header.local_base = fields.hex("an address in hex");
  } else if (line.key == "-enable lineinfo") {
    header.has_line_numbers = fields.decimal("0 or 1", 1) == 1;
  } else {
    return;
  }
  fields.end();
}

}  // namespace

Header read_header(LineReader& lines, const config::GpuConfig& gpu) {
  Header header;
  std::map<std::string, std::uint32_t> needed{{"-kernel name", 0},
                                              {"-grid dim", 0},
                                              {"-block dim", 0},
                                              {"-shmem", 0},
                                              {"-binary version", 0},
                                              {"-nregs", 0},
                                              {"-accelsim tracer version", 0}};
  while (true) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) lines.refuse("the file is truncated: it ends before its first block");
    if (line->starts_with('#')) {
      header.in_first_block = lowercase(*line) == "#begin_tb";
      break;
    }
    if (!line->starts_with('-')) lines.refuse("expected a header line, `-key = value`, not " + quoted_excerpt(*line));
    const KeyedLine keyed{*line};
    read_key(keyed, lines.where(), header);
    if (needed.contains(keyed.key)) needed[keyed.key] = lines.where().line;
    lines.pass_over();  // No header is longer than that limit, whatever its keys.
  }
  for (const auto& entry : needed) {
    if (entry.second == 0) lines.refuse(fmt::format("the header ends without `{}`", entry.first));
  }

  const isa::LaunchShape& shape = header.shape;
  const config::Occupancy fit = config::occupancy(gpu, {shape.block.volume(), shape.registers, shape.shared_bytes});
  if (fit.blocks_per_sm != 0) return header;
  const char* key = fit.limited_by == "registers"       ? "-nregs"
                    : fit.limited_by == "shared memory" ? "-shmem"
                                                        : "-block dim";
  throw InputError({lines.where().file, needed[key]},
                   fmt::format("a block of {} threads, {} registers each and {} bytes of shared memory does not fit on "
                               "an SM of {}, for lack of {}; this was traced on SM {}",
                               shape.block.volume(), shape.registers, shape.shared_bytes, gpu.name, fit.limited_by,
                               header.architecture));
}

}  // namespace warpsight::trace
