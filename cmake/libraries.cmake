# What every part of the project uses.
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # There <fmt/core.h> no longer has fmt::format by itself, and in older ones <fmt/format.h> is slow to compile.
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(Threads REQUIRED)
