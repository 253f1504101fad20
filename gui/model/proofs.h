#pragma once

#include <QObject>
#include <QProcess>
#include <QStringList>
#include <cmath>
#include <optional>
#include <vector>

#include "logformat/analysis/findings.h"

namespace warpsight::gui {

/// A question for `warpsight explain`.
struct Inquiry {
  QString title;
  QStringList arguments;  ///< Those that say what to measure.
  bool is_finding = false;

  bool operator==(const Inquiry&) const = default;
};

Inquiry inquiry_about(const log::Finding& finding, log::Range range);

/// Its answer.
struct Proof {
  /// "saves 61 % of the kernels' time", or "... of the kernels' time in spmv".
  QString verdict() const;

  Inquiry inquiry;
  QString problem;  ///< If there is one, there is nothing else.
  double share = NAN;
  QString summary;  ///< In sentences.
  QString log_before, log_after;
  QString share_of;  ///< The label of the log that was measured, where another log shows this.
};

/// The measurements of one log: the one that is under way, and the answers so far.
class Proofs : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;
  ~Proofs() override;

  /// Runs the command that the log records, so the user must have agreed. The new logs go to `folder`.
  void start(const Inquiry& inquiry, const QString& simulator, const QString& log, const QString& folder);
  void cancel();

  const std::optional<Inquiry>& running() const { return running_; }
  /// From 0 to 1.
  double done() const { return done_; }
  const QString& doing() const { return doing_; }

  /// The newest first.
  const std::vector<Proof>& answers() const { return answers_; }
  const Proof* answer_to(const Inquiry& inquiry) const;

  /// If this log is itself the changed run of a measurement, that one.
  const std::optional<Proof>& origin() const { return origin_; }
  void set_origin(Proof proof);

  bool agreed = false;       ///< The user has let this log's command run.
  log::Ideal::Place marked;  ///< The line that the source view marks.

 Q_SIGNALS:
  /// A view asks the window for these.
  void wanted(const Inquiry& inquiry);
  void what_if_wanted();
  void timelines_wanted(const Proof& proof);

  void progressed();
  void changed();

 private:
  void read_progress();
  void finish();

  QProcess* process_ = nullptr;
  QString host_;  ///< "HOST:" if the log is on another machine.
  std::optional<Inquiry> running_;
  bool cancelled_ = false;
  double done_ = 0;
  QString doing_, complaints_;
  std::vector<Proof> answers_;
  std::optional<Proof> origin_;
};

}  // namespace warpsight::gui
