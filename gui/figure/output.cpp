// Turns a figure into the bytes of a file, and writes them.

#include <QBuffer>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>
#include <cstring>

#include "gui/figure/charts.h"
#include "gui/figure/panels.h"
#include "gui/figure/tables/figure_tables.h"
#include "gui/figure/time_figure.h"
#include "support/output.h"

namespace warpsight::gui {
namespace {

constexpr double units_per_point = figure_dpi / 72.0;
constexpr double png_dpi = 2 * figure_dpi;
constexpr double most_png_pixels = 50e6;

/// Returns the height used. With `size` of no height, that is the natural one.
double paint_figure(QPainter& painter, QSizeF size, const Figure& figure) {
  const Recipe& recipe = figure.recipe;
  const FigureStyle& style = figure_style(recipe.style);
  const double points = recipe.font_size.value_or(style.font_points);
  const Ink ink{&paper_theme(), points * units_per_point / 15, true, style.greyscale || recipe.greyscale};
  QFont font{QStringList{"Liberation Sans", "Arial", "Helvetica", "DejaVu Sans"}};
  font.setPixelSize(qRound(points * units_per_point));
  font.setHintingPreference(QFont::PreferNoHinting);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::LosslessImageRendering);

  QRectF area{2, 2, size.width() - 4, size.height() - 4};
  if (!recipe.title.empty()) {
    painter.setFont(scaled_font(font, 1.1, true));
    QRectF used;
    painter.drawText(QRectF{area.topLeft(), QSizeF{area.width(), 1e4}}, Qt::AlignHCenter | Qt::TextWordWrap,
                     text_of(recipe.title), &used);
    area.setTop(used.bottom() + font.pixelSize() / 3.0);
  }
  painter.setFont(font);
  if (size.height() > 0 && area.height() <= 0) throw InputError("the figure is too small for its title");
  if (size.height() <= 0) area.setHeight(0);
  if (!figure.panels.empty()) return area.top() + paint_panels(painter, area, figure, ink) + 2;
  return area.top() + (recipe.chart ? paint_chart : paint_time_figure)(painter, area, figure, ink, nullptr) + 2;
}

QSizeF size_of(const Figure& figure) {
  const Recipe& recipe = figure.recipe;
  if (!recipe.numbers.empty())
    throw InputError("numbers are for a paper's text, so the output's name must end in .tex, .md or .csv");
  const double width = recipe.width.value_or(figure_style(recipe.style).width) * figure_dpi;
  if (recipe.height) return {width, *recipe.height * figure_dpi};
  QImage scratch{1, 1, QImage::Format_RGB32};
  QPainter painter{&scratch};
  return {width, std::ceil(paint_figure(painter, {width, 0}, figure) / units_per_point) * units_per_point};
}

/// Overwrites each match's first group in place, padded with spaces, which keeps a PDF's offsets right.
void overwrite(QByteArray& pdf, const char* pattern, const QByteArray& text) {
  for (auto matches = QRegularExpression{pattern}.globalMatch(QString::fromLatin1(pdf)); matches.hasNext();) {
    const QRegularExpressionMatch match = matches.next();
    if (text.size() > match.capturedLength(1)) continue;
    pdf.replace(match.capturedStart(1), match.capturedLength(1), text.leftJustified(match.capturedLength(1), ' '));
  }
}

QString origins_of(const Figure& figure) { return origin_lines(figure.origins).join('\n'); }

/// What `pdfinfo -meta` prints.
QByteArray xmp_of(const Figure& figure) {
  return ("<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
          "<rdf:Description rdf:about=\"\" xmlns:dc=\"http://purl.org/dc/elements/1.1/\"><dc:source>\n" +
          origins_of(figure).toHtmlEscaped() + "\n</dc:source></rdf:Description></rdf:RDF></x:xmpmeta>")
      .toUtf8();
}

QByteArray pdf_of(const Figure& figure) {
  const QSizeF size = size_of(figure), points = size / units_per_point;
  const QSizeF page{std::ceil(points.width()), std::ceil(points.height())};
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  {
    QPdfWriter writer{&buffer};
    writer.setCreator("Warpsight");
    writer.setDocumentXmpMetadata(xmp_of(figure));
    writer.setResolution(figure_dpi);
    writer.setPageLayout({QPageSize{page, QPageSize::Point, {}, QPageSize::ExactMatch}, QPageLayout::Portrait, {}});
    QPainter painter{&writer};
    painter.translate(0, page.height() * units_per_point - size.height());
    paint_figure(painter, size, figure);
  }
  // Qt rounds pages to whole points, and stamps each file with the time and, in later versions, a random id.
  QByteArray pdf = buffer.data();
  overwrite(pdf, R"(/(?:Media|Crop|Trim|Bleed)Box \[0 0 ([\d. ]+)\])",
            QByteArray::number(points.width(), 'f', 3) + ' ' + QByteArray::number(points.height(), 'f', 3));
  overwrite(pdf, R"((/(?:Creation|Mod)Date \([^)]*\)|xmp:\w+Date="[^"]*"|xmpMM:\w+ID="[^"]*"|/ID \[[^\]]*\]))", {});
  return pdf;
}

QByteArray svg_of(const Figure& figure) {
  const QSizeF size = size_of(figure);
  QBuffer buffer;
  QSvgGenerator generator;
  generator.setOutputDevice(&buffer);
  generator.setResolution(7200);
  generator.setSize((size * 7200 / figure_dpi).toSize());
  generator.setViewBox(QRectF{{0, 0}, size});
  generator.setTitle("Warpsight figure");
  generator.setDescription("ORIGINS");
  QPainter painter{&generator};
  paint_figure(painter, size, figure);
  painter.end();
  // Only some versions of Qt escape a description.
  QByteArray svg = buffer.data();
  return svg.replace(svg.indexOf("ORIGINS"), qsizetype(std::strlen("ORIGINS")),
                     origins_of(figure).toHtmlEscaped().toUtf8());
}

QByteArray png_of(const Figure& figure) {
  const QSizeF inches = size_of(figure) / figure_dpi;
  const double dpi = std::min(png_dpi, std::sqrt(most_png_pixels / (inches.width() * inches.height())));
  QImage image = figure_image(figure, dpi);
  image.setDotsPerMeterX(qRound(dpi / 0.0254));
  image.setDotsPerMeterY(qRound(dpi / 0.0254));
  image.setText("Description", origins_of(figure));
  QBuffer buffer;
  image.save(&buffer, "PNG");
  return buffer.data();
}

FileKind kind_of_figure(FigureFormat format, const QByteArray& bytes) {
  if (format == FigureFormat::Pdf) return files_starting_with("a PDF figure", {"%PDF-"});
  if (format == FigureFormat::Svg) return files_marked_by("an SVG figure", "<svg");
  if (format == FigureFormat::Png) return files_starting_with("a PNG picture", {"\x89PNG"});
  // A paper is LaTeX too, and its README Markdown.
  if (is_table(format))
    return files_starting_with("a table that Warpsight wrote", {"% Made with Warpsight", "<!-- Made with Warpsight"});
  // A profile or a sweep's results have other headings.
  const std::string own_heading = bytes.left(bytes.indexOf('\n') + 1).toStdString();
  return files_starting_with("a figure's data",
                             {own_heading, "log,track,", "group,", "name,", "kernel,flops_", "setting,", "# (a)"});
}

}  // namespace

void save_figure(const std::string& path, FigureFormat format, const QByteArray& bytes) {
  write_output(path, kind_of_figure(format, bytes), {bytes.data(), std::size_t(bytes.size())});
}

QImage figure_image(const Figure& figure, double dpi) {
  const QSizeF size = size_of(figure);
  QImage image{(size * dpi / figure_dpi).toSize(), QImage::Format_RGB32};
  image.fill(Qt::white);
  QPainter painter{&image};
  painter.scale(dpi / figure_dpi, dpi / figure_dpi);
  paint_figure(painter, size, figure);
  return image;
}

QByteArray render_figure(const Figure& figure, FigureFormat format) {
  switch (format) {
    case FigureFormat::Pdf: return pdf_of(figure);
    case FigureFormat::Svg: return svg_of(figure);
    case FigureFormat::Png: return png_of(figure);
    case FigureFormat::Latex: return figure_latex(figure).toUtf8();
    case FigureFormat::Markdown: return figure_markdown(figure).toUtf8();
    case FigureFormat::Csv: break;
  }
  return figure_csv(figure).toUtf8();
}

}  // namespace warpsight::gui
