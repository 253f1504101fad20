find_package(benchmark REQUIRED)
add_executable(timing_benchmark EXCLUDE_FROM_ALL timing_benchmark.cpp ${PROJECT_SOURCE_DIR}/tests/timing/rig.cpp)
warpsight_configure(timing_benchmark NO_WERROR)
target_link_libraries(timing_benchmark PRIVATE warpsight_timing benchmark::benchmark_main)
