find_package(BISON 3.8 REQUIRED)
find_package(FLEX 2.6 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

bison_target(ptx_parser parser.y ${CMAKE_CURRENT_BINARY_DIR}/parser.cpp
  DEFINES_FILE ${CMAKE_CURRENT_BINARY_DIR}/parser.hpp)
flex_target(ptx_scanner scanner.l ${CMAKE_CURRENT_BINARY_DIR}/scanner.cpp)
add_flex_bison_dependency(ptx_scanner ptx_parser)
set_source_files_properties(${BISON_ptx_parser_OUTPUTS} ${FLEX_ptx_scanner_OUTPUTS} PROPERTIES COMPILE_OPTIONS -w)

warpsight_library(ptx PUBLIC warpsight_support PRIVATE warpsight_isa ${ZSTD_LIBRARY}
  SOURCES ${BISON_ptx_parser_OUTPUTS} ${FLEX_ptx_scanner_OUTPUTS})
target_include_directories(warpsight_ptx PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
