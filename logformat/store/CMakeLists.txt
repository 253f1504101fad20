find_package(HDF5 REQUIRED COMPONENTS C)

# The shared HDF5 loads curl, OpenSSL and 30 more libraries for an S3 driver, which takes longer than a small run's
# whole log. From the archive, the linker takes only what we call. It cannot go into Python's module.
list(GET HDF5_C_LIBRARIES 0 hdf5_shared)
cmake_path(REPLACE_EXTENSION hdf5_shared LAST_ONLY .a OUTPUT_VARIABLE hdf5_archive)
find_library(SZIP_LIBRARY sz)
if(EXISTS ${hdf5_archive} AND SZIP_LIBRARY AND HDF5_VERSION VERSION_LESS 1.12 AND NOT CMAKE_POSITION_INDEPENDENT_CODE)
  set(hdf5 ${hdf5_archive} ${SZIP_LIBRARY} ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS} m)
else()
  set(hdf5 ${HDF5_C_LIBRARIES})
endif()

warpsight_library(log_store PUBLIC warpsight_log_schema
  PRIVATE ${hdf5} ZLIB::ZLIB Threads::Threads nlohmann_json::nlohmann_json)
target_include_directories(warpsight_log_store SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
# These loops see every value of every sample, and GCC vectorizes them only at this level.
set_source_files_properties(chunk.cpp levels.cpp sample_writer.cpp local_source.cpp row_counts.cpp extremes_index.cpp
  address_frames.cpp address_reader.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(events.cpp PROPERTIES COMPILE_OPTIONS -O1)
