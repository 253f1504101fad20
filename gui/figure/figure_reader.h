#pragma once

#include "gui/figure/figure.h"
#include "gui/model/document.h"

namespace warpsight::gui {

/// Reads figures on the worker. A new figure takes the place of one that is still on its way.
class FigureReader {
 public:
  /// `documents` have opened, and outlive this. A recipe's other logs are opened as they are needed.
  FigureReader(std::vector<Document*> documents, std::function<void(const QString&)> on_error);

  /// What `use` throws is passed to `on_error` too.
  void read(const Recipe& recipe, FigureFormat format, const std::function<void(const Figure&)>& use);

 private:
  std::vector<Document*> documents_;
  std::function<void(const QString&)> on_error_;
  Request request_;
};

}  // namespace warpsight::gui
