# The CUDA programs are built here, once, if there is an nvcc. The tests of one that is missing are skipped.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
set(programs "")

function(cuda_program name source)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/cuda/${name})
  file(STRINGS ${source} own_flags LIMIT_COUNT 1 REGEX "^// nvcc:")
  string(REPLACE "// nvcc:" "" own_flags "${own_flags}")
  separate_arguments(own_flags)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM COMMENT "Compiling the CUDA program ${name}"
    COMMAND ${NVCC} -w -O1 -lineinfo ${source} -o ${output} ${ARGN} ${own_flags}
            -L${PROJECT_BINARY_DIR}/lib/warpsight/stubs)
  set(programs ${programs} ${output} PARENT_SCOPE)
endfunction()

if(NVCC)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cuda)
  set(own ${CMAKE_CURRENT_SOURCE_DIR}/cuda)
  set(shared -arch=sm_90 -cudart shared)
  cuda_program(scenarios ${own}/scenarios.cu ${shared})
  cuda_program(scenarios_static ${own}/scenarios.cu --default-stream per-thread)
  foreach(name extras async_waits host_memory pipelined_gemm ranges recorded/dialects recorded/images recorded/kernel_traits
      recorded/products recorded/tensors recorded/turns)
    cmake_path(GET name FILENAME program)
    cuda_program(${program} ${own}/${name}.cu -cudart shared)
  endforeach()
  cuda_program(profiled ${own}/profiled.cu)
  cuda_program(libprofiled.so ${own}/profiled.cu -shared -Xcompiler -fPIC)
  cuda_program(without_ptx ${own}/profiled.cu -gencode arch=compute_90,code=sm_90)

  file(GLOB_RECURSE workloads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/validation/workloads/*.cu)
  foreach(source IN LISTS workloads)
    cmake_path(GET source STEM name)
    cuda_program(${name} ${source} ${shared})
  endforeach()
endif()
add_custom_target(cuda_programs DEPENDS ${programs})
add_dependencies(cuda_programs warpsight_cuda_client)

warpsight_tests(programs LIBRARIES warpsight_log warpsight_launch DEPENDS warpsight cuda_programs)
set_target_properties(programs_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# A Python with cuda-bindings, triton and numpy. .ci/run makes one; without it the test is skipped.
find_program(SAMPLES_PYTHON python3 HINTS ${PROJECT_BINARY_DIR}/samples_python/bin NO_CACHE)
add_test(NAME programs.PythonSamplesGiveTheRightResults
  COMMAND ${SAMPLES_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/python_samples_test.py ${PROJECT_BINARY_DIR})
set_tests_properties(programs.PythonSamplesGiveTheRightResults PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
