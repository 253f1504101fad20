#include "engine/launch/launch_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "support/reach.h"
#include "support/text.h"
#include "support/toml.h"

namespace warpsight::launch {
namespace {

constexpr std::int64_t max_streams = 1024, max_repeat = 100'000, max_thread_registers = 255;
constexpr std::int64_t any_size = std::numeric_limits<std::int64_t>::max(), any_dimension = 0xffffffff;
constexpr std::int64_t longest_stride = std::int64_t{1} << 40, longest_box_side = 256, longest_step = 8;

class LaunchFileReader {
 public:
  LaunchFileReader(const std::string& path, const std::string& save_folder) : path_(path), save_folder_(save_folder) {}

  LaunchFile read() const {
    const toml::table root = read_toml_file(path_);
    if (!root.contains("ptx") && !root.contains("launch") && (root.contains("base") || root.contains("sm"))) {
      throw InputError({path_}, "this is a GPU file, not a launch file; give it with --gpu");
    }
    allow_keys(root, {"ptx", "buffers", "tensor_maps", "launch"}, "a launch file");
    LaunchFile file{path_};
    for (const toml::node* item : one_or_more(required(root, "ptx", "a launch file")))
      file.ptx.push_back(path(*item, "ptx"));
    if (const toml::node* buffers = root.get("buffers")) {
      for (const auto& entry : table(*buffers, "buffers"))
        file.buffers.push_back(buffer(entry.first.str(), entry.second));
    }
    std::stable_sort(file.buffers.begin(), file.buffers.end(),
                     [](const BufferEntry& a, const BufferEntry& b) { return a.where.line < b.where.line; });
    if (const toml::node* maps = root.get("tensor_maps")) {
      for (const auto& entry : table(*maps, "tensor_maps"))
        file.tensor_maps.push_back(tensor_map(entry.first.str(), entry.second, file.buffers));
    }
    if (!root.contains("launch")) throw InputError({path_}, "a launch file needs at least one [[launch]]");
    for (const toml::node* item : one_or_more(*root.get("launch"))) file.launches.push_back(launch(*item));
    return file;
  }

 private:
  Location where(const toml::node& node) const { return {path_, node.source().begin.line}; }
  [[noreturn]] void refuse(const toml::node& node, const std::string& cause) const {
    throw InputError(where(node), cause);
  }

  void allow_keys(const toml::table& owner, const std::vector<std::string>& keys, std::string_view what) const {
    for (const auto& entry : owner) {
      const std::string key{entry.first.str()};
      if (std::count(keys.begin(), keys.end(), key) > 0) continue;
      const std::string suggestion = did_you_mean(key, keys);
      refuse(entry.second, fmt::format("{} has no key \"{}\"{}", what, key,
                                       suggestion.empty() ? "; its keys are: " + join(keys) : suggestion));
    }
  }

  const toml::node& required(const toml::table& owner, std::string_view key, std::string_view what) const {
    if (!owner.contains(key)) refuse(owner, fmt::format("{} needs `{}`", what, key));
    return *owner.get(key);
  }

  std::vector<const toml::node*> one_or_more(const toml::node& node) const {
    if (!node.is_array()) return {&node};
    if (node.as_array()->empty()) refuse(node, "this list cannot be empty");
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node.as_array()) items.push_back(&item);
    return items;
  }

  const toml::table& table(const toml::node& node, std::string_view key) const {
    if (!node.is_table()) refuse(node, fmt::format("`{}` must be a table", key));
    return *node.as_table();
  }

  std::string text(const toml::node& node, std::string_view key) const {
    if (!node.is_string() || node.as_string()->get().empty())
      refuse(node, fmt::format("`{}` must be a name in quotes", key));
    return node.as_string()->get();
  }

  std::string path(const toml::node& node, std::string_view key) const {
    const std::string found = std::filesystem::path{path_}.parent_path() / text(node, key);
    Reach{path_}.require(found, where(node));
    return found;
  }

  std::string save_path(const toml::node& node) const {
    if (save_folder_.empty()) return path(node, "save");
    const std::string moved = save_folder_ / std::filesystem::path{text(node, "save")}.filename();
    Reach{save_folder_}.require(moved, where(node));
    return moved;
  }

  std::uint64_t whole(const toml::node& node, std::string_view key, std::int64_t least, std::int64_t most) const {
    const auto value = node.value_exact<std::int64_t>();
    if (value && *value >= least && *value <= most) return static_cast<std::uint64_t>(*value);
    refuse(node, fmt::format(
                     "`{}` must be a whole number, {}", key,
                     most == any_size ? fmt::format("{} or more", least) : fmt::format("from {} to {}", least, most)));
  }

