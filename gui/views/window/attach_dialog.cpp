#include <QApplication>
#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QThreadPool>
#include <QTimer>

#include "gui/model/format.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "gui/views/window/dialogs.h"
#include "logformat/remote/control.h"

namespace warpsight::gui {
namespace {

class AttachDialog : public QDialog {
 public:
  AttachDialog(QWidget* parent, std::function<void(const QString&)> attach) : QDialog(parent) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Attach to a live run");
    resize(900, 320);
    auto* host = new QLineEdit;
    host->setObjectName("host");
    host->setPlaceholderText("This machine. For another, type its ssh host and press Enter.");
    table_->setObjectName("runs");
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    attach_ = buttons->addButton("Attach", QDialogButtonBox::AcceptRole);
    attach_->setObjectName("attach");
    attach_->setDefault(true);
    attach_->setEnabled(false);
    QBoxLayout* column = column_in(this, 14, 8);
    QBoxLayout* top = row_in(column);
    top->addWidget(plain_label("Host"));
    top->addWidget(host);
    column->addWidget(table_);
    column->addWidget(buttons);
    table_->on_activated = [this, attach](std::size_t row) {
      if (row >= runs_.size()) return;
      accept();
      attach(text_of(runs_[row].log));
    };
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this,
            [this] { table_->on_activated(std::max(table_->currentIndex().row(), 0)); });
    connect(host, &QLineEdit::editingFinished, this, [this, host] {
      const std::string named = host->text().trimmed().toStdString();
      if (std::exchange(host_, named) == named) return;
      present({}, "Asking " + (named.empty() ? "this machine" : text_of(named)) + "…");
      list();
    });
    again_.setSingleShot(true);
    connect(&again_, &QTimer::timeout, this, &AttachDialog::list);
    table_->setFocus();
    list();
  }

 private:
  /// On a thread of its own, since ssh may take long and the worker has logs to read.
  void list() {
    again_.stop();
    QThreadPool::globalInstance()->start([dialog = QPointer<AttachDialog>{this}, host = host_] {
      std::vector<log::RunStatus> runs;
      QString notice = "You have no live runs" + (host.empty() ? "" : " on " + text_of(host)) + '.';
      try {
        runs = log::list_runs(host);
      } catch (const std::exception& error) {
        notice = error.what();
      }
      QMetaObject::invokeMethod(qApp, [dialog, host, runs, notice] {
        if (!dialog || dialog->host_ != host) return;
        dialog->present(runs, notice);
        dialog->again_.start(host.empty() ? 1000 : 4000);
      });
    });
  }

  void present(const std::vector<log::RunStatus>& runs, const QString& notice) {
    // The choice stays with its run while others start and end.
    const auto chosen_row = std::size_t(table_->currentIndex().row());
    const std::string chosen = chosen_row < runs_.size() ? runs_[chosen_row].log : "";
    runs_ = runs;
    attach_->setEnabled(!runs_.empty());
    table_->set_notice(notice);
    table_->set_rows(runs_.size(), [this](std::size_t row, int column) { return cell(runs_[row], column); });
    const auto same = std::find_if(runs_.begin(), runs_.end(), [&](auto& run) { return run.log == chosen; });
    const std::size_t row = same != runs_.end() ? std::size_t(same - runs_.begin()) : 0;
    if (!runs_.empty() && int(row) != table_->currentIndex().row()) table_->reveal(row);
  }

  static Cell cell(const log::RunStatus& run, int column) {
    switch (column) {
      case 0: return {.text = text_of(run.log).section('/', -1), .tip = text_of(run.log)};
      case 1: return {.text = text_of(run.target), .tip = text_of(run.target)};
      case 2: return {text_of(log::status_name(run.status))};
      case 3: return {.text = text_of(run.kernel_name), .tip = text_of(run.kernel_name)};
      case 4: return {format_whole(double(run.cycle))};
      case 5: return {format_number(run.cycles_per_second)};
      default: return {run.seconds_left < 0 ? "–" : format_whole(run.seconds_left) + " s"};
    }
  }

  PlainTable* table_ = new PlainTable{{{"log", 0, false},
                                       {"program", 0, false},
                                       {"status", 80, false},
                                       {"kernel", 0, false},
                                       {"cycle", 110},
                                       {"cycles / s", 80},
                                       {"left in kernel", 96}},
                                      false};
  QPushButton* attach_ = nullptr;
  std::vector<log::RunStatus> runs_;
  std::string host_;
  QTimer again_;
};

}  // namespace

void open_attach_dialog(QWidget* parent, std::function<void(const QString&)> attach) {
  (new AttachDialog{parent, std::move(attach)})->open();
}

}  // namespace warpsight::gui
