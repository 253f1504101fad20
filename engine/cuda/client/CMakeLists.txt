# One library stands in for both the runtime and the driver, so that they share their state as NVIDIA's do.

# Every name that NVIDIA's libraries export gets a weak function that reports it as unsupported, and that a real one
# replaces. "name+ptsz" also exports name_ptsz, which is the same function with a per-thread default stream.
foreach(list runtime driver)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports/${list}.txt)
  file(READ exports/${list}.txt text)
  string(REGEX MATCHALL "[^ \n]+" words "${text}")
  foreach(word IN LISTS words)
    string(REPLACE "+" ";" suffixes ${word})
    list(POP_FRONT suffixes name)
    string(APPEND exports "UNSUPPORTED(${name});\n")
    foreach(suffix IN LISTS suffixes)
      string(APPEND exports "CUDA_PER_THREAD(${name}_${suffix}, ${name});\n")
    endforeach()
  endforeach()
endforeach()
configure_file(exports/exports.cpp.in exports.cpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpsight_cuda_client SHARED ${sources} ${CMAKE_CURRENT_BINARY_DIR}/exports.cpp)
warpsight_configure(warpsight_cuda_client NO_SANITIZE)
set(folder ${PROJECT_BINARY_DIR}/lib/warpsight)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/exports/versions.map)
set_target_properties(warpsight_cuda_client PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${versions})
target_compile_options(warpsight_cuda_client PRIVATE -O1)
# It is loaded into programs that bring their own C++ library, or none, so it keeps a private copy.
target_link_options(warpsight_cuda_client PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections
  LINKER:-Bsymbolic-functions LINKER:-z,defs LINKER:-z,nodelete LINKER:--version-script=${versions})
target_link_libraries(warpsight_cuda_client PRIVATE warpsight_cuda_protocol Threads::Threads ${CMAKE_DL_LIBS})
warpsight_borrow_headers(warpsight_cuda_client engine/base/units.h engine/exec/tensor_map.h support/read_at.h)

# A machine with no GPU may have nothing else for `-lcuda` to link with.
file(MAKE_DIRECTORY ${folder}/stubs)
file(CREATE_LINK ../libcuda.so.1 ${folder}/stubs/libcuda.so SYMBOLIC)
foreach(name libcudart.so libcudart.so.12 libcudart.so.13)
  file(CREATE_LINK libcuda.so.1 ${folder}/${name} SYMBOLIC)
endforeach()

# These files are small and share large headers, so together they compile in a third of the time.
set_target_properties(warpsight_cuda_client PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/exports.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
