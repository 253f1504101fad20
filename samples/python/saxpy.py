"""Loads PTX and launches it through NVIDIA's `cuda-bindings` package, which opens the driver by itself.

pip install cuda-bindings numpy
warpsight run python3 saxpy.py
"""

import ctypes
import sys
from typing import Any

import numpy as np
from cuda.bindings import driver

PTX = b"""
.version 8.0
.target sm_80
.address_size 64

.visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y)
{
  .reg .u32 %block, %size, %thread, %i;
  .reg .u64 %x, %y;
  .reg .f32 %a, %from_x, %from_y;

  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %i, %block, %size, %thread;
  ld.param.f32 %a, [a];
  ld.param.u64 %x, [x];
  ld.param.u64 %y, [y];
  mad.wide.u32 %x, %i, 4, %x;
  mad.wide.u32 %y, %i, 4, %y;
  ld.global.f32 %from_x, [%x];
  ld.global.f32 %from_y, [%y];
  fma.rn.f32 %from_y, %a, %from_x, %from_y;
  st.global.f32 [%y], %from_y;
  ret;
}
"""
BLOCKS, THREADS = 256, 256


def checked(answer: tuple[Any, ...]) -> Any:
    """The result of a driver call, which comes after its status."""
    status, *results = answer
    if status != driver.CUresult.CUDA_SUCCESS:
        sys.exit(f"saxpy: FAIL {status!r}")
    return results[0] if results else None


def upload(array: "np.ndarray[Any, Any]") -> Any:
    address = checked(driver.cuMemAlloc(array.nbytes))
    checked(driver.cuMemcpyHtoD(address, array, array.nbytes))
    return address


def main() -> int:
    checked(driver.cuInit(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(checked(driver.cuDeviceGet(0))))))
    kernel = checked(driver.cuModuleGetFunction(checked(driver.cuModuleLoadData(PTX)), b"saxpy"))

    x = np.arange(BLOCKS * THREADS, dtype=np.float32)
    y = np.ones_like(x)
    device_x, device_y = upload(x), upload(y)
    arguments = (2.0, device_x, device_y), (ctypes.c_float, None, None)
    checked(driver.cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, 0, arguments, 0))
    checked(driver.cuMemcpyDtoH(y, device_y, y.nbytes))

    right = np.array_equal(y, 2 * x + 1)
    print("saxpy:", "PASS" if right else "FAIL")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
