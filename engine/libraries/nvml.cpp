// The questions that frameworks ask NVML about the one GPU. Counting it and getting its handle must not start CUDA,
// because programs use NVML for those so that they can still fork.

#include <atomic>
#include <cstdio>
#include <cstring>
#include <string>

#include "engine/libraries/host/driver.h"
#include "engine/libraries/host/export.h"

namespace warpsight::libraries::nvml {

enum class Status : int {
  Success = 0,
  Uninitialized = 1,
  InvalidArgument = 2,
  NotSupported = 3,
  InsufficientSize = 7,
  Unknown = 999,
};

struct Device {};

struct Memory {
  std::size_t total, free, used;
};

namespace {

std::atomic<int> users = 0;
Device only_device;

template <class Answer>
Status answer(bool is_valid, const Answer& give_answer) {
  return users == 0 ? Status::Uninitialized : is_valid ? give_answer() : Status::InvalidArgument;
}

template <class T>
Status give(bool is_valid, T* result, T value) {
  return answer(is_valid && result != nullptr, [&] {
    *result = value;
    return Status::Success;
  });
}

Status give_text(char* text, unsigned size, const std::string& value) {
  if (value.size() >= size) return Status::InsufficientSize;
  std::memcpy(text, value.c_str(), value.size() + 1);
  return Status::Success;
}

/// For what a card with no links, partitions or sensors would not answer either. So it gives no warning.
Status lacking(const Device* device) {
  return answer(device == &only_device, [] { return Status::NotSupported; });
}

}  // namespace

STAND_IN_API Status nvmlInit_v2() {
  ++users;
  return Status::Success;
}
STAND_IN_API Status nvmlInit() { return nvmlInit_v2(); }
STAND_IN_API Status nvmlInitWithFlags(unsigned) { return nvmlInit_v2(); }

STAND_IN_API Status nvmlShutdown() {
  return answer(true, [] {
    --users;
    return Status::Success;
  });
}

STAND_IN_API const char* nvmlErrorString(Status status) {
  switch (status) {
    case Status::Success: return "Success";
    case Status::Uninitialized: return "Uninitialized";
    case Status::InvalidArgument: return "Invalid Argument";
    case Status::NotSupported: return "Not Supported";
    case Status::InsufficientSize: return "Insufficient Size";
    default: return "Unknown Error";
  }
}

STAND_IN_API Status nvmlSystemGetCudaDriverVersion_v2(int* version) {
  return version != nullptr && cuDriverGetVersion(version) == 0 ? Status::Success : Status::InvalidArgument;
}
STAND_IN_API Status nvmlSystemGetCudaDriverVersion(int* version) { return nvmlSystemGetCudaDriverVersion_v2(version); }

/// The first of the drivers for CUDA 13.0.
STAND_IN_API Status nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return answer(text != nullptr, [&] { return give_text(text, size, "580.65.06"); });
}

STAND_IN_API Status nvmlDeviceGetCount_v2(unsigned* count) { return give(true, count, 1U); }
STAND_IN_API Status nvmlDeviceGetCount(unsigned* count) { return nvmlDeviceGetCount_v2(count); }

STAND_IN_API Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** device) {
  return give(index == 0, device, &only_device);
}
STAND_IN_API Status nvmlDeviceGetHandleByIndex(unsigned index, Device** device) {
  return nvmlDeviceGetHandleByIndex_v2(index, device);
}
STAND_IN_API Status nvmlDeviceGetHandleByPciBusId_v2(const char* bus, Device** device) {
  return give(bus != nullptr, device, &only_device);
}
STAND_IN_API Status nvmlDeviceGetHandleByPciBusId(const char* bus, Device** device) {
  return nvmlDeviceGetHandleByPciBusId_v2(bus, device);
}
STAND_IN_API Status nvmlDeviceGetHandleByUUID(const char* uuid, Device** device) {
  return give(uuid != nullptr, device, &only_device);
}
STAND_IN_API Status nvmlDeviceGetIndex(const Device* device, unsigned* index) {
  return give(device == &only_device, index, 0U);
}

STAND_IN_API Status nvmlDeviceGetName(const Device* device, char* text, unsigned size) {
  return answer(device == &only_device && text != nullptr, [&] {
    std::array<char, 256> name{};
    if (cuInit(0) != 0 || cuDeviceGetName(name.data(), name.size(), 0) != 0) return Status::Unknown;
    return give_text(text, size, name.data());
  });
}

STAND_IN_API Status nvmlDeviceGetUUID(const Device* device, char* text, unsigned size) {
  return answer(device == &only_device && text != nullptr, [&] {
    std::array<unsigned char, 16> bytes{};
    if (cuInit(0) != 0 || cuDeviceGetUuid_v2(&bytes, 0) != 0) return Status::Unknown;
    std::string uuid = "GPU";
    for (std::size_t index = 0; index < bytes.size(); ++index) {
      const bool starts_group = index == 0 || (index >= 4 && index <= 10 && index % 2 == 0);
      char digits[4];
      std::snprintf(digits, sizeof digits, starts_group ? "-%02x" : "%02x", bytes[index]);
      uuid += digits;
    }
    return give_text(text, size, uuid);
  });
}

STAND_IN_API Status nvmlDeviceGetCudaComputeCapability(const Device* device, int* major, int* minor) {
  return answer(device == &only_device && major != nullptr && minor != nullptr, [&] {
    const bool failed = cuInit(0) != 0 || cuDeviceGetAttribute(major, DeviceAttribute::Major, 0) != 0 ||
                        cuDeviceGetAttribute(minor, DeviceAttribute::Minor, 0) != 0;
    return failed ? Status::Unknown : Status::Success;
  });
}

STAND_IN_API Status nvmlDeviceGetMemoryInfo(const Device* device, Memory* memory) {
  return answer(device == &only_device && memory != nullptr, [&] {
    if (enter_context() != 0 || cuMemGetInfo_v2(&memory->free, &memory->total) != 0) return Status::Unknown;
    memory->used = memory->total - memory->free;
    return Status::Success;
  });
}

/// That of the cards of the GPU's generation. A copy's time follows the GPU's settings, and not this.
STAND_IN_API Status nvmlDeviceGetCurrPcieLinkGeneration(const Device* device, unsigned* generation) {
  unsigned architecture = 0;
  if (warpsight_architecture == nullptr || cuInit(0) != 0 || warpsight_architecture(&architecture) != 0)
    return Status::Unknown;
  return give(device == &only_device, generation, architecture >= 90 ? 5U : architecture >= 80 ? 4U : 3U);
}

STAND_IN_API Status nvmlDeviceGetCurrPcieLinkWidth(const Device* device, unsigned* lanes) {
  return give(device == &only_device, lanes, 16U);
}

STAND_IN_API Status nvmlDeviceGetVirtualizationMode(const Device* device, int* mode) {
  return give(device == &only_device, mode, 0);
}

STAND_IN_API Status nvmlDeviceGetMigMode(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetNumaNodeId(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetGpuFabricInfo(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetGpuFabricInfoV(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetNvLinkState(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetNvLinkCapability(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetNvLinkRemoteDeviceType(const Device* device) { return lacking(device); }
STAND_IN_API Status nvmlDeviceGetNvLinkRemotePciInfo_v2(const Device* device) { return lacking(device); }

}  // namespace warpsight::libraries::nvml
