warpsight_tests(timing LIBRARIES warpsight_timing)

# The scheduler of the first release's manual must keep building as it is.
target_sources(timing_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/compatibility/v1/youngest.cpp)

# Plug-ins are compiled when they are used. This holds them to the project's warnings and linters.
file(GLOB plugins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/samples/plugins/*.cpp ${PROJECT_SOURCE_DIR}/samples/study/*.cpp
     ../commands/files/*.cpp)
add_library(sample_plugins OBJECT ${plugins})
warpsight_configure(sample_plugins)
target_compile_options(sample_plugins PRIVATE -O0)
target_link_libraries(sample_plugins PRIVATE warpsight_api)
