#pragma once

namespace warpsight::cli {

/// Asks the system to back the heap with huge pages. A simulated chip is tens of megabytes that are visited all over in
/// every window, so with small pages the host spends much of its time on translation and page faults.
void prefer_huge_pages_for_heap();

}  // namespace warpsight::cli
