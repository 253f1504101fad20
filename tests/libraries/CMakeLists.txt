# A CUDA program of GoogleTest's tests, which needs no nvcc. It also runs on a card: see docs/libraries.md.
add_executable(libraries_tests blas_test.cpp matmul_test.cpp rig.cpp)
warpsight_configure(libraries_tests NO_SANITIZE NO_WERROR)
set_source_files_properties(blas_test.cpp matmul_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(libraries_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
  ENABLE_EXPORTS ON SKIP_BUILD_RPATH ON)
target_link_libraries(libraries_tests PRIVATE warpsight_stand_ins warpsight_cuda_client GTest::gtest_main ${CMAKE_DL_LIBS})
add_dependencies(libraries_tests warpsight)

function(libraries_test name gpu filter)
  add_test(NAME libraries.${name} COMMAND warpsight run --gpu ${gpu} --no-log --strict ${ARGN}
    $<TARGET_FILE:libraries_tests> --gtest_filter=${filter})
  set_tests_properties(libraries.${name} PROPERTIES TIMEOUT 300)
endfunction()
libraries_test(BlasOnHopper h100 Blas.* --functional)
libraries_test(MatmulOnHopper h100 Matmul.* --functional)
