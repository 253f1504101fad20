warpsight_library(lower PUBLIC warpsight_ptx warpsight_isa)
# Its many small files share the same headers, which take longer to read than they do.
set_target_properties(warpsight_lower PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
