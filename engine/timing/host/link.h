#pragma once

#include <array>

#include "engine/base/port.h"
#include "engine/timing/host/hub_wiring.h"

namespace warpsight::timing {

struct HostLinkMetrics : MetricGroup {
  HostLinkMetrics(MetricRegistry& all, const config::GpuConfig& config)
      : MetricGroup(all, domains::chip, "link"), gpu(config) {}
  const config::GpuConfig& gpu;
  Counter bytes{*this, "bytes", "bytes", "Data that crossed the host's link: for copies, migrations and kernels"};
  Counter to_device{*this, "to_device_bytes", "bytes", "The part of link.bytes that came from the host"};
  Counter to_host{*this, "to_host_bytes", "bytes", "The part of link.bytes that went to the host"};
  Counter read_bytes{*this, "read_bytes", "bytes", "That kernels read where it lies, in the host's memory", {by_both}};
  Counter write_bytes{*this, "write_bytes", "bytes", "That kernels wrote there", {by_both}};
  Counter requests{*this, "requests", "requests", "Kernels' accesses to the host's memory, each of up to one line"};
  Counter queue_cycles{*this, "queue_cycles", "cycles", "Time that those waited for the link, counted as they leave"};
  Ratio bandwidth{*this,
                  "bandwidth",
                  "B/s",
                  "Data that cross the host's link in a second, in both directions",
                  {"link.bytes"},
                  {},
                  {.scale = gpu.core_hz(), .peak = 2e9 * gpu.copy.host_gb_per_second, .over_time = true}};
  Ratio queue_depth{*this,
                    "queue_depth",
                    "requests",
                    "Mean number of kernels' accesses that wait for the link",
                    {"link.queue_cycles"},
                    {}};
};

/// The link to the host. Each direction carries one packet after another, and its users take turns.
class HostLink {
 public:
  enum class Way : std::uint8_t { ToDevice, ToHost };
  enum class User : std::uint8_t { Kernels, Copies, Migrations };

  /// A line that a copy engine has put on the link, and when it has crossed.
  struct Crossing {
    Request* request;
    Cycle cycle;
  };

  explicit HostLink(const HubWiring& hub);

  /// In bytes for each steady cycle, as copies reach it.
  double rate() const { return rate_; }

  /// An SM's request for the host's memory has come from its slice, to which it is answered.
  void access(Request& request, Cycle now);
  void carry(Way way, User engine, Request& line, Bytes bytes, Cycle now);
  /// Gives the link to those that wait, until `edge`. The result is valid until the next call.
  std::span<const Crossing> run(Cycle edge);
  void count(Way way, KernelSlot slot, Bytes bytes);

  bool at_rest() const { return waiting_ == 0; }
  void serialize(Archive& archive);

 private:
  struct Parcel {
    Request* request;
    Cycle cycle;
    Ticks duration;
  };
  struct Direction {
    std::array<Ring<Parcel>, 3> queues;  ///< By User.
    Port port;
    unsigned turn = 0;
  };

  void push(Way way, User user, const Parcel& parcel);
  void run(Way way, Cycle edge);
  void end_leg(Way way, Request& access, Cycle now);
  Bytes packet_bytes(Bytes data) const { return std::max(data, config_.least_bytes) + config_.header_bytes; }
  Bytes bytes_out(const Request& access) const;
  Bytes data_back(const Request& access) const;

  const HubWiring hub_;
  const config::LinkConfig& config_;
  const HostLinkMetrics metrics_;
  double rate_, raw_rate_;  ///< The second is with headers.
  std::array<Direction, 2> directions_;
  std::size_t waiting_ = 0;
  std::vector<Crossing> crossings_;
};

}  // namespace warpsight::timing
