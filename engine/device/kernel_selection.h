#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/base/archive.h"
#include "engine/base/units.h"
#include "engine/system/code/kernel_code.h"
#include "engine/system/provenance.h"

namespace warpsight::device {

/// Which launches `--kernels` asks to time.
class KernelSelection {
 public:
  KernelSelection() = default;
  /// Reads ids, spans ("3-7", "10-"), names and "range:NAME", separated by commas. Throws InputError.
  explicit KernelSelection(std::string_view list, std::string_view option = "--kernels");

  bool empty() const { return items_.empty(); }
  /// Also notes which items have matched.
  bool includes(KernelId id, const sys::KernelCode& code, const sys::OpenRange* range = nullptr);
  /// Whether it has only ids and spans, and `includes` has seen all of them.
  bool is_spent() const;
  /// The items that no launch has matched, as the user wrote them.
  std::vector<std::string> unmatched() const;

  void serialize(Archive& archive) {
    for (Item& item : items_) archive(item.matches);
  }

 private:
  struct Item {
    std::string text;
    bool is_span = false;
    std::uint64_t first = 0, last = 0;
    std::uint64_t matches = 0;
  };

  void add(std::string_view text, std::string_view option);

  std::vector<Item> items_;
};

}  // namespace warpsight::device
