#include "gui/views/window/breaks_bar.h"

#include <QBoxLayout>
#include <QInputDialog>
#include <QLabel>
#include <QPushButton>

#include "gui/model/model.h"
#include "gui/views/style.h"
#include "gui/views/window/launcher.h"

namespace warpsight::gui {
namespace {

class BreaksBar : public QFrame {
 public:
  explicit BreaksBar(Model& model) : model_(model) {
    setObjectName("breaks");
    setProperty("role", "bar");
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    column_in(this);
    connect(&model.document(), &Document::changed, this, &BreaksBar::describe);
    describe();
  }

 private:
  /// Of a run that has ended, only the breaks that could not pause it are worth a word.
  log::SteeringInfo worth_showing() const {
    const log::Catalog& catalog = model_.contents().catalog;
    log::SteeringInfo steering = catalog.steering;
    if (catalog.status != log::Status::Paused) steering.pause_reason.clear();
    if (!catalog.live()) std::erase_if(steering.breaks, [](const log::BreakInfo& one) { return one.warning.empty(); });
    return steering;
  }

  void describe() {
    const log::SteeringInfo steering = worth_showing();
    const bool live = model_.contents().catalog.live();
    setVisible(steering != log::SteeringInfo{});
    if (steering == shown_ && live == was_live_) return;
    shown_ = steering;
    was_live_ = live;
    delete content_;
    layout()->addWidget(content_ = new QWidget);
    QBoxLayout* column = column_in(content_, 0, 2);
    column->setContentsMargins(12, 4, 10, 5);
    QBoxLayout* row = row_in(column, 6);
    if (!steering.pause_reason.empty()) {
      QLabel* reason = plain_label("Paused by " + text_of(steering.pause_reason), "title");
      reason->setObjectName("pause reason");
      row->addWidget(reason);
      row->addSpacing(14);
    }
    if (live && !steering.breaks.empty()) row->addWidget(plain_label("Breaks", "faint"));
    for (const log::BreakInfo& one : steering.breaks) {
      const QString condition = text_of(one.condition);
      if (live) row->addWidget(remover_of(condition));
      if (one.warning.empty()) continue;
      QLabel* warning =
          plain_label("Break “" + condition + (live ? "” may never pause the run: " : "” never paused the run: ") +
                          text_of(one.warning),
                      "error", true);
      warning->setObjectName("break warning");
      column->addWidget(warning);
    }
    row->addStretch();
  }

  QPushButton* remover_of(const QString& condition) {
    auto* button = new QPushButton{plain_menu_text(fontMetrics().elidedText(condition, Qt::ElideRight, 260)) + "  ×"};
    button->setObjectName("break " + condition);
    button->setToolTip(plain_tip("Remove the break " + condition));
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QPushButton::clicked, this, [this, condition] { steer_run(this, model_, {"clear", condition}); });
    return button;
  }

  Model& model_;
  QWidget* content_ = nullptr;
  log::SteeringInfo shown_;
  bool was_live_ = false;
};

}  // namespace

QWidget* make_breaks_bar(Model& model) { return new BreaksBar{model}; }

void ask_for_break(QWidget* parent, Model& model) {
  QStringList choices;
  for (const log::LaunchRecord& kernel : model.contents().catalog.kernels)
    choices << "kernel " + text_of(log::short_kernel_name(kernel.name));
  choices.removeDuplicates();
  bool accepted = false;
  const QString condition =
      QInputDialog::getItem(parent, "Break", "A cycle, “kernel NAME”, or a formula such as sm.ipc < 0.1",
                            QStringList{""} + choices, 0, true, &accepted);
  if (accepted && !condition.trimmed().isEmpty()) steer_run(parent, model, {"break", condition});
}

void steer_run(QWidget* parent, Model& model, const QStringList& command) {
  auto* process = new QProcess{parent};
  QObject::connect(process, &QProcess::finished, process, [parent, process](int status, QProcess::ExitStatus how) {
    if (status != 0 && how == QProcess::NormalExit) show_error(parent->window(), process->readAllStandardError());
    process->deleteLater();
  });
  process->start(simulator_path(), QStringList{"ctl", model.document().path()} + command);
}

}  // namespace warpsight::gui
