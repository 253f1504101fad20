#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QStyledItemDelegate>

#include "gui/model/metric_list.h"
#include "gui/model/model.h"
#include "gui/render/tracks.h"
#include "gui/views/panels/formula_dialog.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

constexpr int spark_width = 48;
constexpr int live_spark_ms = 1500;
using Sparklines = std::map<std::string, std::vector<float>>;

Sparklines read_sparklines(log::Reader& reader, const std::vector<std::string>& formulas, const log::Edges& edges) {
  Sparklines lines;
  for (const std::string& formula : formulas) {
    try {
      lines[formula] = log::read_track(reader, {formula, edges}).values;
    } catch (const log::FormulaError&) {
      lines[formula] = {};  // From a layout made for another log; its track says why.
    }
  }
  return lines;
}

class MetricBrowser : public QWidget {
 public:
  explicit MetricBrowser(Model& model) : model_(model) {
    setObjectName("browser");
    search_->setObjectName("metric search");
    search_->setPlaceholderText("Find a metric (Ctrl+F)");
    search_->setClearButtonEnabled(true);
    list_->setItemDelegate(new Painter{*this});
    list_->setMouseTracking(true);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setContextMenuPolicy(Qt::CustomContextMenu);
    definition_->setFixedHeight(58);
    definition_->setAlignment(Qt::AlignTop);
    definition_->setStyleSheet("font-size: 11px");
    auto* add = new QPushButton{"+ New formula"};
    add->setObjectName("new formula");
    add->setProperty("role", "link");
    QBoxLayout* column = column_in(this, 0, 4);
    const auto padded = [column](QWidget* widget, int top) {
      QBoxLayout* row = row_in(column);
      row->setContentsMargins(10, top, 10, 0);
      row->addWidget(widget);
    };
    padded(search_, 8);
    column->addWidget(list_, 1);
    padded(add, 0);
    padded(definition_, 2);

    connect(add, &QPushButton::clicked, this, [this] { edit_formula(this, model_); });
    connect(search_, &QLineEdit::textChanged, this, &MetricBrowser::fill);
    connect(search_, &QLineEdit::returnPressed, this, [this] {
      if (const MetricEntry* entry = entry_of(list_->item(1))) model_.add_track(entry->track);
    });
    connect(list_, &QListWidget::itemEntered, this, &MetricBrowser::define);
    connect(list_, &QListWidget::currentItemChanged, this, &MetricBrowser::define);
    for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated}) {
      connect(list_, signal, this, [this](QListWidgetItem* item) {
        if (const MetricEntry* entry = entry_of(item)) model_.add_track(entry->track);
      });
    }
    connect(list_, &QWidget::customContextMenuRequested, this, &MetricBrowser::offer_forms);
    connect(&model, &Model::tracks_changed, this, [this] { list_->viewport()->update(); });
    connect(&model, &Model::formulas_changed, this, &MetricBrowser::reload);
    spark_timer_.setSingleShot(true);
    connect(&spark_timer_, &QTimer::timeout, this, &MetricBrowser::read_sparks);
    connect(&model.document(), &Document::changed, this, [this] {
      if (!model_.contents().catalog.pipelines.empty() && !std::exchange(has_pipelines_, true)) reload();
      if (!spark_timer_.isActive()) spark_timer_.start(live_spark_ms);
    });
    reload();
  }

 private:
  class Painter : public QStyledItemDelegate {
   public:
    explicit Painter(MetricBrowser& browser) : QStyledItemDelegate(&browser), browser_(browser) {}

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
      return {40, index.data(Qt::UserRole).isValid() ? 23 : 28};
    }
    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
      browser_.paint_item(*painter, option, *browser_.list_->item(index.row()));
    }

   private:
    const MetricBrowser& browser_;
  };

  const MetricEntry* entry_of(const QListWidgetItem* item) const {
    return item != nullptr && item->data(Qt::UserRole).isValid() ? &entries_[item->data(Qt::UserRole).toInt()]
                                                                 : nullptr;
  }

  void paint_item(QPainter& painter, const QStyleOptionViewItem& option, const QListWidgetItem& item) const {
    const Theme& theme = current_theme();
    const MetricEntry* entry = entry_of(&item);
    QRectF area = QRectF{option.rect}.adjusted(12, 0, -6, 0);
    painter.setFont(entry == nullptr ? scaled_font(font(), 0.85, true) : scaled_font(font(), 0.94));
    if (entry == nullptr) return paint_text(painter, area.adjusted(0, 8, 0, 0), item.text().toUpper(), theme.faint);

    if (option.state & (QStyle::State_MouseOver | QStyle::State_HasFocus)) painter.fillRect(option.rect, theme.raised);
    const auto& tracks = model_.tracks();
    const bool shown = std::any_of(tracks.begin(), tracks.end(), [&](const TrackSpec& track) {
      return entry->group == "Program" ? track.shows_same(entry->track)
                                       : track.formula == entry->track.formula && !track.transient;
    });
    if (shown) painter.fillRect(QRectF{4, area.center().y() - 6, 2, 12}, theme.accent);
    if (const auto spark = sparks_.find(entry->track.formula); spark != sparks_.end() && entry->group != "Program") {
      paint_sparkline(painter, {area.right() - spark_width, area.top() + 5, spark_width, area.height() - 10},
                      spark->second, theme.accent);
      area.setRight(area.right() - spark_width - 4);
    }
    paint_text(painter, area, entry->title, theme.text);
  }

  void reload() {
    list_->clear();
    entries_ = list_metrics(model_.contents(), model_.formulas());
    fill();
    read_sparks();
  }

  void read_sparks() {
    std::vector<std::string> formulas;
    for (const MetricEntry& entry : entries_) {
      if (entry.group != "Program") formulas.push_back(entry.track.formula);
    }
    model_.document().ask(
        request_,
        [formulas, edges = model_.viewport().whole_axis().edges(spark_width)](log::Reader& reader) {
          return read_sparklines(reader, formulas, edges);
        },
        [this](Sparklines lines, const QString&) {
          sparks_ = std::move(lines);
          list_->viewport()->update();
        });
  }

  void fill() {
    list_->clear();
    // A word in a title says more than one in a definition, so definitions count only if no title matches.
    const auto named = [this](const MetricEntry& entry) {
      return MetricEntry{.title = entry.title}.matches(search_->text());
    };
    const bool by_name = std::any_of(entries_.begin(), entries_.end(), named);
    QString group;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const MetricEntry& entry = entries_[index];
      if (by_name ? !named(entry) : !entry.matches(search_->text())) continue;
      if (std::exchange(group, entry.group) != entry.group) (new QListWidgetItem{group, list_})->setFlags({});
      auto* item = new QListWidgetItem{entry.title, list_};
      item->setData(Qt::UserRole, int(index));
      item->setToolTip(plain_tip(entry.definition));
    }
    definition_->setText(list_->count() == 0 ? "No metric matches."
                                             : "Point at a metric for its definition. Click to add its track, or "
                                               "right-click for other forms.");
  }

  void define(const QListWidgetItem* item) {
    if (const MetricEntry* entry = entry_of(item)) definition_->setText(entry->definition.section('\n', 0, 1));
  }

  void offer_forms(QPoint point) {
    const MetricEntry* entry = entry_of(list_->itemAt(point));
    if (entry == nullptr || entry->group == "Program") return;
    auto* menu = new QMenu{this};
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const std::string formula = entry->track.formula;
    const auto offer = [&](const QString& text, TrackSpec track) {
      track.title = entry->track.title;
      menu->addAction(text, this, [this, track] { model_.add_track(track); });
    };
    const log::Quantity quantity = quantity_of(model_.contents(), formula).value_or(log::Quantity{});
    offer("Add as a line", track_for(model_.contents(), formula, TrackSpec::Kind::Line));
    offer("Add as a stack", track_for(model_.contents(), formula, TrackSpec::Kind::Stack));
    if (quantity.units > 1) offer("Add as a heatmap", track_for(model_.contents(), formula, TrackSpec::Kind::Heatmap));
    if (quantity.by_instruction) offer("Add by source line", split_track(formula, Rows::Lines));
    if (const std::optional<std::size_t> own = entry->own) {
      menu->addSeparator();
      menu->addAction("Edit…", this, [this, own] { edit_formula(this, model_, own); });
      menu->addAction("Delete", this, [this, own] {
        std::vector<NamedFormula> formulas = model_.formulas();
        formulas.erase(formulas.begin() + std::ptrdiff_t(*own));
        model_.set_formulas(std::move(formulas));
      });
    }
    menu->popup(list_->mapToGlobal(point));
  }

  Model& model_;
  QLineEdit* search_ = new QLineEdit;
  QListWidget* list_ = new QListWidget;
  QLabel* definition_ = plain_label({}, "faint", true);
  std::vector<MetricEntry> entries_;
  Sparklines sparks_;
  Request request_{Worker::Priority::Background};
  QTimer spark_timer_;
  bool has_pipelines_ = !model_.contents().catalog.pipelines.empty();
};

}  // namespace

QWidget* make_metric_browser(Model& model) { return new MetricBrowser{model}; }

}  // namespace warpsight::gui
