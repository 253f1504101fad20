// A box plot of the launches' lengths, for each of the costliest groups.

#include "gui/figure/diagram.h"
#include "gui/model/launch_groups.h"
#include "gui/model/scale.h"
#include "gui/render/shapes.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t most_drawn_groups = 12;

Grouping grouping_named(const std::string& name) {
  if (name.empty()) return Grouping::Kernel;
  const auto found = std::ranges::find(grouping_names, name);
  if (found != grouping_names.end()) return Grouping(found - grouping_names.begin());
  throw InputError("launches cannot be grouped by \"" + name + "\"; choose one of: kernel, operator, range");
}

class LaunchesDiagram final : public Diagram {
 public:
  LaunchesDiagram(std::vector<LaunchGroup> groups, Grouping grouping, Clock clock)
      : groups_(std::move(groups)), grouping_(grouping), clock_(std::move(clock)) {
    const auto [least, most] = extent_of(drawn());
    if (std::isnan(least)) throw InputError("no whole launch was timed in this range");
    const double slowest = std::ranges::max(drawn(), {}, &LaunchGroup::slowness).slowness;
    scale_ = {std::max(least, 1.0) * clock_.units_per_cycle() / 1.15,
              std::max(most, 1.0) * clock_.units_per_cycle(slowest) * 1.15, true};
  }

  double paint(QPainter& painter, const QRectF& area, const Ink& ink) const override {
    const double line = QFontMetricsF{painter.font()}.height(), foot = 2.4 * line;
    const auto count = double(drawn().size());
    double names = 0, counts = 0;
    for (const LaunchGroup& group : drawn()) {
      names = std::max(names, std::min(text_width(painter, marked(group.name, group.mark)), 0.44 * area.width()));
      counts = std::max(counts, text_width(painter, format_whole(double(group.members.size()))));
    }
    const double shares = text_width(painter, "100 %") + 0.6 * line;
    counts = std::max(counts, text_width(painter, "n")) + 0.7 * line;
    const double height = area.height() > 0 ? area.height() : line * (1 + 1.25 * count) + foot;
    const QRectF plot{area.left() + names + 0.5 * line, area.top() + line,
                      area.width() - names - 0.5 * line - counts - shares, height - line - foot};
    if (plot.height() < 0.9 * line * count || plot.width() < 5 * line)
      throw InputError("the figure is too small for its text; make it larger");
    const auto paint_margin = [&](const QRectF& row, const QString& members, const QString& share) {
      paint_text(painter, {plot.right(), row.top(), counts, row.height()}, members, ink.theme->text, Qt::AlignRight);
      paint_text(painter, {plot.right() + counts, row.top(), shares, row.height()}, share, ink.theme->text,
                 Qt::AlignRight);
    };
    paint_margin({0, area.top(), 0, line}, "n", "time");
    paint_axis(painter, plot, ink);
    QRectF row{plot.topLeft(), QSizeF{plot.width(), plot.height() / count}};
    for (const LaunchGroup& group : drawn()) {
      const QString name =
          QFontMetricsF{painter.font()}.elidedText(marked(group.name, group.mark), Qt::ElideMiddle, names + 1);
      paint_text(painter, {area.left(), row.top(), names, row.height()}, name, ink.theme->text, Qt::AlignRight);
      paint_margin(row, format_whole(double(group.members.size())), format_share(group.share));
      if (!std::isnan(group.spread[0])) paint_box(painter, row, group, ink);
      row.translate(0, row.height());
    }
    return height;
  }

  QString csv() const override {
    QString text =
        "name,members,cycles,share,shortest,first_quartile,median,third_quartile,longest,outliers,limited_by\n";
    for (const LaunchGroup& group : groups_) {
      QStringList fields{csv_text(marked(group.name, group.mark)), QString::number(group.members.size()),
                         csv_number(group.cycles), csv_number(group.share)};
      for (const double cycles : group.spread) fields << csv_number(cycles);
      text += (fields << QString::number(group.outliers) << csv_text(group.limited_by)).join(',') + '\n';
    }
    return text;
  }

  QStringList notes() const override {
    if (groups_.size() == drawn().size()) return {};
    return {QString{"The costliest %1 of %2 groups."}.arg(drawn().size()).arg(groups_.size())};
  }

 private:
  std::span<const LaunchGroup> drawn() const {
    return std::span{groups_}.first(std::min(groups_.size(), most_drawn_groups));
  }