  bool flag(const toml::table& owner, std::string_view key) const {
    const toml::node* node = owner.get(key);
    if (node != nullptr && !node->is_boolean()) refuse(*node, fmt::format("`{}` must be true or false", key));
    return node != nullptr && node->as_boolean()->get();
  }

  Number number(const toml::node& node, std::string_view what, const std::optional<Element>& element) const {
    if (!node.is_number() && !node.is_boolean()) refuse(node, fmt::format("{} must be a number", what));
    const Number value = node.is_floating_point() ? Number{*node.value<double>()} : Number{*node.value<std::int64_t>()};
    if (element && !element->holds(value))
      refuse(node, fmt::format("{} cannot hold {}", element->name(), as_double(value)));
    return value;
  }

  Element element(const toml::node& node, std::string_view name) const {
    if (const std::optional<Element> known = Element::named(name)) return *known;
    refuse(node, fmt::format("\"{}\" is not a type; choose one of: {}", name, join(Element::names())));
  }

  Dim3 dimensions(const toml::node& node, std::string_view key) const {
    const std::vector<const toml::node*> items = one_or_more(node);
    if (items.size() > 3) refuse(node, fmt::format("`{}` has at most three dimensions", key));
    std::array<std::uint32_t, 3> sizes{1, 1, 1};
    for (std::size_t axis = 0; axis < items.size(); ++axis)
      sizes[axis] = static_cast<std::uint32_t>(whole(*items[axis], key, 1, any_dimension));
    return {sizes[0], sizes[1], sizes[2]};
  }

  BufferEntry buffer(std::string_view name, const toml::node& node) const {
    const toml::table& keys = table(node, name);
    const std::string what = fmt::format("buffer \"{}\"", name);
    allow_keys(keys, {"type", "count", "fill", "range", "seed", "load", "save"}, what);
    BufferEntry entry{std::string{name}, where(node)};
    if (const toml::node* type = keys.get("type")) entry.element = element(*type, lowercase(text(*type, "type")));
    if (const toml::node* load = keys.get("load")) {
      if (keys.contains("count") || keys.contains("fill"))
        refuse(*load, "`load` takes the place of `count` and `fill`");
      entry.fill = BufferEntry::Fill::File;
      entry.load = path(*load, "load");
    } else {
      required(keys, "type", what);
      for (const toml::node* size : one_or_more(required(keys, "count", what)))
        entry.shape.push_back(whole(*size, "count", 1, any_size));
    }
    read_fill(keys, entry);
    if (const toml::node* save = keys.get("save")) {
      entry.save = save_path(*save);
      if (!entry.save.ends_with(".npy")) refuse(*save, "`save` must name a .npy file");
    }
    return entry;
  }

  void read_fill(const toml::table& keys, BufferEntry& entry) const {
    if (const toml::node* fill = keys.get("fill")) {
      const std::string word = lowercase(fill->value_or(std::string{}));
      if (word == "iota" || word == "random") {
        entry.fill = word == "iota" ? BufferEntry::Fill::Iota : BufferEntry::Fill::Random;
      } else {
        entry.constant = number(*fill, "`fill`, unless it is \"iota\" or \"random\",", entry.element);
      }
    }
    for (const char* key : {"range", "seed"}) {
      if (keys.contains(key) && entry.fill != BufferEntry::Fill::Random)
        refuse(*keys.get(key), fmt::format("`{}` goes with fill = \"random\"", key));
    }
    if (const toml::node* seed = keys.get("seed")) entry.seed = whole(*seed, "seed", 0, any_size);
    if (const toml::node* range = keys.get("range")) {
      const std::vector<const toml::node*> ends = one_or_more(*range);
      if (ends.size() == 2)
        entry.range = {number(*ends[0], "`range`", entry.element), number(*ends[1], "`range`", entry.element)};
      const double width = entry.range ? as_double(entry.range->back()) - as_double(entry.range->front()) : -1;
      if (!std::isfinite(width) || width < 0) refuse(*range, "`range` must be [least, greatest], and finite");
    }
  }

