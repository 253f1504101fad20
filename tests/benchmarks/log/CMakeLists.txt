find_package(ZLIB REQUIRED)
add_executable(log_benchmark EXCLUDE_FROM_ALL log_benchmark.cpp)
warpsight_configure(log_benchmark NO_WERROR)
target_link_libraries(log_benchmark PRIVATE warpsight_log fmt::fmt ZLIB::ZLIB)
