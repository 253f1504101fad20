#include "gui/figure/figure_reader.h"

#include "gui/figure/chart_runs.h"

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

void FigureReader::read_chart(const Recipe& recipe, const std::function<void(const Figure&)>& use) {
  std::vector<Document::Access> accesses;
  for (const Document* document : documents_) accesses.push_back(document->access());
  documents_[0]->ask(
      requests_[0],
      [recipe, accesses](log::Reader&) {
        return std::make_shared<const ChartRuns>(read_chart_runs(recipe, [&](std::size_t index) {
          return index < accesses.size() ? borrowed(accesses[index]()) : open_log(recipe.logs[index]);
        }));
      },
      [=, this](std::shared_ptr<const ChartRuns> runs, const QString& error) {
        error.isEmpty() ? attempt([&] { use({recipe, runs}); }) : on_error_(error);
      });
}

void FigureReader::read(const Recipe& recipe, FigureFormat format, const std::function<void(const Figure&)>& use) {
  requests_ = std::deque<Request>(documents_.size());
  if (recipe.chart) return read_chart(recipe, use);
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
