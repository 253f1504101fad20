# A CUDA program of GoogleTest's tests, which needs no nvcc. It also runs on a card: see docs/libraries.md.
add_executable(libraries_tests blas_test.cpp matmul_test.cpp rig.cpp)
warpsight_configure(libraries_tests NO_SANITIZE NO_WERROR)
set_source_files_properties(blas_test.cpp matmul_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(libraries_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
  ENABLE_EXPORTS ON SKIP_BUILD_RPATH ON)
target_link_libraries(libraries_tests PRIVATE warpsight_stand_ins warpsight_cuda_client GTest::gtest_main ${CMAKE_DL_LIBS})
target_link_options(libraries_tests PRIVATE -fuse-ld=bfd)  # For a real driver, as in engine/libraries.
add_dependencies(libraries_tests warpsight)

function(libraries_test name gpu filter)
  add_test(NAME libraries.${name} COMMAND warpsight run --gpu ${gpu} --no-log --strict ${ARGN}
    $<TARGET_FILE:libraries_tests> --gtest_filter=${filter})
  set_tests_properties(libraries.${name} PROPERTIES TIMEOUT 300)
endfunction()
libraries_test(OnHopper h100 * --functional)
libraries_test(OnHopperWithTiming h100 *.WideTiles*:*.Fp8*:*Graph*:*Dot*)
libraries_test(OnAmpere a100 *.EveryType*:*Suits*:*Tf32* --functional)
libraries_test(OnTuring rtx2060 *.EveryType*:*.Random* --functional)
libraries_test(OnPascal titanx Blas.*:*.TheBias* --functional)

function(libraries_script name class)
  add_test(NAME libraries.${name} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/programs_test.py ${class})
  set_tests_properties(libraries.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT
    "WARPSIGHT=$<TARGET_FILE:warpsight>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/commands;CXX=${CMAKE_CXX_COMPILER}")
endfunction()
libraries_script(WinOverNvidiasHoweverTheyAreLoaded Loading)
libraries_script(SayWhatTheyAre Answers)
libraries_script(KernelsAssemble Assembling)
# cuBLAS is a download of its own, which having nvcc does not imply.
find_file(CUBLAS_HEADER cublasLt.h PATHS /usr/local/cuda/include)
if(CUBLAS_HEADER)
  libraries_script(ServeAProgramBuiltWithNvidiasHeaders Headers)
endif()
