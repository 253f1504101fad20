#pragma once

#include <deque>

#include "gui/figure/figure.h"
#include "gui/model/document.h"

namespace warpsight::gui {

/// Reads figures of open logs on the worker. A new figure takes the place of one that is still on its way.
class FigureReader {
 public:
  /// `documents` have opened, match the logs of any recipe that is read, and outlive this. A chart may have more logs
  /// than those, which are opened one at a time.
  FigureReader(std::vector<Document*> documents, std::function<void(const QString&)> on_error);

  /// What `use` throws is passed to `on_error` too.
  void read(const Recipe& recipe, FigureFormat format, const std::function<void(const Figure&)>& use);

 private:
  void read_chart(const Recipe& recipe, const std::function<void(const Figure&)>& use);
  void attempt(const std::function<void()>& action) const;

  std::vector<Document*> documents_;
  std::function<void(const QString&)> on_error_;
  std::deque<Request> requests_;
};

}  // namespace warpsight::gui
