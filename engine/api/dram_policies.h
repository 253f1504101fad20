#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/api/cache.h"
#include "engine/api/registry.h"
#include "engine/base/port.h"

namespace warpsight::timing {

struct Request;

/// Where a line is at home.
struct Place {
  std::uint32_t channel = 0;
  std::uint32_t slice = 0;  ///< Among the channel's.
  LineNumber index = 0;     ///< Among the slice's lines.
};

struct RowAddress {
  std::uint32_t bank = 0;
  std::uint64_t row = 0;
};

/// Which slice, bank and row hold a line. The chip has one, which all host threads call at once.
class AddressMapping : public Policy {
 public:
  static constexpr std::string_view kind = "address mapping";

  virtual Place place(LineNumber line) const = 0;
  virtual RowAddress row_of(const Place& place) const = 0;
};

/// Sectors of one line to read or write.
struct DramAccess {
  RowAddress address;
  Ticks arrival = 0;
  Origin origin;
  Sectors sectors = 0;
  bool write : 1 = false;
  std::uint16_t slice = 0;     ///< Among the channel's; the rest tells it what a read completes.
  std::uint32_t way = 0;       ///< 0 if no line waits for the data, else its index plus 1.
  Request* request = nullptr;  ///< One that bypassed the slice.
};

/// A channel's banks, as its scheduler sees them.
class Banks {
 public:
  struct Timing {
    Ticks activate = 0, precharge = 0, row_cycle = 0, activate_interval = 0, write_interval = 0, row_idle = 0;
  };

  Banks(unsigned count, const Timing& timing) : banks_(count), timing_(timing) {}
  /// Ticks are the SM clock's, whose rate can change.
  void set_timing(const Timing& timing) { timing_ = timing; }

  bool row_is_open(const DramAccess& access) const {
    const Bank& bank = banks_[access.address.bank];
    return bank.row == access.address.row && access.arrival <= bank.free + timing_.row_idle;
  }

  /// When its data could use the bus. A bank prepares a row as soon as it is free and the access has arrived, while
  /// other banks use the bus.
  Ticks ready(const DramAccess& access) const {
    const Bank& bank = banks_[access.address.bank];
    const Ticks start = std::max(access.arrival, bank.free);
    if (row_is_open(access)) return start;
    const Ticks precharged = bank.row == closed ? 0 : std::min(start, bank.free + timing_.row_idle) + timing_.precharge;
    const Ticks activate = std::max({start, precharged, bank.next_activate});
    return std::max(activate + timing_.activate, next_new_row_);
  }

  /// No access whose row is not open is ready before this.
  Ticks next_new_row() const { return next_new_row_; }

  void use(const DramAccess& access, Ticks start, Ticks end) {
    Bank& bank = banks_[access.address.bank];
    if (!row_is_open(access)) {
      bank.next_activate = ready(access) - timing_.activate + timing_.row_cycle;
      bank.row = access.address.row;
      next_new_row_ = start + timing_.activate_interval + (access.write ? timing_.write_interval : 0);
    }
    bank.free = end;
  }

  void refresh(unsigned index, Ticks start, Ticks duration) {
    Bank& bank = banks_[index];
    bank.row = closed;
    bank.free = std::max(bank.free, start) + duration;
  }

  void serialize(Archive& archive) { archive(banks_, next_new_row_); }

  void warm_host_cache() const {
    prefetch_bytes(banks_.data(), std::min<std::size_t>(banks_.size(), 64) * sizeof(Bank));
  }

 private:
  static constexpr std::uint64_t closed = ~std::uint64_t{0};

  struct Bank {
    std::uint64_t row = closed;
    Ticks free = 0, next_activate = 0;
  };

  std::vector<Bank> banks_;
  Timing timing_;
  Ticks next_new_row_ = 0;
};

/// Which queued access is served next. Reads and writes are queued apart, and offered in turns.
class DramScheduler : public Policy {
 public:
  static constexpr std::string_view kind = "DRAM scheduler";

  /// `queue` is oldest first and not empty. If the choice is not ready by `now`, the channel asks again when it is, or
  /// when another access arrives.
  virtual std::size_t pick(std::span<const DramAccess> queue, const Banks& banks, Ticks now) = 0;
};

}  // namespace warpsight::timing
