#include <QApplication>
#include <QBoxLayout>
#include <QDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>

#include "gui/views/style.h"
#include "gui/views/table.h"
#include "gui/views/window/dialogs.h"

namespace warpsight::gui {
namespace {

class CommandPalette : public QDialog {
 public:
  CommandPalette(QWidget* parent, std::vector<PaletteEntry> entries) : QDialog(parent), entries_(std::move(entries)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Commands");
    resize(560, 380);
    search_->setObjectName("command");
    search_->setPlaceholderText("Type a command, a metric or a kernel");
    table_->horizontalHeader()->hide();
    table_->setFocusPolicy(Qt::NoFocus);
    table_->set_notice("Nothing matches.");
    table_->on_chosen = [this](std::size_t row) { carry_out(row); };
    QBoxLayout* column = column_in(this, 8, 6);
    column->addWidget(search_);
    column->addWidget(table_);
    connect(search_, &QLineEdit::textChanged, this, &CommandPalette::filter);
    filter();
  }

 private:
  void filter() {
    const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
    found_.clear();
    const auto matches = [&](const QString& text) {
      return std::all_of(words.begin(), words.end(),
                         [&](auto& word) { return text.contains(word, Qt::CaseInsensitive); });
    };
    for (const PaletteEntry& entry : entries_) {
      if (matches(entry.text + ' ' + entry.hint)) found_.push_back(&entry);
    }
    std::stable_partition(found_.begin(), found_.end(),
                          [&](const PaletteEntry* entry) { return matches(entry->text); });
    table_->set_rows(found_.size(), [this](std::size_t row, int column) {
      return column == 0 ? Cell{found_[row]->text} : Cell{found_[row]->hint, NAN, Cell::Tone::Faint};
    });
    table_->reveal(0);
  }

  void carry_out(std::size_t row) {
    if (row >= found_.size()) return;
    const std::function<void()> act = found_[row]->act;
    accept();
    act();
  }

  void keyPressEvent(QKeyEvent* event) override {
    const auto row = std::size_t(table_->currentIndex().row());
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) return carry_out(row);
    if (event->key() == Qt::Key_Down && row + 1 < found_.size()) return table_->reveal(row + 1);
    if (event->key() == Qt::Key_Up && row > 0) return table_->reveal(row - 1);
    QDialog::keyPressEvent(event);
  }

  std::vector<PaletteEntry> entries_;
  std::vector<const PaletteEntry*> found_;
  QLineEdit* search_ = new QLineEdit;
  PlainTable* table_ = new PlainTable{{{"", 0, false}, {"", 190}}, false};
};

}  // namespace

void open_palette(QWidget* parent, std::vector<PaletteEntry> entries) {
  (new CommandPalette{parent, std::move(entries)})->open();
}

}  // namespace warpsight::gui
