// Packed RGB to packed YUV: three byte loads and three byte stores for each pixel.
#include "../workloads/common.h"

__host__ __device__ void convert(const uint8_t* rgb, uint8_t* yuv) {
  const int r = rgb[0], g = rgb[1], b = rgb[2];
  yuv[0] = (66 * r + 129 * g + 25 * b + 128) / 256 + 16;
  yuv[1] = (-38 * r - 74 * g + 112 * b + 128) / 256 + 128;
  yuv[2] = (112 * r - 94 * g - 18 * b + 128) / 256 + 128;
}

__global__ void convert_all(const uint8_t* rgb, uint8_t* yuv, int pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pixels) convert(rgb + 3 * i, yuv + 3 * i);
}

int main(int argc, char** argv) {
  const int pixels = start("colour_convert", argc, argv) ? 1920 * 1080 : 320 * 240;
  const auto rgb = Rng().words(pixels * 3 / 4);
  uint8_t* d_yuv = device_zeros<uint8_t>(3 * pixels);
  convert_all<<<(pixels + 255) / 256, 256>>>((uint8_t*)upload(rgb), d_yuv, pixels);
  std::vector<uint8_t> yuv(3 * pixels);
  for (int i = 0; i < pixels; i++) convert((const uint8_t*)rgb.data() + 3 * i, &yuv[3 * i]);
  return finish(download(d_yuv, yuv.size()) != yuv);
}
