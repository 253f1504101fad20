warpsight_library(timing PUBLIC warpsight_base warpsight_config warpsight_isa PRIVATE fmt::fmt Threads::Threads
                  EXCLUDE ^policies/)

# Nothing refers to a policy but its own registration, so a linker would leave it in the archive.
file(GLOB_RECURSE policies CONFIGURE_DEPENDS policies/*.cpp)
add_library(warpsight_policies OBJECT ${policies})
warpsight_configure(warpsight_policies)
add_dependencies(warpsight_timing warpsight_policies)
target_link_libraries(warpsight_timing INTERFACE $<TARGET_OBJECTS:$<TARGET_NAME:warpsight_policies>>)
