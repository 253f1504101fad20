#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

#include "gui/model/rerun.h"
#include "gui/views/build_info.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/launcher.h"

namespace warpsight::gui {
namespace {

class RunDialog : public QDialog {
 public:
  RunDialog(QWidget* parent, const QString& target, std::function<void(const RunRequest&)> run) : QDialog(parent) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Run");
    setMinimumWidth(620);
    target_->setObjectName("target");
    target_->setText(target);
    target_->setPlaceholderText("A CUDA program, a .cu file, a launch file or a trace");
    gpu_->setEditable(true);
    gpu_->addItems(QString{WARPSIGHT_PRESETS}.split(' '));
    gpu_->setCurrentText("h100");
    settings_->setObjectName("settings");
    settings_->setPlaceholderText("One on each line, such as sm.scheduler=lrr");
    settings_->setFixedHeight(68);
    settings_->setTabChangesFocus(true);
    interval_->setRange(1, 1 << 24);
    interval_->setValue(default_interval);
    interval_->setSuffix(" cycles");
    detail_->setPlaceholderText("FROM:TO, to record every instruction in those cycles");
    log_->setObjectName("log");
    command_->setFont(code_font());
    command_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    command_->setMinimumHeight(48);

    auto* form = new QFormLayout{this};
    form->setContentsMargins(14, 14, 14, 14);
    form->addRow("Target", with_browse(target_, [this](const QString& path) { target_->setText(path); }));
    form->addRow("Arguments", arguments_);
    form->addRow("GPU", with_browse(gpu_, [this](const QString& path) { gpu_->setCurrentText(path); }));
    form->addRow("Settings", settings_);
    form->addRow("Sample every", interval_);
    form->addRow("Detail", detail_);
    form->addRow("Log", log_);
    form->addRow("", cold_);
    form->addRow("", paused_);
    form->addRow(command_);
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    start_ = buttons->addButton("Run", QDialogButtonBox::AcceptRole);
    start_->setDefault(true);
    form->addRow(buttons);

    for (QLineEdit* edit : {target_, arguments_, detail_, log_, gpu_->lineEdit()}) {
      connect(edit, &QLineEdit::textChanged, this, &RunDialog::describe);
    }
    for (QCheckBox* box : {cold_, paused_}) connect(box, &QCheckBox::toggled, this, &RunDialog::describe);
    connect(settings_, &QPlainTextEdit::textChanged, this, &RunDialog::describe);
    connect(interval_, &QSpinBox::valueChanged, this, &RunDialog::describe);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, [this, run] {
      accept();
      run(request());
    });
    describe();
  }

 private:
  static constexpr int default_interval = 256;

  QBoxLayout* with_browse(QWidget* field, const std::function<void(const QString&)>& take) {
    auto* row = new QHBoxLayout;
    auto* browse = new QPushButton{"Choose…"};
    browse->setAutoDefault(false);
    row->addWidget(field, 1);
    row->addWidget(browse);
    connect(browse, &QPushButton::clicked, this, [this, take] {
      if (const QString path = QFileDialog::getOpenFileName(this); !path.isEmpty()) take(path);
    });
    return row;
  }

  QString usual_log() const {
    const QString stem = QFileInfo{target_->text()}.baseName();
    return unused_log_path(QDir::currentPath(), stem.isEmpty() ? "run" : stem);
  }

  RunRequest request() const {
    QStringList words{"--gpu", gpu_->currentText()};
    for (const QString& line : settings_->toPlainText().split('\n')) {
      if (!line.trimmed().isEmpty()) words << "--set" << line.trimmed();
    }
    if (interval_->value() != default_interval) words << "--sample-interval" << QString::number(interval_->value());
    if (!detail_->text().isEmpty()) words << "--detail" << detail_->text().trimmed();
    if (cold_->isChecked()) words << "--cold-caches";
    if (paused_->isChecked()) words << "--paused";
    if (target_->text().startsWith('-')) words << "--";
    words << target_->text() << QProcess::splitCommand(arguments_->text());
    return {words, QDir::currentPath(),
            log_->text().isEmpty() ? usual_log() : QFileInfo{log_->text()}.absoluteFilePath()};
  }

  void describe() {
    const RunRequest asked = request();
    const bool taken = QFileInfo::exists(asked.log);
    log_->setPlaceholderText(usual_log());
    start_->setEnabled(!target_->text().isEmpty() && !taken);
    command_->setText(taken                       ? "There is already a file of the log's name."
                      : target_->text().isEmpty() ? ""
                                                  : "warpsight run " + quote_command(asked.arguments));
  }

  QLineEdit* target_ = new QLineEdit;
  QLineEdit* arguments_ = new QLineEdit;
  QComboBox* gpu_ = new QComboBox;
  QPlainTextEdit* settings_ = new QPlainTextEdit;
  QSpinBox* interval_ = new QSpinBox;
  QLineEdit* detail_ = new QLineEdit;
  QLineEdit* log_ = new QLineEdit;
  QCheckBox* cold_ = new QCheckBox{"Empty the caches before each launch, as the profiler does"};
  QCheckBox* paused_ = new QCheckBox{"Start paused"};
  QLabel* command_ = plain_label({}, "faint", true);
  QPushButton* start_ = nullptr;
};

}  // namespace

void open_run_dialog(QWidget* parent, const QString& target, std::function<void(const RunRequest&)> run) {
  (new RunDialog{parent, target, std::move(run)})->open();
}

}  // namespace warpsight::gui
