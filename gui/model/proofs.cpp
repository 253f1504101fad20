#include "gui/model/proofs.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "gui/model/format.h"
#include "logformat/remote/remote.h"

namespace warpsight::gui {

Inquiry inquiry_about(const log::Finding& finding, log::Range range) {
  Inquiry inquiry{text_of(finding.title),
                  {"--finding=" + text_of(finding.title), "--kernels", QString::number(finding.kernel)},
                  true};
  if (range != log::Range{}) inquiry.arguments << "--range" << QString{"%1:%2"}.arg(range.from).arg(range.to);
  return inquiry;
}

QString Proof::verdict() const {
  constexpr double least = 0.0005;
  if (!(std::abs(share) >= least)) return "changes nothing";
  return (share < 0 ? "loses " : "saves ") + format_share(std::abs(share)) + " of the kernels' time" +
         (share_of.isEmpty() ? "" : " in “" + share_of + "”");
}

Proofs::~Proofs() {
  if (process_ == nullptr) return;
  process_->disconnect(this);
  process_->terminate();
  process_->waitForFinished(10'000);
}

void Proofs::start(const Inquiry& inquiry, const QString& simulator, const QString& log, const QString& folder) {
  const std::optional<log::RemotePath> remote = log::split_remote(log.toStdString());
  host_ = remote ? text_of(remote->host) + ':' : "";
  running_ = inquiry;
  cancelled_ = false;
  done_ = 0;
  doing_ = "Reading the log";
  complaints_.clear();
  process_ = new QProcess{this};
  process_->setStandardInputFile(QProcess::nullDevice());
  process_->setReadChannel(QProcess::StandardError);
  connect(process_, &QProcess::readyReadStandardError, this, &Proofs::read_progress);
  connect(process_, &QProcess::finished, this, &Proofs::finish);
  connect(process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error != QProcess::FailedToStart) return;
    complaints_ = process_->errorString();
    finish();
  });
  Q_EMIT changed();
  process_->start(simulator,
                  QStringList{"explain", log, "--yes", "--json", "--progress", "--keep", folder} + inquiry.arguments);
}

void Proofs::cancel() {
  if (process_ == nullptr) return;
  cancelled_ = true;
  doing_ = "Stopping";
  process_->terminate();
  Q_EMIT progressed();
}

void Proofs::read_progress() {
  while (process_->canReadLine()) {
    const QString line = QString::fromUtf8(process_->readLine()).trimmed();
    if (!line.startsWith("progress ")) {
      complaints_ += line.mid(line.startsWith("warpsight: ") ? line.indexOf(' ') + 1 : 0) + ' ';
    } else if (!cancelled_) {
      done_ = line.section(' ', 1, 1).toDouble();
      doing_ = line.section(' ', 2);
    }
  }
  Q_EMIT progressed();
}

void Proofs::finish() {
  read_progress();
  const QJsonObject all = QJsonDocument::fromJson(process_->readAllStandardOutput()).object();
  std::exchange(process_, nullptr)->deleteLater();
  Proof proof{*std::exchange(running_, std::nullopt)};
  if (cancelled_) return Q_EMIT changed();

  const QJsonObject answer = (proof.inquiry.is_finding ? all["findings"][0] : all["what_if"]).toObject();
  proof.problem = !answer.isEmpty()       ? answer["problem"].toString()
                  : complaints_.isEmpty() ? "the finding is no longer there"
                                          : complaints_.trimmed();
  proof.share = answer["measured_share"].toDouble(NAN);
  proof.summary = answer["summary"].toString();
  for (const auto& note : answer["notes"].toArray()) proof.summary += ' ' + note.toString();
  proof.log_before = host_ + answer["log_before"].toString();
  proof.log_after = host_ + answer["log_after"].toString();
  std::erase_if(answers_, [&](const Proof& old) { return old.inquiry == proof.inquiry; });
  answers_.insert(answers_.begin(), proof);
  Q_EMIT changed();
  if (proof.problem.isEmpty()) Q_EMIT timelines_wanted(proof);
}

const Proof* Proofs::answer_to(const Inquiry& inquiry) const {
  const auto found = std::ranges::find(answers_, inquiry, &Proof::inquiry);
  return found != answers_.end() ? &*found : nullptr;
}

void Proofs::set_origin(Proof proof) {
  origin_ = std::move(proof);
  Q_EMIT changed();
}

}  // namespace warpsight::gui
