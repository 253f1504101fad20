// nvJitLink's cubins carry the PTX of their inputs. That of LTO IR comes from linking it a second time, with `-ptx`.

#include <fstream>
#include <map>
#include <sstream>

#include "engine/cuda/client/driver/carried_ptx.h"
#include "engine/cuda/client/driver/compilers.h"
#include "engine/cuda/client/driver/grid_barrier.h"
#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {
namespace {

enum class LinkInputType : int { Cubin = 1, Ptx, LtoIr, FatBinary, Object, Library, Any = 10 };

struct LinkInput {
  LinkInputType type;
  std::string data, name;
};

struct JitLink {
  std::vector<std::string> options;
  std::vector<LinkInput> inputs;
  std::vector<std::byte> cubin;  ///< Once it has been asked for.
};

/// Never destroyed, like all that programs may use from their static destructors. A link is one thread's at a time.
class JitLinks {
 public:
  static JitLink& of(void* handle) {
    const std::lock_guard lock{instance().mutex_};
    return instance().links_[handle];
  }
  static void forget(void* handle) {
    const std::lock_guard lock{instance().mutex_};
    instance().links_.erase(handle);
  }

 private:
  static JitLinks& instance() {
    static auto* const links = new JitLinks;
    return *links;
  }

  std::mutex mutex_;
  std::map<void*, JitLink> links_;
};

LinkInputType type_by_contents(std::string_view data) {
  const auto begins_with = [&](std::uint32_t magic) {
    return data.starts_with(protocol::text_of(protocol::bytes_of(magic)));
  };
  constexpr std::size_t machine_offset = 18;
  constexpr char cuda_machine = '\xbe';
  if (begins_with(fatbin::container_magic)) return LinkInputType::FatBinary;
  if (begins_with(fatbin::elf_magic) && data.size() > machine_offset)
    return data[machine_offset] == cuda_machine ? LinkInputType::Cubin : LinkInputType::Object;
  if (data.starts_with("!<arch>")) return LinkInputType::Library;
  return data.substr(0, data.find('\0')).find(".target") != std::string_view::npos ? LinkInputType::Ptx
                                                                                   : LinkInputType::LtoIr;
}

void keep_input(void* handle, LinkInputType type, std::string data, const char* name) {
  if (type == LinkInputType::Any) type = type_by_contents(data);
  // The device runtime's functions are built in here.
  if (type == LinkInputType::Library && data.find("cuda_device_runtime") != std::string::npos) return;
  JitLinks::of(handle).inputs.push_back({type, std::move(data), name != nullptr ? name : ""});
}

/// Empty if there is none, or if anything fails.
std::string linked_output(Compiler linker, void* handle, const std::string& getter) {
  std::size_t bytes = 0;
  if (linker.call((getter + "Size").c_str(), handle, &bytes) != Compiler::success || bytes == 0) return "";
  std::string output(bytes, '\0');
  return linker.call(getter.c_str(), handle, output.data()) == Compiler::success ? output : "";
}

/// The PTX of these inputs after link-time optimization. Empty if any of them has no LTO IR.
std::string optimized_ptx(Compiler linker, const JitLink& link, const std::vector<const LinkInput*>& inputs) {
  if (inputs.empty() || std::ranges::find(link.options, "-lto") == link.options.end()) return "";
  std::vector<const char*> options{"-ptx"};
  for (const std::string& option : link.options) options.push_back(option.c_str());
  void* handle = nullptr;
  int status = linker.call("nvJitLinkCreate", &handle, static_cast<std::uint32_t>(options.size()), options.data());
  for (const LinkInput* input : inputs) {
    if (status != Compiler::success) break;
    status = linker.call("nvJitLinkAddData", handle, input->type, input->data.data(), input->data.size(),
                         input->name.c_str());
  }
  const bool linked = status == Compiler::success && linker.call("nvJitLinkComplete", handle) == Compiler::success;
  const std::string ptx = linked ? linked_output(linker, handle, "nvJitLinkGetLinkedPtx") : "";
  linker.call("nvJitLinkDestroy", &handle);
  return ptx.substr(0, ptx.find('\0'));
}

/// As the assembler's command line has them.
std::string options_for_assembler(const JitLink& link) {
  constexpr std::string_view passed_on = "-Xptxas=";
  std::string words;
  for (const std::string& option : link.options) {
    if (option.starts_with(passed_on)) words += ' ' + option.substr(passed_on.size());
    if (option.starts_with("-maxrregcount=")) words += ' ' + option;
    if (option == "-fma=0" || option == "-fma=false") words += " --fmad=false";
  }
  return words;
}

FatBinaryWriter sources_of(Compiler linker, const JitLink& link) {
  const auto inputs_of = [&](std::initializer_list<LinkInputType> types) {
    std::vector<const LinkInput*> chosen;
    for (const LinkInput& input : link.inputs) {
      if (std::ranges::find(types, input.type) != types.end()) chosen.push_back(&input);
    }
    return chosen;
  };
  using enum LinkInputType;
  // The containers may hold LTO IR, or may not.
  std::string optimized = optimized_ptx(linker, link, inputs_of({LtoIr, FatBinary, Object, Library}));
  const bool has_containers = !optimized.empty();
  if (!has_containers && !inputs_of({FatBinary, Object, Library}).empty())
    optimized = optimized_ptx(linker, link, inputs_of({LtoIr}));

  const std::string options = options_for_assembler(link);
  FatBinaryWriter sources;
  if (!optimized.empty()) sources.add(fatbin::Entry::link_input, protocol::text_payload(optimized), options);
  for (const LinkInput* input : has_containers ? inputs_of({Ptx, Cubin}) : inputs_of({Ptx, Cubin, FatBinary})) {
    const protocol::Payload data = protocol::text_payload(input->data);
    const std::optional<std::vector<std::byte>> carried = with_carried_ptx(data);
    if (carried || input->type != Cubin) sources.add(fatbin::Entry::link_input, carried ? *carried : data, options);
  }
  if (protocol::text_of(sources.bytes()).find(grid_barrier_name) != std::string_view::npos)
    sources.add(fatbin::Entry::link_input, protocol::text_payload(grid_barrier_ptx));
  return sources;
}

const std::vector<std::byte>& linked_cubin(Compiler linker, void* handle) {
  JitLink& link = JitLinks::of(handle);
  const std::string cubin = link.cubin.empty() ? linked_output(linker, handle, "nvJitLinkGetLinkedCubin") : "";
  if (!cubin.empty()) link.cubin = carrying(protocol::text_payload(cubin), sources_of(linker, link));
  return link.cubin;
}

int create_link(Compiler linker, void** handle, std::uint32_t count, const char** options) {
  const int status = linker.call("nvJitLinkCreate", handle, count, options);
  if (status == Compiler::success) JitLinks::of(*handle) = {.options = {options, options + count}};
  return status;
}

int destroy_link(Compiler linker, void** handle) {
  if (handle != nullptr) JitLinks::forget(*handle);
  return linker.call("nvJitLinkDestroy", handle);
}

int add_link_data(Compiler linker, void* handle, LinkInputType type, const char* data, Bytes bytes, const char* name) {
  const int status = linker.call("nvJitLinkAddData", handle, type, data, bytes, name);
  if (status == Compiler::success) keep_input(handle, type, {data, bytes}, name);
  return status;
}

int add_link_file(Compiler linker, void* handle, LinkInputType type, const char* path) {
  const int status = linker.call("nvJitLinkAddFile", handle, type, path);
  if (status != Compiler::success) return status;
  std::ostringstream data;
  data << std::ifstream{path, std::ios::binary}.rdbuf();
  keep_input(handle, type, std::move(data).str(), path);
  return status;
}

int get_linked_size(Compiler linker, void* handle, std::size_t* bytes) {
  const std::vector<std::byte>& cubin = linked_cubin(linker, handle);
  if (cubin.empty() || bytes == nullptr) return linker.call("nvJitLinkGetLinkedCubinSize", handle, bytes);
  *bytes = cubin.size();
  return Compiler::success;
}

int get_linked(Compiler linker, void* handle, std::byte* result) {
  const std::vector<std::byte>& cubin = linked_cubin(linker, handle);
  if (cubin.empty() || result == nullptr) return linker.call("nvJitLinkGetLinkedCubin", handle, result);
  std::ranges::copy(cubin, result);
  return Compiler::success;
}

Compiler linker_of(const void* caller) { return Compiler::for_caller(caller, "nvJitLinkVersion"); }

}  // namespace

