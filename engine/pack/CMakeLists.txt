find_library(ZSTD_LIBRARY zstd REQUIRED)

warpsight_library(pack PUBLIC warpsight_exec warpsight_log_store PRIVATE ${ZSTD_LIBRARY} fmt::fmt)
set_target_properties(warpsight_pack PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
