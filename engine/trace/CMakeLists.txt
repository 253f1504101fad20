find_package(LibLZMA REQUIRED)
warpsight_library(trace PUBLIC warpsight_config warpsight_isa warpsight_support PRIVATE fmt::fmt LibLZMA::LibLZMA)
