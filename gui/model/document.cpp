#include "gui/model/document.h"

#include <QPointer>

#include "gui/model/open_log.h"
#include "logformat/reader.h"
#include "logformat/remote/remote.h"
#include "support/error.h"

namespace warpsight::gui {
namespace {

constexpr int poll_ms = 50;
constexpr int retry_ms = 2000;

}  // namespace

/// Only the worker touches it.
struct Document::Source {
  std::string path;
  Access beside;
  std::shared_ptr<log::Reader> reader;
  bool closed = false;  ///< Other logs' questions may still come, and a reader of theirs would die on any thread.

  log::Reader& get() {
    if (closed) throw InputError(Location{path}, "this log has been closed");
    if (!reader) reader = open_log(path, [this] { return beside ? &beside() : nullptr; });
    return *reader;
  }
};

Document::Document(Worker& worker, QString path, Access beside)
    : worker_(worker),
      path_(std::move(path)),
      source_(std::make_shared<Source>(Source{path_.toStdString(), std::move(beside)})) {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &Document::poll);
  poll();
}

Document::~Document() {
  worker_.submit(source_.get(), Worker::Priority::Track, [source = source_] {
    source->reader.reset();
    source->closed = true;
    return [] {};
  });
}

void Document::submit(Request& request, std::function<void(log::Reader&)> read,
                      std::function<void(const QString&)> done) {
  send({request.times_asked_.get(), request.priority_, request.times_asked_, ++*request.times_asked_, std::move(read),
        std::move(done)});
}

void Document::send(const Question& question) {
  const bool may_wait = question.key != polling_.times_asked_.get();
  worker_.submit(question.key, question.priority, [source = source_, question, may_wait, self = QPointer{this}] {
    QString error;
    bool unreachable = false;
    try {
      if (!question.times_asked.expired()) question.read(source->get());
    } catch (const log::ConnectionError& failure) {
      error = failure.what();
      unreachable = may_wait;
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    return [=] {
      if (question.times_asked.expired()) return;
      if (unreachable && self) return self->put_off(question, error);
      question.done(error);
    };
  });
}

void Document::put_off(const Question& question, const QString& problem) {
  std::erase_if(put_off_, [&](const Question& old) { return old.key == question.key || old.times_asked.expired(); });
  put_off_.push_back(question);
  take(nullptr, problem);
}

Document::Access Document::access() const {
  return [source = source_]() -> log::Reader& { return source->get(); };
}

void Document::poll() {
  const bool first = !contents_;
  ask(
      polling_,
      [first, troubled = !problem_.isEmpty()](log::Reader& reader) {
        if (troubled) reader.totals({0, 0});  // Refreshing a finished log would not try its host.
        return first || reader.refresh() ? std::make_shared<const Contents>(reader) : nullptr;
      },
      [this](std::shared_ptr<const Contents> contents, const QString& error) { take(std::move(contents), error); });
}

void Document::take(std::shared_ptr<const Contents> contents, const QString& problem) {
  if (contents) {
    contents_ = std::move(contents);
    Q_EMIT changed();
  }
  if (problem != problem_) {
    problem_ = problem;
    Q_EMIT problem_changed();
  }
  if (problem_.isEmpty()) {
    for (const Question& question : std::exchange(put_off_, {})) {
      const auto times_asked = question.times_asked.lock();
      if (times_asked && *times_asked == question.number) send(question);
    }
  }
  if (!contents_ || timer_.isActive()) return;
  if (contents_->catalog.live() || !problem_.isEmpty()) timer_.start(problem_.isEmpty() ? poll_ms : retry_ms);
}

}  // namespace warpsight::gui
