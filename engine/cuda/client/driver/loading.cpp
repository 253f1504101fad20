// Modules, libraries and the linker. A library is a module here, and a kernel is a function.

#include <cstdio>

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/driver/carried_ptx.h"

namespace warpsight::cuda::client {
namespace {

using Purpose = protocol::LoadModule::Purpose;

std::vector<std::byte> file_bytes(const char* path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(&need(path), "rbe"), &std::fclose};
  require(file != nullptr, Status::FileNotFound);
  std::vector<std::byte> bytes;
  std::array<std::byte, 16_KiB> part;
  while (const std::size_t count = std::fread(part.data(), 1, part.size(), file.get())) {
    protocol::append(bytes, {part.data(), count});
    require(bytes.size() <= 1_GiB, Status::InvalidImage);
  }
  return bytes;
}

/// Gives the module's number, if `purpose` is to load one.
std::uint32_t submit(Context& context, const std::string& file, FatBinaryWriter& code, Purpose purpose,
                     const JitOptions& options) {
  const Answer answer = load_image(context, file, code.bytes().data(), code.bytes(), purpose);
  options.write_logs(protocol::text_of(answer.payload));
  require(answer.reply.status == Status::Success, answer.reply.status);
  return static_cast<std::uint32_t>(answer.reply.first);
}

void add_input(FatBinaryWriter& code, protocol::Payload image, std::string_view options) {
  const std::optional<std::vector<std::byte>> carried = with_carried_ptx(image);
  code.add(fatbin::Entry::link_input, carried ? *carried : image, options);
}

FatBinaryWriter with_options(protocol::Payload image, std::string_view options) {
  FatBinaryWriter code;
  add_input(code, image, options);
  return code;
}

Module* load(Context& context, const std::string& file, protocol::Payload image, const JitOptions& options,
             const DriverContext* owner = nullptr) {
  FatBinaryWriter code = with_options(image, options.for_assembler());
  // A cubin that carries PTX is the program's own work, even if it comes back from a cache.
  const std::uint32_t id =
      submit(context, with_carried_ptx(image) ? "module" : file, code, Purpose::Requested, options);
  Module* module = context.modules.add(nullptr);
  module->id = id;
  module->context = owner;
  return module;
}

void link(Context& context, const Linker* handle, int type, const char* name, protocol::Payload input,
          const JitOptions& own_options) {
  constexpr int cubin = 0, ptx = 1, fat_binary = 2, archive = 4;
  const JitOptions options = context.linkers.at(handle).options;
  // The only archive that programs link is the device runtime, whose functions are built in here.
  if (type == archive && protocol::text_of(input).find("cuda_device_runtime") != std::string_view::npos) return;
  if (type != cubin && type != ptx && type != fat_binary) context.refuse("linking host objects, archives or LTO IR");
  const std::string for_assembler = options.for_assembler() + own_options.for_assembler();
  FatBinaryWriter code = with_options(input, for_assembler);
  submit(context, name != nullptr && *name != '\0' ? name : "module", code, Purpose::CheckSyntax, options);
  add_input(context.linkers.at(handle).inputs, input, for_assembler);
}

Variable find_variable(Context& context, Address* address, Bytes* bytes, const Module* library, const char* name) {
  Variable variable{&context.modules.at(library), &need(name)};
  context.locate(variable);
  give(address, variable.address);
  give(bytes, variable.bytes);
  return variable;
}

}  // namespace

CUDA_API Status cudaLibraryLoadData(Module** library, const void* image, const int* names, void** values,
                                    unsigned count) {
  return runtime([&](Context& context) {
    require(library != nullptr && image != nullptr);
    *library = load(context, "module", image_bytes(image), {count, names, values});
  });
}

CUDA_API Status cudaLibraryLoadFromFile(Module** library, const char* path, const int* names, void** values,
                                        unsigned count) {
  return runtime([&](Context& context) {
    require(library != nullptr && path != nullptr);
    *library = load(context, path, file_bytes(path), {count, names, values});
  });
}

CUDA_API Status cudaLibraryUnload(const Module* library) {
  return runtime([&](Context& context) {
    context.modules.remove(library);
    context.unload_removed_modules();
  });
}

CUDA_API Status cudaLibraryGetKernel(KernelFunction** kernel, const Module* library, const char* name) {
  return runtime([&](Context& context) {
    need(kernel) = &resolve(context, context.modules.kernel_named(context.modules.at(library), &need(name)));
  });
}

