find_package(LibLZMA REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
warpsight_library(trace PUBLIC warpsight_config warpsight_isa warpsight_log_schema
  PRIVATE fmt::fmt LibLZMA::LibLZMA ${ZSTD_LIBRARY})
set_target_properties(warpsight_trace PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
