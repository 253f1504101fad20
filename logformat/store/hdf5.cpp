#include "logformat/store/hdf5.h"

#include <hdf5.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "logformat/schema/records.h"
#include "logformat/store/format.h"
#include "logformat/store/platform.h"

namespace warpsight::log::h5 {
namespace {

/// HDF5 doubles its sleep with each attempt, so its default of 100 never returns from a truncated file.
constexpr unsigned metadata_read_attempts = 18;

/// Every successful call clears `errno`, so what it holds after a failed one is the system's reason.
template <class Result>
Result check(Result result, const char* action) {
  const int cause = std::exchange(errno, 0);
  if (result < 0) throw StoreError(cause != 0 ? std::strerror(cause) : std::string{"HDF5 could not "} + action);
  return result;
}

Handle own(hid_t id, const char* action) { return Handle{check(id, action)}; }
Handle new_properties(hid_t kind) { return own(H5Pcreate(kind), "make a property list"); }

void start_library() {
  // HDF5's exit handler would close a file whose write has failed, and a forked child's would close its parent's.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  errno = 0;
}

Handle file_access() {
  Handle access = new_properties(H5P_FILE_ACCESS);
  H5Pset_cache(access.id(), 0, 1, 0, 0);
  // HDF5's locks cannot tell a live file from a crashed one, and fail on some file systems. LiveLock does the job.
  H5Pset_file_locking(access.id(), false, true);
  return access;
}

Handle type_of(Element element) {
  if (element != Element::Block) {
    return own(H5Tcopy(element == Element::Byte ? H5T_NATIVE_UINT8 : H5T_NATIVE_UINT64), "make a type");
  }
  Handle type = own(H5Tcreate(H5T_COMPOUND, sizeof(BlockRecord)), "make a type");
  H5Tinsert(type.id(), "kernel", offsetof(BlockRecord, kernel), H5T_NATIVE_UINT32);
  H5Tinsert(type.id(), "sm", offsetof(BlockRecord, sm), H5T_NATIVE_UINT32);
  H5Tinsert(type.id(), "block", offsetof(BlockRecord, block), H5T_NATIVE_UINT64);
  H5Tinsert(type.id(), "start_cycle", offsetof(BlockRecord, start_cycle), H5T_NATIVE_UINT64);
  H5Tinsert(type.id(), "end_cycle", offsetof(BlockRecord, end_cycle), H5T_NATIVE_UINT64);
  return type;
}

Handle text_type() {
  Handle type = own(H5Tcopy(H5T_C_S1), "make a type");
  H5Tset_size(type.id(), H5T_VARIABLE);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  return type;
}

std::vector<hsize_t> dimensions(hsize_t rows, const std::vector<std::uint64_t>& row_shape) {
  std::vector<hsize_t> result{rows};
  result.insert(result.end(), row_shape.begin(), row_shape.end());
  return result;
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle space = own(H5Screate(H5S_SCALAR), "make a dataspace");
  const Handle attribute =
      own(H5Acreate2(object, name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT), "add an attribute");
  check(H5Awrite(attribute.id(), type, value), "write an attribute");
}

bool read_attribute(hid_t object, const char* name, hid_t type, void* value) {
  const Handle attribute{H5Aopen(object, name, H5P_DEFAULT)};
  if (!attribute) return false;
  const Handle space{H5Aget_space(attribute.id())};
  return H5Sget_simple_extent_npoints(space.id()) == 1 && H5Aread(attribute.id(), type, value) >= 0;
}

}  // namespace

Handle::Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}

Handle& Handle::operator=(Handle&& other) noexcept {
  std::swap(id_, other.id_);
  return *this;
}

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

void Handle::close() { check(H5Idec_ref(std::exchange(id_, -1)), "close it"); }

void Handle::set_attribute(const char* name, const std::string& text) const {
  const char* pointer = text.c_str();
  write_attribute(id_, name, text_type().id(), static_cast<const void*>(&pointer));
}

void Handle::set_attribute(const char* name, int number) const { write_attribute(id_, name, H5T_NATIVE_INT, &number); }

void Handle::set_attribute(const char* name, double number) const {
  write_attribute(id_, name, H5T_NATIVE_DOUBLE, &number);
}

std::optional<std::string> Handle::text_attribute(const char* name) const {
  char* pointer = nullptr;
  if (!read_attribute(id_, name, text_type().id(), static_cast<void*>(&pointer)) || pointer == nullptr) return {};
  std::string text = pointer;
  H5free_memory(pointer);
  return text;
}

std::optional<int> Handle::number_attribute(const char* name) const {
  int number = 0;
  if (!read_attribute(id_, name, H5T_NATIVE_INT, &number)) return {};
  return number;
}

Dataset::Dataset(Handle handle, Element element, std::vector<std::uint64_t> row_shape)
    : Handle(std::move(handle)), type_(type_of(element)), row_shape_(std::move(row_shape)) {}

void Dataset::resize(std::uint64_t rows) {
  if (rows == rows_) return;
  check(H5Dset_extent(id(), dimensions(rows, row_shape_).data()), "extend a dataset");
  rows_ = rows;
}

std::pair<Handle, Handle> Dataset::select(std::uint64_t first_row, std::uint64_t rows) const {
  const std::vector<hsize_t> count = dimensions(rows, row_shape_);
  std::vector<hsize_t> start(count.size());
  start[0] = first_row;
  Handle in_file = own(H5Dget_space(id()), "read a dataset's shape");
  check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), "select rows");
  return {std::move(in_file), own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), "select")};
}

