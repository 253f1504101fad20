# See support/check.h.
if(WARPSIGHT_TESTS)
  add_compile_definitions(WARPSIGHT_CHECKS)
endif()

warpsight_add_folders()

# What another project links to simulate.
add_library(warpsight_engine INTERFACE)
target_link_libraries(warpsight_engine INTERFACE warpsight_launch warpsight_log warpsight_timing)
