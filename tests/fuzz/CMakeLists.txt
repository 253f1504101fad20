# Targets for libFuzzer, which only Clang has. docs/contributing.md has the commands.
option(WARPSIGHT_FUZZ "Build the fuzz targets (needs Clang)" OFF)
if(NOT WARPSIGHT_FUZZ)
  return()
endif()

add_custom_target(fuzzers)

# The program NAME_fuzzer, from NAME_fuzzer.cpp and the libraries that follow.
function(warpsight_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  warpsight_configure(${name}_fuzzer NO_WERROR)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

warpsight_fuzzer(fat_binary warpsight_cuda_image)
warpsight_fuzzer(config warpsight_config)
warpsight_fuzzer(trace warpsight_trace)
warpsight_fuzzer(ptx warpsight_lower)
