#include "gui/figure/figure_reader.h"

#include "gui/figure/read_figure.h"

namespace warpsight::gui {

FigureReader::FigureReader(std::vector<Document*> documents, std::function<void(const QString&)> on_error)
    : documents_(std::move(documents)), on_error_(std::move(on_error)) {}

void FigureReader::read(const Recipe& recipe, FigureFormat format, const std::function<void(const Figure&)>& use) {
  std::map<std::string, Document::Access> accesses;
  for (const Document* document : documents_) accesses[document->path().toStdString()] = document->access();
  documents_[0]->ask(
      request_,
      [recipe, format, accesses](log::Reader&) {
        FigureLogs logs;
        for (const auto& [path, access] : accesses) logs.lend(path, access());
        return read_figure(recipe, format, logs);
      },
      [use, this](const Figure& figure, const QString& error) {
        if (!error.isEmpty()) return on_error_(error);
        try {
          use(figure);
        } catch (const std::exception& failure) {
          on_error_(failure.what());
        }
      });
}

}  // namespace warpsight::gui