void Dataset::write(std::uint64_t first_row, std::uint64_t rows, const void* data) {
  if (rows == 0) return;
  if (first_row + rows > rows_) resize(first_row + rows);
  const auto [in_file, in_memory] = select(first_row, rows);
  check(H5Dwrite(id(), type_.id(), in_memory.id(), in_file.id(), H5P_DEFAULT, data), "write a dataset");
}

void Dataset::write_chunk(std::uint64_t first_row, std::string_view data) {
  const hsize_t start[] = {first_row, 0, 0};
  check(H5Dwrite_chunk(id(), H5P_DEFAULT, 0, start, data.size(), data.data()), "write a chunk");
}

void Dataset::flush() { check(H5Dflush(id()), "flush a dataset"); }

bool Dataset::has_rows(std::uint64_t rows) {
  if (rows == 0) return true;
  if (std::exchange(stale_, false)) check(H5Drefresh(id()), "refresh a dataset");
  if (rows > rows_) {
    const Handle space = own(H5Dget_space(id()), "read a dataset's shape");
    std::vector<hsize_t> found(H5S_MAX_RANK);
    found.resize(check(H5Sget_simple_extent_dims(space.id(), found.data(), nullptr), "read a dataset's shape"));
    if (found.empty() || found != dimensions(found[0], row_shape_)) throw StoreError("a dataset has the wrong shape");
    rows_ = found[0];
  }
  return rows <= rows_;
}

void Dataset::read(std::uint64_t first_row, std::uint64_t rows, void* data) {
  if (rows == 0) return;
  if (!has_rows(first_row + rows)) throw StoreError("a dataset is shorter than it should be");
  const auto [in_file, in_memory] = select(first_row, rows);
  check(H5Dread(id(), type_.id(), in_memory.id(), in_file.id(), H5P_DEFAULT, data), "read a dataset");
}

std::string Dataset::read_chunk(std::uint64_t first_row, std::size_t limit) {
  const hsize_t start[] = {first_row, 0, 0};
  hsize_t size = 0;
  if (!has_rows(first_row + 1) || H5Dget_chunk_storage_size(id(), start, &size) < 0 || size == 0 || size > limit)
    return {};
  std::string chunk(size, '\0');
  std::uint32_t skipped_filters = 0;
  const bool whole =
      H5Dread_chunk(id(), H5P_DEFAULT, start, &skipped_filters, chunk.data()) >= 0 && skipped_filters == 0;
  return whole ? chunk : std::string{};
}

File File::create(const std::string& path) {
  start_library();
  const Handle access = file_access();
  H5Pset_libver_bounds(access.id(), H5F_LIBVER_V110, H5F_LIBVER_V110);
  // H5Fstart_swmr_write would close and reopen every dataset.
  File file{check(H5Fcreate(path.c_str(), H5F_ACC_TRUNC | H5F_ACC_SWMR_WRITE, H5P_DEFAULT, access.id()), "create it")};
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file.id(), H5P_DEFAULT, &descriptor), "find its descriptor");
  close_on_exec(*static_cast<int*>(descriptor));
  return file;
}

File File::open(const std::string& path) {
  start_library();
  const Handle access = file_access();
  H5Pset_metadata_read_attempts(access.id(), metadata_read_attempts);
  return File{check(H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access.id()), "open it")};
}

void File::create_group(const char* path) {
  own(H5Gcreate2(id(), path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), "create a group").close();
}

Dataset File::create_dataset(const char* path, Element element, std::vector<std::uint64_t> row_shape,
                             std::uint64_t chunk_rows, const Handle& properties) {
  const int rank = static_cast<int>(row_shape.size()) + 1;
  H5Pset_chunk(properties.id(), rank, dimensions(chunk_rows, row_shape).data());
  H5Pset_obj_track_times(properties.id(), false);
  const Handle space =
      own(H5Screate_simple(rank, dimensions(0, row_shape).data(), dimensions(H5S_UNLIMITED, row_shape).data()),
          "make a dataspace");
  const hid_t made =
      H5Dcreate2(id(), path, type_of(element).id(), space.id(), H5P_DEFAULT, properties.id(), H5P_DEFAULT);
  return {own(made, "create a dataset"), element, std::move(row_shape)};
}

Dataset File::create_array(const char* path, Element element, std::uint64_t chunk_rows) {
  const Handle properties = new_properties(H5P_DATASET_CREATE);
  H5Pset_fill_time(properties.id(), H5D_FILL_TIME_NEVER);
  return create_dataset(path, element, {}, chunk_rows, properties);
}

Dataset File::create_compressed(const std::string& path, std::vector<std::uint64_t> row_shape,
                                std::uint64_t chunk_rows) {
  const Handle properties = new_properties(H5P_DATASET_CREATE);
  H5Pset_shuffle(properties.id());
  H5Pset_deflate(properties.id(), 1);
  return create_dataset(path.c_str(), Element::Word, std::move(row_shape), chunk_rows, properties);
}

void File::flush() { check(H5Fflush(id(), H5F_SCOPE_LOCAL), "flush it"); }

bool File::contains(const char* name) const { return H5Lexists(id(), name, H5P_DEFAULT) > 0; }

Dataset File::open_dataset(const std::string& path, Element element, std::vector<std::uint64_t> row_shape) const {
  Handle opened{H5Dopen2(id(), path.c_str(), H5P_DEFAULT)};
  if (!opened) throw StoreError("its dataset " + path + " cannot be opened");
  return {std::move(opened), element, std::move(row_shape)};
}

}  // namespace warpsight::log::h5
