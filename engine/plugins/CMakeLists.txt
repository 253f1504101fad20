warpsight_library(plugins PUBLIC warpsight_support PRIVATE warpsight_api fmt::fmt ${CMAKE_DL_LIBS})
