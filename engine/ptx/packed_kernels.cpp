#include "engine/ptx/packed_kernels.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <vector>

namespace warpsight::ptx {
namespace {

/// Where a kernel is in the module's text.
struct KernelPlace {
  std::size_t begin = 0, name_end = 0, end = 0;
  std::string_view name;
};

/// Follows braces, comments and strings, which is all that it takes to find the kernels, and is many times faster than
/// parsing. What it cannot follow stays in the text, for the parser to refuse.
class Survey {
 public:
  explicit Survey(std::string_view text) : text_(text) {
    for (at_ = 0; at_ < text_.size(); ++at_) {
      if (is_notable[static_cast<unsigned char>(text_[at_])]) visit();
    }
  }

  std::vector<KernelPlace> kernels;
  std::string preamble;
  /// An indirect call may reach any function whose address another kernel takes. Likewise a parameter with no size is
  /// as large as the largest that any caller passes.
  bool kernels_are_entangled = false;

 private:
  static constexpr auto is_notable = [] {
    std::array<bool, 256> table{};
    for (const char mark : std::string_view{"{}/\".;"}) table[static_cast<unsigned char>(mark)] = true;
    return table;
  }();
  static constexpr std::string_view blanks = " \t\r\n";

  void visit() {
    const std::string_view rest = text_.substr(at_);
    switch (rest.front()) {
      case '{': ++depth_; break;
      case '}':
        if (depth_ > 0 && --depth_ == 0) end_item(true);
        break;
      case ';':
        if (depth_ == 0) end_item(false);
        break;
      case '"':
        for (++at_; at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n';) at_ += text_[at_] == '\\' ? 2 : 1;
        break;
      case '/':
        if (rest.starts_with("//")) at_ = end_of("\n", at_);
        if (rest.starts_with("/*")) at_ = end_of("*/", at_ + 2) + 1;
        break;
      default:
        if (at_ == 0 || text_[at_ - 1] <= ' ' || std::string_view{";{}:(,"}.find(text_[at_ - 1]) != std::string::npos)
          directive(rest);
    }
  }

  std::size_t end_of(std::string_view mark, std::size_t from) const {
    return std::min(text_.find(mark, from), text_.size());
  }

  void directive(std::string_view rest) {
    const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(words, [&](std::string_view word) { return rest.starts_with(word); });
    };
    if (depth_ > 0) {
      if (is_one_of({".callprototype"})) kernels_are_entangled = true;
      if (is_one_of({".global", ".const", ".tex", ".file"})) kernel_.reset();
    } else if (is_one_of({".version", ".target", ".address_size", ".file"})) {
      const std::size_t end = end_of("\n", at_);
      preamble.append(text_.substr(at_, end - at_)).push_back('\n');
      at_ = end;
    } else if (is_one_of({".param"})) {
      const std::string_view declaration = rest.substr(0, rest.find_first_of(",)"));
      if (declaration.find("[]") != std::string_view::npos) kernels_are_entangled = true;
    } else if (is_one_of({".entry"})) {
      const std::size_t name = std::min(text_.find_first_not_of(blanks, at_ + 6), text_.size());
      const std::size_t name_end = std::min(text_.find_first_of(" \t\r\n({;/", name), text_.size());
      kernel_ = {.begin = at_, .name_end = name_end, .name = text_.substr(name, name_end - name)};
    }
  }

  void end_item(bool has_body) {
    if (kernel_ && has_body && !kernel_->name.empty()) kernels.emplace_back(*kernel_).end = at_ + 1;
    kernel_.reset();
  }

  std::string_view text_;
  std::size_t at_ = 0, depth_ = 0;
  std::optional<KernelPlace> kernel_;
};

}  // namespace

PackedKernels::PackedKernels(std::string& text) {
  const Survey survey{text};
  if (survey.kernels_are_entangled) return;
  preamble_ = survey.preamble + '\n';
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  constexpr int fastest_level = 1;
  std::string left, scratch;
  std::size_t taken_to = 0;
  for (const KernelPlace& place : survey.kernels) {
    const std::size_t bytes = place.end - place.begin;
    scratch.resize(std::max(scratch.size(), ZSTD_compressBound(bytes)));
    const std::size_t size = compressor ? ZSTD_compressCCtx(compressor.get(), scratch.data(), scratch.size(),
                                                            &text[place.begin], bytes, fastest_level)
                                        : 0;
    if (size == 0 || ZSTD_isError(size) != 0) throw std::bad_alloc{};
    kernels_.emplace(place.name, Packed{kernels_.size() + 1, bytes, scratch.substr(0, size)});
    left.append(text, taken_to, place.name_end - taken_to).append(" {}");
    taken_to = place.end;
  }
  left.append(text, taken_to).shrink_to_fit();
  text.swap(left);
}

std::optional<PackedKernels::Text> PackedKernels::unpack(std::string_view kernel, Module& module) {
  const auto found = kernels_.find(kernel);
  if (found == kernels_.end()) return std::nullopt;
  const Packed& packed = found->second;
  const std::string extension = 'k' + std::to_string(packed.number) + ".ptx";
  Text file{std::filesystem::path{module.units.front().name}.replace_extension(extension), preamble_};
  file.text.resize(preamble_.size() + packed.bytes + 1, '\n');
  const std::size_t size =
      ZSTD_decompress(&file.text[preamble_.size()], packed.bytes, packed.compressed.data(), packed.compressed.size());
  if (size != packed.bytes) throw std::bad_alloc{};
  put(file, found->first, module);
  kernels_.erase(found);
  return file;
}

void PackedKernels::put(const Text& file, const std::string& kernel, Module& module) {
  Module alone = parse(file.text, file.name);
  alone.assemble_with(module.units.front().options);
  alone.units.front().renamed = module.units.front().renamed;
  Function& function = module.functions[module.function_index.at(kernel)];
  function = std::move(alone.functions.at(0));
  function.unit = static_cast<std::uint32_t>(module.units.size());
  module.units.push_back(std::move(alone.units.front()));
}

}  // namespace warpsight::ptx
