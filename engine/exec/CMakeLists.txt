find_package(hwy REQUIRED)
warpsight_library(exec PUBLIC warpsight_isa warpsight_support PRIVATE warpsight_lower warpsight_ptx fmt::fmt hwy::hwy
                  Threads::Threads)
# Parsing the headers costs more than compiling most files, so each folder is one unit.
set_target_properties(warpsight_exec PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder instructions memory run runtime state)
  file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
# No result depends on floating-point exceptions, and allowing for them keeps loops with a choice from being vectorized.
set(vector_options -fno-trapping-math)
if(NOT WARPSIGHT_SANITIZE)
  list(PREPEND vector_options -O3)
endif()
set_source_files_properties(vector/products.cpp vector/vectorized.cpp PROPERTIES COMPILE_OPTIONS "${vector_options}")
