find_library(ELF_LIBRARY elf REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

warpsight_library(cuda_image PUBLIC warpsight_base warpsight_cuda_protocol warpsight_support
  PRIVATE ${ELF_LIBRARY} ${ZSTD_LIBRARY} ${LZ4_LIBRARY} fmt::fmt)
