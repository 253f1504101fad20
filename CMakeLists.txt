cmake_minimum_required(VERSION 3.25)
project(Warpsight VERSION 0.1.0 DESCRIPTION "A cycle-level GPU simulator built to be looked at" LANGUAGES C CXX)

option(WARPSIGHT_GUI "Build the Qt viewer" ON)
option(WARPSIGHT_TESTS "Build the tests" ON)
option(WARPSIGHT_WERROR "Treat compiler warnings in the source as errors" OFF)
set(WARPSIGHT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # There <fmt/core.h> no longer has fmt::format by itself, and in older ones <fmt/format.h> is slow to compile.
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(Threads REQUIRED)

add_subdirectory(support)
add_subdirectory(logformat)
add_subdirectory(engine)
if(WARPSIGHT_GUI)
  add_subdirectory(gui)
endif()
include(cmake/install.cmake)
if(WARPSIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
