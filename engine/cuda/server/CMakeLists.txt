warpsight_library(cuda_server PUBLIC warpsight_device PRIVATE warpsight_cuda_image fmt::fmt)
