#pragma once

#include <QObject>
#include <QTimer>
#include <functional>
#include <memory>
#include <type_traits>

#include "gui/model/contents.h"
#include "gui/model/worker.h"

namespace warpsight::gui {

/// A view's standing question. Asking again drops the earlier one if it has not started, and no answer arrives once
/// this is destroyed.
class Request {
 public:
  explicit Request(Worker::Priority priority = Worker::Priority::Panel) : priority_(priority) {}

 private:
  friend class Document;
  Worker::Priority priority_;
  std::shared_ptr<std::uint64_t> times_asked_ = std::make_shared<std::uint64_t>();
};

/// One open log, read on the worker and watched for as long as it is live.
class Document : public QObject {
  Q_OBJECT

 public:
  /// For another document's `read` to call, when it needs this log too.
  using Access = std::function<log::Reader&()>;

  /// If `path` holds a card's samples that do not say what they are of, they are of the same as `beside`.
  Document(Worker& worker, QString path, Access beside = {});
  ~Document() override;

  const QString& path() const { return path_; }
  /// Null until `changed` is first emitted.
  const std::shared_ptr<const Contents>& contents() const { return contents_; }
  /// Why the log did not open, or cannot be followed at the moment.
  const QString& problem() const { return problem_; }

  /// Calls `read(reader)` on the worker, so that must capture by value. Then calls `done(answer, error)` here, with
  /// an empty answer if there is an error. If the log's host cannot be reached, the question waits until it can.
  template <class Read, class Done>
  void ask(Request& request, Read read, Done done) {
    auto answer = std::make_shared<std::invoke_result_t<Read, log::Reader&>>();
    submit(
        request, [answer, read](log::Reader& reader) { *answer = read(reader); },
        [answer, done](const QString& error) { done(std::move(*answer), error); });
  }

  Access access() const;

 Q_SIGNALS:
  void changed();
  void problem_changed();

 private:
  struct Source;

  struct Question {
    const void* key;
    Worker::Priority priority;
    std::weak_ptr<std::uint64_t> times_asked;
    std::uint64_t number;
    std::function<void(log::Reader&)> read;
    std::function<void(const QString&)> done;
  };

  void submit(Request& request, std::function<void(log::Reader&)> read, std::function<void(const QString&)> done);
  void send(const Question& question);
  void put_off(const Question& question, const QString& problem);
  void poll();
  void take(std::shared_ptr<const Contents> contents, const QString& problem);

  Worker& worker_;
  QString path_;
  std::shared_ptr<Source> source_;
  std::shared_ptr<const Contents> contents_;
  QString problem_;
  std::vector<Question> put_off_;
  Request polling_{Worker::Priority::Track};
  QTimer timer_;
};

}  // namespace warpsight::gui