CUDA_API Status cudaLibraryGetGlobal(Address* address, Bytes* bytes, const Module* library, const char* name) {
  return runtime([&](Context& context) { find_variable(context, address, bytes, library, name); });
}

CUDA_API Status cudaLibraryGetManaged(Address* address, Bytes* bytes, const Module* library, const char* name) {
  return runtime([&](Context& context) {
    require(address != nullptr || bytes != nullptr);
    require(find_variable(context, address, bytes, library, name).managed, Status::NotFound);
  });
}

CUDA_DRIVER_TWIN(cuLibraryLoadData, cudaLibraryLoadData);
CUDA_DRIVER_TWIN(cuLibraryLoadFromFile, cudaLibraryLoadFromFile);
CUDA_DRIVER_TWIN(cuLibraryUnload, cudaLibraryUnload);
CUDA_DRIVER_TWIN(cuLibraryGetKernel, cudaLibraryGetKernel);
CUDA_DRIVER_TWIN(cuLibraryGetGlobal, cudaLibraryGetGlobal);
CUDA_DRIVER_TWIN(cuLibraryGetManaged, cudaLibraryGetManaged);
CUDA_DRIVER_TWIN(cuModuleUnload, cudaLibraryUnload);
CUDA_DRIVER_TWIN(cuModuleGetFunction, cudaLibraryGetKernel);
CUDA_DRIVER_TWIN(cuModuleGetGlobal_v2, cudaLibraryGetGlobal);

CUDA_API Status cuModuleLoadDataEx(Module** module, const void* image, unsigned count, const int* names,
                                   void** values) {
  return driver([&](Context& context) {
    require(module != nullptr && image != nullptr);
    *module = load(context, "module", image_bytes(image), {count, names, values}, &context.contexts.current());
  });
}

CUDA_API Status cuModuleLoadData(Module** module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
CUDA_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData);

CUDA_API Status cuModuleLoad(Module** module, const char* path) {
  return driver([&](Context& context) {
    require(module != nullptr);
    *module = load(context, &need(path), file_bytes(path), {0, nullptr, nullptr}, &context.contexts.current());
  });
}

CUDA_API Status cuLibraryGetModule(Module** module, const Module* library) {
  return driver([&](Context& context) { need(module) = &context.modules.at(library); });
}

CUDA_API Status cuFuncGetModule(Module** module, const void* function) {
  return driver([&](Context& context) { need(module) = context.kernel(function).module; });
}
CUDA_ALIAS(cuKernelGetLibrary, cuFuncGetModule);

CUDA_API Status cuModuleGetLoadingMode(int* mode) {
  constexpr int lazy = 2;
  return driver([&](Context&) { need(mode) = lazy; });
}

CUDA_API Status cuLinkCreate_v2(unsigned count, const int* names, void** values, Linker** linker) {
  return driver([&](Context& context) {
    const JitOptions options{count, names, values};
    options.write_logs("");
    need(linker) = context.linkers.add({options});
  });
}

CUDA_API Status cuLinkAddData_v2(const Linker* linker, int type, const std::byte* data, Bytes bytes, const char* name,
                                 unsigned count, const int* names, void** values) {
  return driver([&](Context& context) {
    link(context, linker, type, name, {&need(data), bytes}, {count, names, values});
  });
}

CUDA_API Status cuLinkAddFile_v2(const Linker* linker, int type, const char* path, unsigned count, const int* names,
                                 void** values) {
  return driver([&](Context& context) { link(context, linker, type, path, file_bytes(path), {count, names, values}); });
}

/// The result is a fat binary of the inputs, which are linked again when it is loaded.
CUDA_API Status cuLinkComplete(const Linker* handle, void** result, Bytes* bytes) {
  return driver([&](Context& context) {
    Linker& linker = context.linkers.at(handle);
    submit(context, "module", linker.inputs, Purpose::CheckLinks, linker.options);
    need(result) = linker.inputs.bytes().data();
    give(bytes, linker.inputs.bytes().size());
  });
}

CUDA_API Status cuLinkDestroy(const Linker* linker) {
  return driver([&](Context& context) { context.linkers.remove(linker); });
}

}  // namespace warpsight::cuda::client
