# Stand-ins for NVIDIA's closed libraries. They are ordinary clients of the driver, so they also run on a real one.
# One library has all the code. Each soname is a small library in front of it, with the version that programs ask for.

# Every name in exports/ gets a weak function that refuses it, and that a real one replaces. The lists leave out the
# library's prefix, and "name+64" also stands for name_64.
foreach(prefix cublas cudnn nvml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports/${prefix}.txt)
  file(READ exports/${prefix}.txt text)
  string(REGEX REPLACE "([^ \n]+)\\+64" "\\1 \\1_64" text "${text}")
  string(REGEX REPLACE "([^ \n]+)[ \n]+" "REFUSED(${prefix}\\1);\n" text "${text}")
  string(APPEND exports "${text}")
endforeach()
configure_file(exports/exports.cpp.in exports.cpp @ONLY)

set(folder ${PROJECT_BINARY_DIR}/lib/warpsight)
file(MAKE_DIRECTORY ${folder})
function(warpsight_stand_in target)
  warpsight_configure(${target} NO_SANITIZE)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON BUILD_WITH_INSTALL_RPATH ON)
  target_compile_options(${target} PRIVATE -O1)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections
    LINKER:-Bsymbolic-functions LINKER:-z,defs LINKER:-z,nodelete)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS blas/*.cpp host/*.cpp kernels/*.cpp)
add_library(warpsight_stand_ins SHARED ${sources} cudnn.cpp nvml.cpp ${CMAKE_CURRENT_BINARY_DIR}/exports.cpp)
warpsight_stand_in(warpsight_stand_ins)
warpsight_borrow_headers(warpsight_stand_ins support/read_at.h)
target_link_libraries(warpsight_stand_ins PRIVATE $<LINK_ONLY:warpsight_cuda_client> Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(warpsight_stand_ins PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports/hidden.map)
# mold makes a weak reference strong if a linked library defines the name, and a real driver lacks our own names.
target_link_options(warpsight_stand_ins PRIVATE -fuse-ld=bfd)
set_target_properties(warpsight_stand_ins PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group blas kernels)
  set(members ${sources})
  list(FILTER members INCLUDE REGEX "/${group}/[^/]+$")
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${group})
endforeach()

# host/loading.cpp and engine/cuda/server/server.cpp name these too.
add_custom_target(stand_in_libraries)
foreach(soname cublas.12 cublas.13 cublasLt.12 cublasLt.13 cudnn.9 nvidia-ml.1)
  cmake_path(GET soname STEM name)
  string(REPLACE "${name}." "" major ${soname})
  set(target warpsight_stand_in_${name}_${major})
  set(versions ${CMAKE_CURRENT_BINARY_DIR}/${soname}.map)
  file(CONFIGURE OUTPUT ${versions} CONTENT "lib${name}.so.${major} { global: cublas*; local: *; };\n")
  add_library(${target} SHARED versions.cpp)
  warpsight_stand_in(${target})
  string(MAKE_C_IDENTIFIER ${name} identifier)
  target_compile_definitions(${target} PRIVATE STAND_IN_FOR_${identifier} STAND_IN_MAJOR=${major})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major} INSTALL_RPATH "$ORIGIN")
  # To preload it with no path, by a name that no library of NVIDIA's has.
  file(CREATE_LINK lib${name}.so.${major} ${folder}/libwarpsight_${name}.so.${major} SYMBOLIC)
  target_link_options(${target} PRIVATE LINKER:--version-script=${versions} LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE warpsight_stand_ins)
  add_dependencies(stand_in_libraries ${target})
endforeach()
