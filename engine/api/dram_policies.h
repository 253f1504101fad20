#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
  std::uint8_t slice : 7 = 0;        ///< Among the channel's; with the last two, it says what a read completes.
  std::uint8_t bank = 0, group = 0;  ///< Within its pseudo-channel. The channel fills these in.
  std::uint32_t way = 0;             ///< 0 if no line waits for the data, else its index plus 1.
  Request* request = nullptr;        ///< One that bypassed the slice.
};

/// The banks of one pseudo-channel, as the scheduler sees them. A *column* command reads or writes one sector of the
/// open row. Before it, a bank may have to *precharge*, which closes its row, and to *activate* another. Those two are
/// given the earliest moments after the access's arrival that the rules allow, while other banks use the bus.
class Banks {
 public:
  /// The least times between commands.
  struct Timing {
    Ticks activate = 0, precharge = 0, row_active = 0, row_cycle = 0;  ///< tRCD, tRP, tRAS and tRC.
    Ticks group_activate = 0, four_activates = 0, group_column = 0;    ///< tRRD_L, tFAW and tCCD_L.
    Ticks read_to_precharge = 0, write_to_precharge = 0;
    Ticks row_idle = 0, refresh = 0;
  };

  /// The commands that an access or a refresh needed first.
  struct Preparation {
    std::optional<Ticks> precharge, activate;
    bool conflict = false;  ///< The row was closed for its sake, and not for lying unused.
  };

  Banks(unsigned banks, unsigned groups) : banks_(banks), groups_(groups) {}
  /// Ticks are the SM clock's, whose rate can change.
  void set_timing(const Timing& timing) { timing_ = timing; }

  bool row_is_open(const DramAccess& access) const {
    const Bank& bank = banks_[access.bank];
    return bank.row == access.address.row && access.arrival <= bank.closes;
  }

  /// When its bank and its group allow its first column command.
  Ticks ready(const DramAccess& access) const {
    return std::max(groups_[access.group].next_column,
                    row_is_open(access) ? access.arrival : activation(access) + timing_.activate);
  }

  /// No access whose row is not open is ready before this.
  Ticks next_new_row() const { return next_activate_ + timing_.activate; }

  /// The access has been given its column commands, which end with one at `last`.
  Preparation use(const DramAccess& access, Ticks last) {
    Bank& bank = banks_[access.bank];
    const Preparation made = row_is_open(access) ? Preparation{} : open_row(access);
    bank.closes = last + timing_.group_column + timing_.row_idle;
    bank.next_precharge =
        std::max(bank.next_precharge, last + (access.write ? timing_.write_to_precharge : timing_.read_to_precharge));
    bank.next_activate = std::max(bank.next_activate, bank.next_precharge + timing_.precharge);
    groups_[access.group].next_column = last + timing_.group_column;
    return made;
  }

  void hold_activates(Ticks until) { next_activate_ = std::max(next_activate_, until); }

  /// When the bank could take a refresh, or another row, that is wanted from `wanted` on.
  Ticks closed_by(unsigned index, Ticks wanted) const {
    const Bank& bank = banks_[index];
    return std::max({wanted, bank.next_activate, std::min(wanted, bank.closes) + timing_.precharge});
  }

  Preparation refresh(unsigned index, Ticks due, Ticks start) {
    const Preparation made = close(banks_[index], due);
    banks_[index] = {.next_activate = start + timing_.refresh};
    return made;
  }

  void serialize(Archive& archive) { archive(banks_, groups_, next_activate_, last_activates_); }

  void warm_host_cache() const {
    prefetch_bytes(banks_.data(), std::min<std::size_t>(banks_.size(), 64) * sizeof(Bank));
    prefetch_bytes(groups_.data(), sizeof(Group));
  }

 private:
  static constexpr std::uint64_t no_row = ~std::uint64_t{0};

  struct Bank {
    std::uint64_t row = no_row;
    Ticks closes = 0;  ///< Unless an access to the row has arrived by then.
    Ticks next_precharge = 0, next_activate = 0;
  };

  struct Group {
    Ticks next_column = 0, next_activate = 0;
  };

  Ticks activation(const DramAccess& access) const {
    return std::max({closed_by(access.bank, access.arrival), groups_[access.group].next_activate, next_activate_});
  }

  static Preparation close(const Bank& bank, Ticks wanted) {
    if (bank.row == no_row) return {};
    return {.precharge = std::max(bank.next_precharge, std::min(wanted, bank.closes)),
            .conflict = wanted < bank.closes};
  }

  Preparation open_row(const DramAccess& access) {
    Bank& bank = banks_[access.bank];
    const Ticks at = activation(access);
    Preparation made = close(bank, access.arrival);
    made.activate = at;
    bank = {
        .row = access.address.row, .next_precharge = at + timing_.row_active, .next_activate = at + timing_.row_cycle};
    groups_[access.group].next_activate = at + timing_.group_activate;
    hold_activates(last_activates_.front() + timing_.four_activates);
    last_activates_ = {last_activates_[1], last_activates_[2], at};
    return made;
  }

  std::vector<Bank> banks_;
  std::vector<Group> groups_;
  Ticks next_activate_ = 0;
  std::array<Ticks, 3> last_activates_{};
  Timing timing_;
};

/// Which queued access is served next. Each pseudo-channel queues its reads and its writes apart, and offers them in
/// turns. A channel has one scheduler for all of them.
class DramScheduler : public Policy {
 public:
  static constexpr std::string_view kind = "DRAM scheduler";

  /// `queue` is oldest first and not empty. If the choice is not ready by `now`, the channel asks again when it is, or
  /// when another access arrives.
  virtual std::size_t pick(std::span<const DramAccess> queue, const Banks& banks, Ticks now) = 0;
};

}  // namespace warpsight::timing
