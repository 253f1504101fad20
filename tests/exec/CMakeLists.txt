add_library(exec_driver STATIC driver/driver.cpp)
warpsight_configure(exec_driver NO_WERROR)
target_link_libraries(exec_driver PUBLIC warpsight_exec warpsight_lower)

add_subdirectory(cases)
