find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB forms CONFIGURE_DEPENDS forms/*.py)
set(ptx ${CMAKE_CURRENT_BINARY_DIR}/conformance.ptx)
add_custom_command(OUTPUT ${ptx} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${ptx}
                   DEPENDS generate.py ${forms})
add_custom_target(conformance_ptx DEPENDS ${ptx})

add_library(conformance_suite STATIC compare.cpp golden.cpp inputs.cpp manifest.cpp)
warpsight_configure(conformance_suite NO_WERROR)
target_compile_options(conformance_suite PRIVATE -O1)

add_executable(record_conformance record.cpp)
warpsight_configure(record_conformance NO_WERROR)
target_link_libraries(record_conformance PRIVATE conformance_suite ${CMAKE_DL_LIBS})
set_target_properties(record_conformance PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_subdirectory(check)
