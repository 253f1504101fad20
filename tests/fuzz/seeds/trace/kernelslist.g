MemcpyHtoD,0x7f00,512
kernel-1.traceg
