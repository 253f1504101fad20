warpsight_tests(timing LIBRARIES warpsight_timing)

# The scheduler of the manual's walk-through is built from the page itself.
set(page ${PROJECT_SOURCE_DIR}/docs/extending.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" first_example "${text}")
file(CONFIGURE OUTPUT youngest.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
target_sources(timing_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/youngest.cpp)
