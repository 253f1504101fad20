find_package(hwy REQUIRED)
warpsight_library(exec PUBLIC warpsight_isa warpsight_support PRIVATE warpsight_lower warpsight_ptx fmt::fmt hwy::hwy)
# No result depends on floating-point exceptions, and allowing for them keeps loops with a choice from being vectorized.
set_source_files_properties(vector/vectorized.cpp PROPERTIES COMPILE_OPTIONS
                            "$<$<NOT:$<BOOL:${WARPSIGHT_SANITIZE}>>:-O3>;-fno-trapping-math")
