warpsight_library(system
  PUBLIC warpsight_check warpsight_config warpsight_exec warpsight_timing warpsight_log_store
  PRIVATE warpsight_lower fmt::fmt)
set_target_properties(warpsight_system PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
