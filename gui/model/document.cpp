#include "gui/model/document.h"

#include "gui/model/open_log.h"
#include "logformat/reader.h"

namespace warpsight::gui {

/// Only the worker touches it.
struct Document::Source {
  std::string path;
  std::shared_ptr<log::Reader> reader;

  log::Reader& get() {
    if (!reader) reader = open_log(path);
    return *reader;
  }
};

Document::Document(Worker& worker, QString path)
    : worker_(worker), path_(std::move(path)), source_(std::make_shared<Source>(Source{path_.toStdString(), nullptr})) {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &Document::poll);
  poll();
}

Document::~Document() {
  worker_.submit(source_.get(), Worker::Priority::Track, [source = source_] {
    source->reader.reset();
    return [] {};
  });
}

void Document::submit(Request& request, std::function<void(log::Reader&)> read,
                      std::function<void(const QString&)> done) {
  const std::weak_ptr<bool> alive = request.alive_;
  worker_.submit(request.alive_.get(), request.priority_, [source = source_, alive, read, done] {
    QString error;
    try {
      if (alive.expired()) return std::function<void()>{[] {}};
      read(source->get());
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    return std::function<void()>{[alive, done, error] {
      if (!alive.expired()) done(error);
    }};
  });
}

Document::Access Document::access() const {
  return [source = source_]() -> log::Reader& { return source->get(); };
}

void Document::poll() {
  const bool first = !contents_;
  ask(
      polling_,
      [first](log::Reader& reader) {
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
  if (contents_ && contents_->catalog.live()) timer_.start(problem_.isEmpty() ? 100 : 2000);
}

}  // namespace warpsight::gui
