#include "engine/checkpoint/journal.h"

namespace warpsight::checkpoint {

JournalWriter::JournalWriter(const Folder& folder, const Checkpoint& last)
    : file_(folder.journal(), Folder::journal_kind, last.journal_bytes),
      pages_(last.journal_pages),
      calls_(last.calls) {}

void JournalWriter::add(Entry entry, std::string_view data) {
  constexpr Bytes page_bytes = 1_MiB, most_unwritten = 512_MiB;
  if (lost_) return;
  if (!data.empty()) entry.data = file_.add(data);
  page_(entry);
  if (entry.kind == Entry::Kind::Call) ++calls_;
  if (page_.bytes.size() >= page_bytes) end_page();
  try {
    file_.flush_if_due();
  } catch (const std::system_error&) {
    lost_ = file_.unwritten_bytes() > most_unwritten;  // Until then, the next checkpoint tries again, and tells.
  }
}

void JournalWriter::end_page() {
  if (!page_.bytes.empty()) pages_.push_back(file_.add(std::exchange(page_.bytes, {})));
}

void JournalWriter::commit(Checkpoint& checkpoint) {
  end_page();
  file_.flush();
  checkpoint.calls = calls_;
  checkpoint.journal_bytes = file_.size();
  checkpoint.journal_pages = pages_;
}

JournalReader::JournalReader(const Folder& folder, const Checkpoint& checkpoint)
    : file_(folder.journal(), Folder::journal_kind),
      pages_(checkpoint.journal_pages.begin(), checkpoint.journal_pages.end()) {}

bool JournalReader::read_page() {
  if (pages_.empty()) return false;
  const std::string page = file_.read(pages_.front());
  pages_.pop_front();
  for (log::Decoder decoder{page}; !decoder.at_end();) {
    const auto entry = decoder.next<Entry>();
    if (entry.kind == Entry::Kind::Call) {
      calls_.push_back(entry);
      ++calls_read_;
    } else {
      effects_.push_back({calls_read_, entry});
    }
  }
  return true;
}

std::optional<Entry> JournalReader::take_call() {
  while (calls_.empty()) {
    if (!read_page()) return std::nullopt;
  }
  const Entry call = calls_.front();
  calls_.pop_front();
  return call;
}

const Entry* JournalReader::due() {
  while (effects_.empty() && calls_.empty() && read_page()) {
  }
  const bool is_due = !effects_.empty() && effects_.front().after_calls <= calls_read_ - calls_.size();
  return is_due ? &effects_.front().entry : nullptr;
}

bool JournalReader::at_end() { return due() == nullptr && calls_.empty(); }

}  // namespace warpsight::checkpoint
