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

#include "gui/model/model.h"
#include "gui/model/rerun.h"
#include "gui/views/build_info.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/launcher.h"
#include "support/options/run.h"

namespace warpsight::gui {
namespace {

/// What QProcess::splitCommand reads as these words.
QString typed_words(const std::vector<std::string>& words) {
  QStringList typed;
  for (const std::string& word : words) {
    const QString text = text_of(word).replace('"', R"(""")");
    typed << (std::ranges::any_of(text, [](QChar one) { return one.isSpace(); }) ? '"' + text + '"' : text);
  }
  return typed.join(' ');
}

class RunDialog : public QDialog {
 public:
  RunDialog(QWidget* parent, const QString& target, Model* like, std::function<void(const RunRequest&)> run)
      : QDialog(parent) {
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
    options_->setPlaceholderText("Any other options of `warpsight run`, such as --estimate");
    command_->setObjectName("command");
    if (like != nullptr) start_from(*like);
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
    form->addRow("Options", options_);
    form->addRow("In folder", folder_);
    form->addRow("Log", log_);
    form->addRow("", cold_);
    form->addRow("", paused_);
    form->addRow(command_);
    if (!stem_.isEmpty())
      form->addRow(
          plain_label("This comes from the open log. Run it only if you trust where that came from.", "faint"));
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    start_ = buttons->addButton("Run", QDialogButtonBox::AcceptRole);
    start_->setDefault(true);
    form->addRow(buttons);

    for (QLineEdit* edit : {target_, arguments_, detail_, options_, folder_, log_, gpu_->lineEdit()}) {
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

  void start_from(Model& model) {
    const log::HostInfo& host = model.contents().catalog.run.host;
    RunArguments run;
    SplitArguments recorded = run.split_recorded(host.command);
    if (!recorded.rest.empty() && recorded.rest[0] == "--") recorded.rest.erase(recorded.rest.begin());
    if (recorded.rest.empty()) return;
    const QFileInfo log{model.document().path()};
    stem_ = log.exists() && QFileInfo{log.path()}.isWritable() ? log.dir().filePath(log.completeBaseName())
                                                               : log.completeBaseName();
    target_->setText(text_of(recorded.rest[0]));
    arguments_->setText(typed_words({recorded.rest.begin() + 1, recorded.rest.end()}));
    folder_->setText(text_of(host.directory));
    bool has_gpu = false;
    std::vector<std::string> others;
    for (const GivenOption& option : recorded.options) {
      const QString value = text_of(option.value.value_or(""));
      if (option.sets(run.gpus) && !std::exchange(has_gpu, true)) {
        gpu_->setCurrentText(value);
      } else if (option.sets(run.settings)) {
        settings_->appendPlainText(value);
      } else if (option.sets(run.sample_interval)) {
        interval_->setValue(value.toInt());
      } else if (option.sets(run.detail)) {
        detail_->setText(value);
      } else if (option.sets(run.cold_caches)) {
        cold_->setChecked(true);
      } else if (!run.is_for_one_run(option) && !option.sets(run.quiet)) {
        others.insert(others.end(), option.words.begin(), option.words.end());
      }
    }
    options_->setText(typed_words(others));
  }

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
    const QString stem = target_->isModified() || stem_.isEmpty() ? QFileInfo{target_->text()}.baseName() : stem_;
    return unused_log_path(folder_->text(), stem.isEmpty() ? "run" : stem);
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
    words << QProcess::splitCommand(options_->text());
    if (target_->text().startsWith('-')) words << "--";
    words << target_->text() << QProcess::splitCommand(arguments_->text());
    return {words, folder_->text(),
            log_->text().isEmpty() ? usual_log() : QDir{folder_->text()}.absoluteFilePath(log_->text())};
  }

  void describe() {
    const RunRequest asked = request();
    const bool taken = QFileInfo::exists(asked.log), placed = QFileInfo{asked.folder}.isDir();
    log_->setPlaceholderText(usual_log());
    start_->setEnabled(!target_->text().isEmpty() && !taken && placed);
    command_->setText(taken                       ? "There is already a file of the log's name."
                      : !placed                   ? "There is no such folder on this machine."
                      : target_->text().isEmpty() ? ""
                                                  : "warpsight run " + quote_command(asked.arguments));
  }

  QLineEdit* target_ = new QLineEdit;
  QLineEdit* arguments_ = new QLineEdit;
  QComboBox* gpu_ = new QComboBox;
  QPlainTextEdit* settings_ = new QPlainTextEdit;
  QSpinBox* interval_ = new QSpinBox;
  QLineEdit* detail_ = new QLineEdit;
  QLineEdit* options_ = new QLineEdit;
  QLineEdit* folder_ = new QLineEdit{QDir::currentPath()};
  QLineEdit* log_ = new QLineEdit;
  QCheckBox* cold_ = new QCheckBox{"Empty the caches before each launch, as the profiler does"};
  QCheckBox* paused_ = new QCheckBox{"Start paused"};
  QLabel* command_ = plain_label({}, "faint", true);
  QPushButton* start_ = nullptr;
  QString stem_;  ///< Of the log that it started from, with its folder if another can go there.
};

}  // namespace

void open_run_dialog(QWidget* parent, const QString& target, Model* like, std::function<void(const RunRequest&)> run) {
  (new RunDialog{parent, target, like, std::move(run)})->open();
}

}  // namespace warpsight::gui
