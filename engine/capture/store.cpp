#include "engine/capture/store.h"

#include <filesystem>

#include "engine/lower/program.h"
#include "support/output.h"

namespace warpsight::capture {

namespace fs = std::filesystem;

Store::Store(sys::System& system, std::string folder, const std::string& target)
    : system_(system), folder_(std::move(folder)) {
  std::error_code error;
  if (fs::is_directory(folder_, error) && !is_capture(folder_)) {
    for (const fs::directory_entry& entry : fs::directory_iterator{folder_, error}) {
      if (entry.path().extension() == ".part") continue;  // From a run that was killed.
      throw InputError({folder_}, "this folder has other files in it; a capture needs one of its own");
    }
  }
  made_folder_ = fs::create_directories(folder_, error);
  if (error) throw InputError({folder_}, "cannot be used as a folder: " + error.message());
  check_output(file_in(folder_), {"a capture", [](const std::string& path) { return pack::is_pack(path, file_kind); }},
               {file_in(target)});
  const fs::path path = fs::path{target}.lexically_normal();
  contents.target = (path.has_filename() ? path : path.parent_path()).filename();
  draft_ = std::make_unique<Draft>(file_in(folder_));
  file_ = std::make_unique<pack::Writer>(draft_->path(), file_kind);
}

Store::~Store() {
  draft_.reset();
  if (made_folder_) rmdir(folder_.c_str());
}

pack::Blob Store::add(std::string_view bytes) {
  const pack::Blob blob = file_->add(bytes);
  file_->flush_if_due();
  return blob;
}

std::vector<Part> Store::parts_among(const std::vector<sys::BufferPart>& pieces) {
  const auto& named = system_.buffers().parts();
  if (parts_.size() != named.size()) {
    for (const auto& [key, id] : named) parts_[id] = {key.first, key.second};
  }
  std::vector<Part> parts;
  for (const sys::BufferPart& piece : pieces) {
    if (const auto found = parts_.find(piece.id); found != parts_.end())
      parts.emplace_back(found->second).span = {piece.address, piece.address + piece.bytes};
  }
  return parts;
}

Buffer Store::save(const exec::Allocation& allocation) {
  exec::DeviceMemory& memory = system_.memory();
  Buffer buffer{allocation.name,
                {allocation.address, allocation.end()},
                allocation.kind,
                system_.buffers().is_divided(allocation.id)};
  std::vector<sys::BufferPart> pieces;
  for (const timing::MappedBuffer& mapped :
       system_.gpu().buffers_in(DeviceAddress{allocation.address}, ByteCount{allocation.bytes}))
    pieces.push_back({mapped.id, mapped.address, mapped.bytes});
  buffer.parts = parts_among(pieces);
  exec::Span data = buffer.span;
  if (const exec::Registration* range = memory.host_pages().shadowed_at(allocation.address)) {
    buffer.process = range->process;
    buffer.registered = range->mapping;
    data = {range->mapping.physical, range->mapping.translate(range->mapping.end)};
    memory.refresh(data.begin, data.bytes());
  }
  buffer.image = pack::save_memory(memory, data, *file_);
  return buffer;
}

pack::Blob Store::save_caches() {
  system_.clock().warm_caches();
  return add(encode(system_.gpu().cache_contents()));
}

std::uint32_t Store::save_module_of(const sys::LoadedKernel& kernel) {
  const exec::Module& module = kernel.kernel->module();
  const Address code = kernel.kernel->program().machine.code_address;
  const auto [known, is_new_kernel] = modules_by_kernel_.try_emplace(code);
  if (is_new_kernel) {
    const exec::ModuleLayout layout = module.layout();
    const auto [entry, is_new] = modules_.try_emplace(layout.functions, contents.modules.size());
    known->second = entry->second;
    if (is_new) {
      Module& added = contents.modules.emplace_back(
          Module{.registers = system_.modules().registers_of(module), .functions = layout.functions});
      for (const auto& [name, address] : layout.variables)
        added.variables[name] = {address, address + module.variable(name)->bytes};
    }
    contents.modules[known->second].kernels[code] = kernel.code.mangled_name;
  }
  Module& saved = contents.modules[known->second];
  for (const exec::PtxText& text : module.texts().subspan(saved.texts.size()))
    saved.texts.push_back({text.name, text.options, text.kernel, text.is_compiled_in, add(text.text)});
  contents.code_end = system_.machine().next_code_address();
  // Sources are found as kernels are lowered.
  if (std::exchange(sources_saved_at_[known->second], contents.code_end) == contents.code_end) return known->second;
  for (const auto& [path, found] : system_.modules().sources().found_for(module)) {
    if (!saved.sources.contains(path)) saved.sources[path] = {found.omission, found.changed, add(found.text)};
  }
  return known->second;
}

std::uint32_t Store::save(const sys::OpenRange* range) {
  if (range == nullptr) return log::none;
  if (const auto known = ranges_.find(range->id); known != ranges_.end()) return known->second;
  log::RangeInfo info = range->logged;
  info.parent = save(range->parent.get());
  if (!contents.calling_files.contains(info.file)) {
    std::string text;
    try {
      text = sys::read_calling_file(info.file);
    } catch (const InputError&) {
      text.clear();  // The run has warned of it.
    }
    contents.calling_files[info.file] = add(text);
  }
  contents.ranges.push_back(std::move(info));
  return ranges_[range->id] = static_cast<std::uint32_t>(contents.ranges.size() - 1);
}

Step Store::step_for(const device::Device::Operation& operation) {
  return {.copy = operation.transfer,
          .stream = operation.stream,
          .range = save(operation.provenance.range.get()),
          .parts = parts_among(operation.provenance.parts)};
}

Bytes Store::publish() {
  contents.textures = system_.machine().textures();
  file_->finish(encode(contents));
  draft_->publish();
  return file_->size();
}

}  // namespace warpsight::capture
