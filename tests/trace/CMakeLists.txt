warpsight_tests(trace LIBRARIES warpsight_trace warpsight_log ${ZSTD_LIBRARY} DEPENDS warpsight)
target_sources(trace_tests PRIVATE ../programs/running.cpp)
set_target_properties(trace_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
