// Does what each argument says, in order.
#include <sys/time.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>

// Their header is not part of every toolkit installation.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

__global__ void touch(int* word) { *word += 1; }

int main(int count, char** words) {
  int* word;
  cudaMalloc(&word, 4);
  for (int index = 1; index < count; ++index) {
    const std::string step = words[index];
    timeval day;
    timespec now;
    if (step == "launch") touch<<<1, 1>>>(word), cudaDeviceSynchronize();
    if (step == "start") cudaProfilerStart();
    if (step == "stop") cudaProfilerStop();
    if (step == "chrono") printf("%f\n", std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count());
    if (step == "gettimeofday") gettimeofday(&day, nullptr), printf("%f\n", day.tv_sec + day.tv_usec / 1e6);
    if (step == "timespec_get") timespec_get(&now, TIME_UTC), printf("%f\n", now.tv_sec + now.tv_nsec / 1e9);
    if (step == "clock") printf("%f\n", double(clock()) / CLOCKS_PER_SEC);
  }
}
