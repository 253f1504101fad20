# Builds the package's module, for pip. It needs only the log's libraries: no Qt, and nothing of the simulator.
cmake_minimum_required(VERSION 3.25)
project(WarpsightPython LANGUAGES C CXX)

# Those libraries take this for the root of their includes.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/logformat)
  cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH PROJECT_SOURCE_DIR)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
include(${PROJECT_SOURCE_DIR}/cmake/toolchain.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/targets.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/libraries.cmake)

add_subdirectory(${PROJECT_SOURCE_DIR}/support support EXCLUDE_FROM_ALL)
add_subdirectory(${PROJECT_SOURCE_DIR}/logformat logformat EXCLUDE_FROM_ALL)
# The parser of command lines takes as long to compile as the rest of that library.
set_source_files_properties(${PROJECT_SOURCE_DIR}/support/options/parse.cpp TARGET_DIRECTORY warpsight_support
  PROPERTIES HEADER_FILE_ONLY ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB sources bindings/*.cpp)
pybind11_add_module(_core ${sources} ${PROJECT_SOURCE_DIR}/logformat/open.cpp)
set_source_files_properties(bindings/module.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(_core PRIVATE warpsight_log_remote warpsight_log_report)
# For libraries that are not the system's, as in a conda environment.
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION warpsight)
