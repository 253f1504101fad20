#include "gui/views/panels/pair_dialog.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QScrollArea>

#include "gui/model/model.h"
#include "gui/views/style.h"
#include "logformat/analysis/diff.h"

namespace warpsight::gui {

void pair_kernels_by_hand(QWidget* parent, Model& model) {
  const std::vector<log::KernelPair> usual =
      log::pair_kernels(model.baseline()->contents().catalog, model.contents().catalog, {});
  auto* rows = new QWidget;
  auto* form = new QFormLayout{rows};
  form->addRow(plain_label(model.label(), "heading"), plain_label(model.baseline()->label(), "heading"));
  std::vector<std::pair<std::string, QComboBox*>> choices;
  for (const log::KernelPair& pair : usual) {
    if (pair.b.name.empty()) continue;
    auto* box = new QComboBox;
    box->setObjectName("partner of " + text_of(pair.b.short_name));
    box->addItem("Automatic: " + (pair.a.name.empty() ? "none" : text_of(pair.a.short_name)));
    for (const log::KernelPair& other : usual) {
      if (!other.a.name.empty()) box->addItem(text_of(other.a.short_name), text_of(other.a.name));
    }
    for (const auto& chosen : model.comparing().pairs) {
      if (chosen.second != pair.b.name && chosen.second != pair.b.short_name) continue;
      box->setCurrentIndex(std::max({box->findData(text_of(chosen.first)), box->findText(text_of(chosen.first)), 0}));
    }
    QLabel* name = plain_label(text_of(pair.b.short_name).left(60));
    name->setToolTip(plain_tip(text_of(pair.b.name)));
    form->addRow(name, box);
    choices.emplace_back(pair.b.name, box);
  }

  auto* dialog = new QDialog{parent};
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Pair kernels");
  dialog->resize(560, std::min(130 + 34 * int(choices.size()), 600));
  auto* scroll = new QScrollArea;
  scroll->setWidgetResizable(true);
  scroll->setWidget(rows);
  auto* buttons = new QDialogButtonBox{QDialogButtonBox::Ok | QDialogButtonBox::Cancel};
  QBoxLayout* column = column_in(dialog, 10, 6);
  column->addWidget(plain_label("Choose the baseline's kernel that each of this log's is compared with.", "faint"));
  column->addWidget(scroll);
  column->addWidget(buttons);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &model, [&model, dialog, choices] {
    Comparing comparing = model.comparing();
    comparing.pairs.clear();
    for (const auto& [name, box] : choices) {
      if (box->currentIndex() > 0) comparing.pairs.emplace_back(box->currentData().toString().toStdString(), name);
    }
    model.set_comparing(std::move(comparing));
    dialog->accept();
  });
  dialog->open();
}

}  // namespace warpsight::gui
