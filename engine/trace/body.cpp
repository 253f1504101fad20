#include "engine/trace/body.h"

#include <fmt/core.h>

namespace warpsight::trace {
namespace {

class BodyReader {
 public:
  BodyReader(LineReader& lines, Recorder& recorder) : lines_(lines), recorder_(recorder) {}

  void read() {
    if (recorder_.header().in_first_block) read_block();
    while (const std::optional<std::string_view> line = lines_.next()) {
      const std::string key = KeyedLine{*line}.key;
      if (key == "#begin_tb") {
        read_block();
      } else if (key.starts_with('#') && key != "#end_tb") {
        lines_.pass_over();
      } else {
        lines_.refuse("expected #BEGIN_TB, not " + quoted_excerpt(*line));
      }
    }
    recorder_.finish(lines_.where());
  }

 private:
  std::string_view next_in_block() {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) lines_.refuse("the file is truncated: it ends inside a block");
    return *line;
  }

  Fields value_of(const char* key, const char* form) {
    const std::string_view line = next_in_block();
    const KeyedLine keyed{line};
    if (keyed.key != key) lines_.refuse(fmt::format("expected `{} = {}`, not {}", key, form, quoted_excerpt(line)));
    return {keyed.value, lines_.where(), true};
  }

  static Dim3 read_place(Fields fields, const char* wanted, Dim3 size) {
    const auto part = [&](std::uint32_t count) {
      return static_cast<std::uint32_t>(fields.decimal(wanted, count - 1));
    };
    const Dim3 place{part(size.x), part(size.y), part(size.z)};
    fields.end();
    return place;
  }

  void read_block() {
    const isa::LaunchShape& shape = recorder_.header().shape;
    recorder_.start_block(read_place(value_of("thread block", "X,Y,Z"), "a block's X,Y,Z within the grid", shape.grid),
                          lines_.where());
    while (true) {
      const std::string_view line = next_in_block();
      const KeyedLine keyed{line};
      if (keyed.key == "#end_tb") break;
      if (keyed.key == "cluster cta") {
        recorder_.place_in_cluster(
            read_place({keyed.value, lines_.where(), true}, "a block's X,Y,Z in its cluster", shape.grid),
            lines_.where());
      }
      if (keyed.key.starts_with("cluster ")) {
        lines_.pass_over();
        continue;
      }
      if (keyed.key != "warp") {
        lines_.refuse(fmt::format("expected `warp = N` or #END_TB, not {}{}", quoted_excerpt(line),
                                  keyed.value.empty() && line[0] != '#' ? "; is the last `insts` too low?" : ""));
      }
      Fields fields{keyed.value, lines_.where()};
      const std::uint64_t warp = fields.decimal("the number of one of the block's warps", shape.warps_per_block() - 1);
      fields.end();
      recorder_.start_warp(warp, lines_.where());
      read_warp();
    }
    recorder_.end_block(lines_.where());
  }

  void read_warp() {
    Fields fields = value_of("insts", "COUNT");
    const std::uint64_t count = fields.decimal("a number of instructions");
    fields.end();
    for (std::uint64_t done = 0; done < count; ++done) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line || line->front() == '#' || line->front() == 'w') {
        lines_.refuse(fmt::format("{}a warp ends after {} of its {} instructions",
                                  line ? "" : "the file is truncated: ", done, count));
      }
      recorder_.add_instruction({*line, lines_.where()});
    }
  }

  LineReader& lines_;
  Recorder& recorder_;
};

}  // namespace

void read_body(LineReader& lines, Recorder& recorder) { BodyReader{lines, recorder}.read(); }

}  // namespace warpsight::trace
