# How every library, program and test of the project is declared.

# Warnings, include root and sanitizers. A library that is loaded into users' programs passes NO_SANITIZE.
function(warpsight_configure target)
  cmake_parse_arguments(ARG "NO_SANITIZE;NO_WERROR" "" "" ${ARGN})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  if(WARPSIGHT_WERROR AND NOT ARG_NO_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(WARPSIGHT_SANITIZE AND NOT ARG_NO_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${WARPSIGHT_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${WARPSIGHT_SANITIZE})
  endif()
endfunction()

# The library warpsight_NAME, made of every .cpp file under the current folder, so that a new policy or pass is one
# file and no list. EXCLUDE is a regular expression for paths that belong to another target.
function(warpsight_library name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "PUBLIC;PRIVATE;SOURCES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(warpsight_${name} STATIC ${sources} ${ARG_SOURCES})
  warpsight_configure(warpsight_${name})
  target_link_libraries(warpsight_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# The test program NAME_tests, made of every .cpp file under the current folder.
function(warpsight_tests name)
  cmake_parse_arguments(ARG "" "" "LIBRARIES;DEPENDS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  warpsight_configure(${name}_tests NO_WERROR)
  # Optimizing GoogleTest's macros costs more than running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${name}_tests PRIVATE ${ARG_LIBRARIES} warpsight_test_helpers GTest::gtest_main)
  if(ARG_DEPENDS)
    add_dependencies(${name}_tests ${ARG_DEPENDS})
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt, but for those named.
function(warpsight_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    if(NOT folder IN_LIST ARGN)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()
