# The headers in this folder, on which the client and the simulator agree.
add_library(warpsight_cuda_protocol INTERFACE)
warpsight_borrow_headers(warpsight_cuda_protocol engine/base/eviction.h engine/base/launch_limits.h
  engine/base/page_advice.h engine/exec/address_map.h engine/exec/texture.h logformat/schema/range_kind.h)

warpsight_add_folders()