  TensorMapEntry tensor_map(std::string_view name, const toml::node& node,
                            const std::vector<BufferEntry>& buffers) const {
    const toml::table& keys = table(node, name);
    const std::string what = fmt::format("tensor map \"{}\"", name);
    allow_keys(keys, {"buffer", "box", "swizzle", "type", "shape", "strides", "offset", "steps", "padding"}, what);
    const toml::node& buffer = required(keys, "buffer", what);
    required(keys, "box", what);
    const auto sizes = [&](std::string_view key, std::int64_t least, std::int64_t most) {
      std::vector<std::uint64_t> list;
      if (!keys.contains(key)) return list;
      for (const toml::node* item : one_or_more(*keys.get(key))) list.push_back(whole(*item, key, least, most));
      return list;
    };
    TensorMapEntry entry{.name = std::string{name},
                         .where = where(node),
                         .buffer = text(buffer, "buffer"),
                         .shape = sizes("shape", 1, any_dimension + 1),
                         .strides = sizes("strides", 0, longest_stride),
                         .box = sizes("box", 1, longest_box_side),
                         .steps = sizes("steps", 1, longest_step)};

    std::vector<std::string> known;
    for (const BufferEntry& other : buffers) known.push_back(other.name);
    if (std::ranges::count(known, entry.name) != 0) refuse(node, what + " has the name of a buffer; rename one");
    if (std::ranges::count(known, entry.buffer) == 0)
      refuse(buffer, fmt::format("there is no buffer \"{}\"{}", entry.buffer, did_you_mean(entry.buffer, known)));
    if (const toml::node* type = keys.get("type")) entry.element = element(*type, lowercase(text(*type, "type")));
    if (const toml::node* offset = keys.get("offset")) entry.offset = whole(*offset, "offset", 0, any_size);
    if (const toml::node* swizzle = keys.get("swizzle")) {
      const std::int64_t bytes = swizzle->value_exact<std::int64_t>().value_or(-1);
      if (bytes != 0 && bytes != 32 && bytes != 64 && bytes != 128)
        refuse(*swizzle, "`swizzle` must be 32, 64 or 128 bytes, or 0 for none");
      entry.swizzle = static_cast<unsigned>(bytes);
    }
    if (const toml::node* padding = keys.get("padding")) {
      const std::string word = lowercase(padding->value_or(std::string{}));
      if (word != "zero" && word != "nan") refuse(*padding, R"(`padding` must be "zero" or "nan")");
      entry.pads_with_nan = word == "nan";
    }
    return entry;
  }

  Argument argument(const toml::node& node) const {
    Argument result{.where = where(node)};
    if (node.is_string()) {
      result.kind = Argument::Kind::Name;
      result.name = node.as_string()->get();
    } else if (node.is_array()) {
      result.kind = Argument::Kind::Structure;
      for (const toml::node* field : one_or_more(node)) result.fields.push_back(argument(*field));
    } else if (const toml::table* typed = node.as_table()) {
      if (typed->size() != 1)
        refuse(node, "a number with a type is written like { f16 = 1.5 }, and a structure as a list");
      const auto only = typed->begin();
      result.element = element(node, only->first.str());
      result.number = number(only->second, "an argument with a type", result.element);
    } else {
      result.number = number(node, "an argument that is not the name of a buffer or tensor map", std::nullopt);
    }
    return result;
  }

  LaunchEntry launch(const toml::node& node) const {
    const toml::table& keys = table(node, "launch");
    const std::string_view what = "a launch";
    allow_keys(keys,
               {"kernel", "grid", "block", "args", "shared_bytes", "stream", "cluster", "registers", "cooperative",
                "programmatic", "repeat"},
               what);
    const auto count = [&](std::string_view key, std::int64_t least, std::int64_t most) {
      return static_cast<std::uint32_t>(keys.contains(key) ? whole(*keys.get(key), key, least, most) : least);
    };
    LaunchEntry entry{.where = where(node),
                      .geometry = {dimensions(required(keys, "grid", what), "grid"),
                                   dimensions(required(keys, "block", what), "block"), unspecified,
                                   count("shared_bytes", 0, any_dimension)},
                      .stream = count("stream", 0, max_streams),
                      .repeat = count("repeat", 1, max_repeat)};
    if (const toml::node* kernel = keys.get("kernel")) entry.kernel = text(*kernel, "kernel");
    if (const toml::node* cluster = keys.get("cluster")) entry.geometry.cluster = dimensions(*cluster, "cluster");
    if (keys.contains("registers")) entry.registers = count("registers", 1, max_thread_registers);
    entry.cooperative = flag(keys, "cooperative");
    entry.programmatic = flag(keys, "programmatic");
    if (const toml::node* arguments = keys.get("args")) {
      if (!arguments->is_array()) refuse(*arguments, "`args` must be a list");
      for (const toml::node& item : *arguments->as_array()) entry.arguments.push_back(argument(item));
    }
    return entry;
  }

  const std::string& path_;
  const std::string& save_folder_;
};

}  // namespace

LaunchFile read_launch_file(const std::string& path, const std::string& save_folder) {
  return LaunchFileReader{path, save_folder}.read();
}

}  // namespace warpsight::launch
