# pip builds the module, from the folder above. This only puts its source before the compiler's warnings and the linter.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
find_path(PYBIND11_INCLUDE_DIR pybind11/pybind11.h)
if(NOT Python_FOUND OR NOT PYBIND11_INCLUDE_DIR)
  return()
endif()
warpsight_library(python_bindings PRIVATE warpsight_log)
target_include_directories(warpsight_python_bindings SYSTEM PRIVATE ${PYBIND11_INCLUDE_DIR} ${Python_INCLUDE_DIRS})
target_compile_options(warpsight_python_bindings PRIVATE -O0 -fvisibility=hidden)
