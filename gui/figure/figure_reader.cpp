#include "gui/figure/figure_reader.h"

namespace warpsight::gui {

FigureReader::FigureReader(std::vector<Document*> documents, std::function<void(const QString&)> on_error)
    : documents_(std::move(documents)), on_error_(std::move(on_error)) {}

void FigureReader::attempt(const std::function<void()>& action) const {
  try {
    action();
  } catch (const std::exception& error) {
    on_error_(error.what());
  }
}

void FigureReader::read(const Recipe& recipe, FigureFormat format, const std::function<void(const Figure&)>& use) {
  requests_ = std::deque<Request>(documents_.size());
  std::vector<std::shared_ptr<const Contents>> logs;
  for (const Document* document : documents_) logs.push_back(document->contents());
  std::shared_ptr<Figure> figure;
  attempt([&] { figure = std::make_shared<Figure>(plan_figure(recipe, logs)); });
  const auto waiting = std::make_shared<std::size_t>(logs.size());
  for (std::size_t index = 0; figure && index < logs.size(); ++index) {
    documents_[index]->ask(
        requests_[index],
        [format, recipe, planned = figure->sources[index]](log::Reader& reader) {
          FigureSource source = planned;
          read_source(reader, recipe, format, source);
          return source;
        },
        [=, this](FigureSource source, const QString& error) {
          if (!error.isEmpty()) return on_error_(error);
          figure->sources[index] = std::move(source);
          if (--*waiting == 0) attempt([&] { use(*figure); });
        });
  }
}

}  // namespace warpsight::gui
