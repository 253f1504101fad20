# The one shared library: a plug-in and the simulator must fill the same registry.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpsight_api SHARED ${sources})
warpsight_configure(warpsight_api)
target_link_libraries(warpsight_api PUBLIC warpsight_log_records)
warpsight_borrow_headers(warpsight_api engine/base/ engine/isa/ engine/config/gpu_config.h)
set(kit ${PROJECT_BINARY_DIR}/lib/warpsight/api)
set_target_properties(warpsight_api PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${kit})
# Its callers are in the engine's inner loops.
target_compile_options(warpsight_api PRIVATE -fno-semantic-interposition)

# A plug-in is compiled against the headers beside that library, in a build as in an installation: this folder's
# and the policy headers of the timing model, with all that they include.
file(GLOB pending CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.h)
list(APPEND pending engine/timing/sm/warp_policy.h engine/timing/placement.h engine/timing/cache/policies.h
  engine/timing/dram/policies.h)
set(copied engine/api/stamp.h)
set(hashes "")
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST copied)
    continue()
  endif()
  list(APPEND copied ${header})
  configure_file(${PROJECT_SOURCE_DIR}/${header} ${kit}/include/${header} COPYONLY)
  file(SHA256 ${PROJECT_SOURCE_DIR}/${header} hash)
  string(APPEND hashes ${hash})
  file(STRINGS ${PROJECT_SOURCE_DIR}/${header} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(APPEND pending ${includes})
endwhile()

string(SHA256 stamp ${hashes})
configure_file(stamp.h.in ${kit}/include/engine/api/stamp.h @ONLY)
configure_file(stamp.h.in ${PROJECT_BINARY_DIR}/generated/engine/api/stamp.h @ONLY)
target_include_directories(warpsight_api PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
