warpsight_library(timing PUBLIC warpsight_api warpsight_base warpsight_config warpsight_isa PRIVATE fmt::fmt Threads::Threads
                  EXCLUDE ^policies/)
# The files that run in every cycle are one translation unit, and call each other's inline functions. The others are
# two more, so that they take none of the room that the compiler allows itself for inlining.
set_target_properties(warpsight_timing PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
file(GLOB hot CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} sm/*.cpp cache/*.cpp dram/*.cpp network/*.cpp
     memory_system.cpp sampler.cpp)
file(GLOB others CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp energy/*.cpp ideal/*.cpp)
set_source_files_properties(${others} PROPERTIES UNITY_GROUP chip)
file(GLOB hub CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} host/*.cpp translation/*.cpp paging/*.cpp)
set_source_files_properties(${hub} PROPERTIES UNITY_GROUP hub)
set_source_files_properties(${hot} PROPERTIES UNITY_GROUP units)
target_compile_options(warpsight_timing PRIVATE
  $<$<CONFIG:Release>:-O3> $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)

# Nothing refers to a policy but its own registration, so a linker would leave it in the archive.
file(GLOB_RECURSE policies CONFIGURE_DEPENDS policies/*.cpp)
add_library(warpsight_policies OBJECT ${policies})
warpsight_configure(warpsight_policies)
target_link_libraries(warpsight_policies PRIVATE warpsight_api)
add_dependencies(warpsight_timing warpsight_policies)
target_link_libraries(warpsight_timing INTERFACE $<TARGET_OBJECTS:$<TARGET_NAME:warpsight_policies>>)
