#include <QBoxLayout>
#include <QComboBox>
#include <QCompleter>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>

#include "gui/model/model.h"
#include "gui/model/what_if.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

class WhatIfDialog : public QDialog {
 public:
  WhatIfDialog(QWidget* parent, Model& model) : QDialog(parent), model_(model), range_(model.viewport().range()) {
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("what if");
    setWindowTitle("What if");
    setMinimumWidth(640);
    lay_out();
    list_settings();
    for (QComboBox* box : {lines_, changes_}) connect(box, &QComboBox::activated, this, [this] { for_line_->click(); });
    connect(lines_, &QComboBox::currentIndexChanged, this, &WhatIfDialog::list_changes);
    connect(settings_, &QComboBox::currentTextChanged, this, &WhatIfDialog::take_setting);
    connect(value_, &QLineEdit::textEdited, this, [this] { for_setting_->click(); });
    for (QRadioButton* button : {for_line_, for_setting_})
      connect(button, &QRadioButton::clicked, this, &WhatIfDialog::check);
    connect(&model, &QObject::destroyed, this, &QDialog::reject);
    check();
    model.document().ask(
        request_,
        [range = range_, marked = model.proofs().marked](log::Reader& reader) {
          return read_line_choices(reader, range, marked);
        },
        [this](std::vector<LineChoice> choices, const QString&) { list_lines(std::move(choices)); });
  }

 private:
  void lay_out() {
    for (const auto& [widget, name] :
         std::initializer_list<std::pair<QWidget*, const char*>>{{for_line_, "for a line"},
                                                                 {lines_, "what-if line"},
                                                                 {changes_, "what-if change"},
                                                                 {for_setting_, "for a setting"},
                                                                 {settings_, "what-if setting"},
                                                                 {value_, "what-if value"},
                                                                 {measure_, "measure what if"}})
      widget->setObjectName(name);
    for_line_->setChecked(true);
    code_->setFont(code_font());
    code_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    lines_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    changes_->setMaxVisibleItems(int(log::ideal_kinds().size()));
    const QString launches = range_ == log::Range{} ? "Launches are" : "The launches in the selection are";
    auto* form = new QFormLayout{this};
    form->setContentsMargins(14, 14, 14, 14);
    form->addRow(plain_label(launches + " simulated again with one change, and the two timelines open together.",
                             "faint", true));
    form->addRow(for_line_, lines_);
    form->addRow("", code_);
    form->addRow("      ran with", changes_);
    form->addItem(new QSpacerItem{0, 8});
    form->addRow(for_setting_, settings_);
    form->addRow("      were", value_);
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    buttons->addButton(measure_, QDialogButtonBox::AcceptRole);
    measure_->setDefault(true);
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, [this] {
      const Inquiry asked = inquiry();
      Proofs& proofs = model_.proofs();
      accept();
      // Not from here, as the window may ask a question of its own while this dialog is being deleted.
      QMetaObject::invokeMethod(
          &proofs, [&proofs, asked] { Q_EMIT proofs.wanted(asked); }, Qt::QueuedConnection);
    });
  }

  void list_settings() {
    for (const auto& [key, value] : settings_of(model_.contents().catalog)) settings_->addItem(key, value);
    settings_->setEditable(true);
    settings_->setInsertPolicy(QComboBox::NoInsert);
    settings_->completer()->setFilterMode(Qt::MatchContains);
    settings_->completer()->setCompletionMode(QCompleter::PopupCompletion);
    settings_->setCurrentIndex(-1);
    settings_->lineEdit()->setPlaceholderText("Such as l2.size or sm.scheduler");
  }

  void take_setting(const QString& key) {
    const int index = settings_->findText(key);
    value_->setPlaceholderText(index < 0 ? "" : "It is " + settings_->itemData(index).toString() + " now");
    for_setting_->click();
  }

  void list_lines(std::vector<LineChoice> choices) {
    choices_ = std::move(choices);
    for (const LineChoice& line : choices_) {
      lines_->addItem(text_of(log::line_label(line.place.file, line.place.line)) + "   (" + format_share(line.share) +
                      " of warp time)");
    }
    if (choices_.empty()) {
      code_->setText("No timed instruction ran here.");
      for_setting_->setChecked(true);
    }
    check();
  }

  /// First what bounds all the others.
  void list_changes() {
    const LineChoice& line = choices_.at(std::size_t(lines_->currentIndex()));
    const QVariant chosen = changes_->currentData();
    code_->setText(line.code);
    changes_->clear();
    for (std::size_t kind = 0; kind < log::ideal_kinds().size(); ++kind) {
      const log::IdealKind& named = log::ideal_kinds()[kind];
      if (!named.has_lines && line.launches.empty()) continue;
      changes_->insertItem(log::Ideal::Kind(kind) == log::Ideal::Kind::Free ? 0 : changes_->count(),
                           text_of(named.description), int(kind));
    }
    changes_->setCurrentIndex(std::max(changes_->findData(chosen), 0));
  }

  void check() {
    measure_->setEnabled(for_line_->isChecked()
                             ? !choices_.empty()
                             : !settings_->currentText().trimmed().isEmpty() && !value_->text().trimmed().isEmpty());
  }

  Inquiry inquiry() const {
    if (for_setting_->isChecked())
      return inquiry_about(settings_->currentText().trimmed(), value_->text().trimmed(), range_);
    return inquiry_about(choices_.at(std::size_t(lines_->currentIndex())),
                         log::Ideal::Kind(changes_->currentData().toInt()), range_);
  }

  Model& model_;
  log::Range range_;
  Request request_;
  std::vector<LineChoice> choices_;
  QRadioButton* for_line_ = new QRadioButton{"The line"};
  QRadioButton* for_setting_ = new QRadioButton{"The setting"};
  QComboBox* lines_ = new QComboBox;
  QLabel* code_ = plain_label({}, "faint");
  QComboBox* changes_ = new QComboBox;
  QComboBox* settings_ = new QComboBox;
  QLineEdit* value_ = new QLineEdit;
  QPushButton* measure_ = new QPushButton{"Measure"};
};

}  // namespace

void open_what_if_dialog(QWidget* parent, Model& model) { (new WhatIfDialog{parent, model})->open(); }

}  // namespace warpsight::gui
