warpsight_library(timing PUBLIC warpsight_api warpsight_base warpsight_config warpsight_isa PRIVATE fmt::fmt Threads::Threads
                  EXCLUDE ^policies/)
# One translation unit lets the compiler inline across components, and builds several times faster.
set_target_properties(warpsight_timing PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(warpsight_timing PRIVATE $<$<CONFIG:Release>:-O3>)

# Nothing refers to a policy but its own registration, so a linker would leave it in the archive.
file(GLOB_RECURSE policies CONFIGURE_DEPENDS policies/*.cpp)
add_library(warpsight_policies OBJECT ${policies})
warpsight_configure(warpsight_policies)
target_link_libraries(warpsight_policies PRIVATE warpsight_api)
add_dependencies(warpsight_timing warpsight_policies)
target_link_libraries(warpsight_timing INTERFACE $<TARGET_OBJECTS:$<TARGET_NAME:warpsight_policies>>)