std::span<const CompilerFunction> nvjitlink_functions() {
  static const std::array functions{in_place_of<create_link>("nvJitLinkCreate"),
                                    in_place_of<destroy_link>("nvJitLinkDestroy"),
                                    in_place_of<add_link_data>("nvJitLinkAddData"),
                                    in_place_of<add_link_file>("nvJitLinkAddFile"),
                                    in_place_of<get_linked_size>("nvJitLinkGetLinkedCubinSize"),
                                    in_place_of<get_linked>("nvJitLinkGetLinkedCubin")};
  return functions;
}

CUDA_API int nvJitLinkCreate(void** handle, std::uint32_t count, const char** options) {
  return create_link(linker_of(__builtin_return_address(0)), handle, count, options);
}

CUDA_API int nvJitLinkDestroy(void** handle) { return destroy_link(linker_of(__builtin_return_address(0)), handle); }

CUDA_API int nvJitLinkAddData(void* handle, int type, const char* data, Bytes bytes, const char* name) {
  return add_link_data(linker_of(__builtin_return_address(0)), handle, LinkInputType{type}, data, bytes, name);
}

CUDA_API int nvJitLinkAddFile(void* handle, int type, const char* path) {
  return add_link_file(linker_of(__builtin_return_address(0)), handle, LinkInputType{type}, path);
}

CUDA_API int nvJitLinkGetLinkedCubinSize(void* handle, std::size_t* bytes) {
  return get_linked_size(linker_of(__builtin_return_address(0)), handle, bytes);
}

CUDA_API int nvJitLinkGetLinkedCubin(void* handle, std::byte* cubin) {
  return get_linked(linker_of(__builtin_return_address(0)), handle, cubin);
}

// The header adds its toolkit's version to each name.
asm(R"(.pushsection .text
.irp function, Create, Destroy, AddData, AddFile, GetLinkedCubinSize, GetLinkedCubin
.irp major, _12, _13
.irp minor, _0, _1, _2, _3, _4, _5, _6, _7, _8, _9
.globl __nvJitLink\function\major\minor
.type __nvJitLink\function\major\minor, @function
__nvJitLink\function\major\minor:
.endr
.endr
  jmp nvJitLink\function@PLT
.endr
.popsection)");

}  // namespace warpsight::cuda::client
