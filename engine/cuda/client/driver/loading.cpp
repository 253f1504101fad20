// Modules, libraries and the linker. A library is a module here, and a kernel is a function.

#include <cstdio>

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/driver/nvrtc.h"
#include "engine/cuda/client/shared_memory.h"
#include "engine/cuda/fatbin_layout.h"

namespace warpsight::cuda::client {
namespace {

struct JitOptions {
  unsigned count = 0;
  const int* names = nullptr;
  void** values = nullptr;

  /// Fills the caller's logs: the one for errors with `error`, and the other with nothing.
  void write_logs(std::string_view error) const {
    constexpr int info_buffer = 3, error_buffer = 5;
    for (const int log : {info_buffer, error_buffer}) {
      void **buffer = find(log), **size = find(log + 1);
      const auto room = size == nullptr ? 0 : static_cast<unsigned>(as_address(*size));
      if (buffer == nullptr || room == 0) continue;
      const std::size_t length = log == error_buffer ? error.copy(static_cast<char*>(*buffer), room - 1) : 0;
      static_cast<char*>(*buffer)[length] = '\0';
      *size = as_pointer(length);
    }
  }

  void** find(int name) const {
    for (unsigned index = 0; index < count; ++index) {
      if (names[index] == name) return &values[index];
    }
    return nullptr;
  }
};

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

Module* load(Context& context, std::string_view file, protocol::Payload image, const JitOptions& options) {
  const Answer answer = load_image(context.connection, file, with_ptx_for_cubin(image), false);
  options.write_logs(protocol::text_of(answer.payload));
  require(answer.reply.status == Status::Success, answer.reply.status);
  Module* module = context.modules.add(nullptr);
  module->id = static_cast<std::uint32_t>(answer.reply.first);
  return module;
}

Status load_data(Module** module, const void* image, const JitOptions& options) {
  return runtime([&](Context& context) {
    require(module != nullptr && image != nullptr);
    *module = load(context, "module", image_bytes(image), options);
  });
}

Status load_file(Module** module, const char* path, const JitOptions& options) {
  return runtime([&](Context& context) {
    const std::vector<std::byte> image = file_bytes(path);
    need(module) = load(context, path, image, options);
  });
}

Status add_link_input(const Linker* handle, int type, protocol::Payload input) {
  constexpr int cubin = 0, ptx = 1, fat_binary = 2, archive = 4;
  return driver([&](Context& context) {
    std::vector<std::byte>& image = context.linkers.at(handle).image;
    // The only archive that programs link is the device runtime, whose functions are built in here.
    if (type == archive && protocol::text_of(input).find("cuda_device_runtime") != std::string_view::npos) return;
    if (type != cubin && type != ptx && type != fat_binary) context.refuse("linking host objects, archives or LTO IR");
    input = with_ptx_for_cubin(input);
    const fatbin::Entry entry{
        .kind = fatbin::Entry::link_input, .header_bytes = sizeof entry, .payload_bytes = input.size()};
    protocol::append(image, protocol::bytes_of(entry));
    protocol::append(image, input);
  });
}

}  // namespace

CUDA_API Status cudaLibraryLoadData(Module** library, const void* image, const int* names, void** values,
                                    unsigned count) {
  return load_data(library, image, {count, names, values});
}

CUDA_API Status cudaLibraryLoadFromFile(Module** library, const char* path, const int* names, void** values,
                                        unsigned count) {
  return load_file(library, path, {count, names, values});
}

CUDA_API Status cudaLibraryUnload(const Module* library) {
  return runtime([&](Context& context) { context.modules.remove(library); });
}

CUDA_API Status cudaLibraryGetKernel(Kernel** kernel, const Module* library, const char* name) {
  return runtime([&](Context& context) {
    need(kernel) = &resolve(context.connection, context.modules.kernel_named(context.modules.at(library), &need(name)));
  });
}

CUDA_API Status cudaLibraryGetGlobal(Address* address, Bytes* bytes, const Module* library, const char* name) {
  return runtime([&](Context& context) {
    Variable variable{&context.modules.at(library), &need(name)};
    context.locate(variable);
    give(address, variable.address);
    give(bytes, variable.bytes);
  });
}

CUDA_API Status cudaLibraryGetManaged(Address* address, Bytes* bytes, const Module* library, const char* name) {
  return runtime([&](Context& context) {
    Variable variable{&context.modules.at(library), &need(name), &need(address)};
    context.locate(variable);
    *address = variable.address;
    give(bytes, variable.bytes);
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
  enter_driver();
  return load_data(module, image, {count, names, values});
}

CUDA_API Status cuModuleLoadData(Module** module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
CUDA_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData);

CUDA_API Status cuModuleLoad(Module** module, const char* path) {
  enter_driver();
  return load_file(module, path, {});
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
    JitOptions{count, names, values}.write_logs("");
    need(linker) = context.linkers.add({std::vector<std::byte>(sizeof(fatbin::Container))});
  });
}

CUDA_API Status cuLinkAddData_v2(const Linker* linker, int type, const std::byte* data, Bytes bytes) {
  return data == nullptr ? Status::InvalidValue : add_link_input(linker, type, {data, bytes});
}

CUDA_API Status cuLinkAddFile_v2(const Linker* linker, int type, const char* path) {
  std::vector<std::byte> input;
  const Status status = driver([&](Context&) { input = file_bytes(path); });
  return status != Status::Success ? status : add_link_input(linker, type, input);
}

/// The result is a fat binary of the inputs, which are linked when it is loaded.
CUDA_API Status cuLinkComplete(const Linker* linker, void** result, Bytes* bytes) {
  return driver([&](Context& context) {
    std::vector<std::byte>& image = context.linkers.at(linker).image;
    const fatbin::Container header{fatbin::container_magic, 1, sizeof header, image.size() - sizeof header};
    std::memcpy(image.data(), &header, sizeof header);
    need(result) = image.data();
    give(bytes, image.size());
  });
}

CUDA_API Status cuLinkDestroy(const Linker* linker) {
  return driver([&](Context& context) { context.linkers.remove(linker); });
}

}  // namespace warpsight::cuda::client