  /// Round values, as closely as their labels allow.
  std::vector<double> ticks(double spacing) const {
    std::vector<double> values;
    const std::array<std::vector<double>, 4> choices{{{1}, {1, 3}, {1, 2, 5}, {1, 1.5, 2, 3, 4, 6, 8}}};
    for (const std::vector<double>& factors : choices) {
      std::vector<double> finer;
      for (int power = int(std::floor(std::log10(scale_.low))); power <= std::log10(scale_.high); ++power) {
        for (const double factor : factors) finer.push_back(factor * std::pow(10, power));
      }
      std::erase_if(finer, [&](double value) { return value < scale_.low || value > scale_.high; });
      const auto crowd = [&](double a, double b) { return scale_.fraction(b) - scale_.fraction(a) < spacing; };
      if (!values.empty() && std::ranges::adjacent_find(finer, crowd) != finer.end()) break;
      values = std::move(finer);
    }
    return values;
  }

  void paint_axis(QPainter& painter, const QRectF& plot, const Ink& ink) const {
    const double line = QFontMetricsF{painter.font()}.height();
    for (const double value : ticks(1.3 * text_width(painter, "500k") / plot.width())) {
      const double x = plot.left() + scale_.fraction(value) * plot.width();
      painter.setPen(QPen{ink.theme->rule, 0.5 * ink.unit});
      painter.drawLine(QLineF{x, plot.top(), x, plot.bottom() + 0.2 * line});
      paint_text(painter, {x - 2 * line, plot.bottom() + 0.2 * line, 4 * line, line}, format_number(value),
                 ink.theme->text, Qt::AlignHCenter);
    }
    painter.setPen(QPen{ink.theme->text, 0.8 * ink.unit});
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(plot);
    const QString title =
        (grouping_ == Grouping::Kernel ? "Length of a launch (" : "Kernel time of a call (") + clock_.name() + ')';
    paint_text(painter, {plot.left() - 3 * line, plot.bottom() + 1.3 * line, plot.width() + 6 * line, line}, title,
               ink.theme->text, Qt::AlignHCenter);
  }

  /// The whiskers reach the last members that are no outliers.
  void paint_box(QPainter& painter, const QRectF& row, const LaunchGroup& group, const Ink& ink) const {
    const double y = row.center().y(),
                 half = std::min(row.height(), 1.5 * QFontMetricsF{painter.font()}.height()) * 0.28;
    const auto x_of = [&](double cycles) {
      return row.left() + scale_.fraction(cycles * clock_.units_per_cycle(group.slowness)) * row.width();
    };
    double low = group.spread[1], high = group.spread[3];
    for (const LaunchGroup::Member& member : group.members) {
      if (!member.whole || member.outlier) continue;
      low = std::min(low, member.cycles);
      high = std::max(high, member.cycles);
    }
    painter.setPen(QPen{ink.theme->text, 0.7 * ink.unit, Qt::SolidLine, Qt::FlatCap});
    painter.drawLine(QLineF{x_of(low), y, x_of(high), y});
    painter.setBrush(ink.greyscale ? QColor{200, 200, 200} : mix(Qt::white, ink.theme->accent, 0.45));
    painter.drawRect(QRectF{QPointF{x_of(group.spread[1]), y - half}, QPointF{x_of(group.spread[3]), y + half}});
    painter.setPen(QPen{ink.theme->text, 1.5 * ink.unit, Qt::SolidLine, Qt::FlatCap});
    painter.drawLine(QLineF{x_of(group.spread[2]), y - half, x_of(group.spread[2]), y + half});
    painter.setPen(Qt::NoPen);
    painter.setBrush(ink.greyscale ? ink.theme->text : ink.theme->warning);
    for (const LaunchGroup::Member& member : group.members) {
      if (member.outlier) painter.drawEllipse(QPointF{x_of(member.cycles), y}, 1.8 * ink.unit, 1.8 * ink.unit);
    }
  }

  std::vector<LaunchGroup> groups_;
  Grouping grouping_;
  Clock clock_;
  Scale scale_;
};

}  // namespace

std::shared_ptr<const Diagram> read_launches_diagram(log::Reader& reader, const Recipe& recipe) {
  const Grouping grouping = grouping_named(recipe.chart->formula);
  const std::vector<log::KernelRow> rows = log::kernel_table(reader, recipe.range.value_or(log::Range{}));
  const Clock clock = clock_of(reader.catalog(), recipe.arrangement.microseconds);
  return std::make_shared<LaunchesDiagram>(group_launches(Contents{reader}, rows, grouping), grouping, clock);
}

}  // namespace warpsight::gui
