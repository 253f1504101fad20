#pragma once

#include <string_view>

namespace warpsight::cuda::client {

inline constexpr std::string_view grid_barrier_name = "cudaCGSynchronize";

/// Numba takes its barrier for a whole grid from NVIDIA's device runtime, and not from the header. This is linked in
/// that library's place. The blocks' arrivals add up to 2^31, so the last one flips the counter's top bit and leaves
/// the rest as it was.
inline constexpr std::string_view grid_barrier_ptx = R"(.version 6.0
.target sm_70
.address_size 64
.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  st.param.b64 [handle], 1;
  ret;
}
.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .pred %follows, %first, %waits;
  .reg .b32 %x, %y, %z, %blocks, %step, %before, %now;
  .reg .b64 %workspace;
  bar.sync 0;
  mov.u32 %x, %tid.x;
  mov.u32 %y, %tid.y;
  mov.u32 %z, %tid.z;
  lop3.b32 %x, %x, %y, %z, 0xfe;
  setp.ne.u32 %follows, %x, 0;
  @%follows bra ARRIVED;
  mov.u32 %x, %nctaid.x;
  mov.u32 %y, %nctaid.y;
  mov.u32 %z, %nctaid.z;
  mul.lo.u32 %blocks, %x, %y;
  mul.lo.u32 %blocks, %blocks, %z;
  mov.u32 %x, %ctaid.x;
  mov.u32 %y, %ctaid.y;
  mov.u32 %z, %ctaid.z;
  lop3.b32 %x, %x, %y, %z, 0xfe;
  setp.eq.u32 %first, %x, 0;
  sub.u32 %step, 0x80000001, %blocks;
  selp.u32 %step, %step, 1, %first;
  mov.u32 %x, %envreg2;
  mov.u32 %y, %envreg1;
  mov.b64 %workspace, {%x, %y};
  atom.add.release.gpu.u32 %before, [%workspace+4], %step;
POLL:
  ld.acquire.gpu.u32 %now, [%workspace+4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %waits, %now, 0;
  @%waits bra POLL;
ARRIVED:
  bar.sync 0;
  st.param.b32 [status], 0;
  ret;
}
)";

}  // namespace warpsight::cuda::client
