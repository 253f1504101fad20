#include "gui/views/timeline/track_menu.h"

#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleValidator>
#include <QFormLayout>
#include <QLineEdit>
#include <QMenu>

#include "gui/model/address_track.h"
#include "gui/model/warp_states.h"
#include "gui/views/style.h"
#include "gui/views/timeline/track_view.h"

namespace warpsight::gui {
namespace {

using Kind = TrackSpec::Kind;

/// Adds menu items that each turn the track into a changed copy of itself.
struct Variants {
  Model& model;
  std::size_t index;
  TrackSpec spec;

  void add(QMenu* menu, const QString& text, bool checked, const TrackSpec& changed) const {
    QAction* action = menu->addAction(text, &model, [*this, changed] { model.replace_track(index, changed); });
    action->setCheckable(true);
    action->setChecked(checked);
  }

  void add_flag(QMenu* menu, const QString& text, bool TrackSpec::*flag) const {
    TrackSpec changed = spec;
    changed.*flag = !(spec.*flag);
    add(menu, text, spec.*flag, changed);
  }

  void add_form(QMenu* menu, const QString& text, Kind kind, Rows rows) const {
    TrackSpec changed = spec;
    changed.kind = kind;
    changed.rows = rows;
    changed.share = spec.share && rows == Rows::Categories;
    changed.low = changed.high = std::nullopt;
    if (kind == Kind::Heatmap) changed.height = std::max(spec.height, 110);
    add(menu, text, spec.kind == kind && spec.rows == rows, changed);
  }
};

void add_forms(QMenu* menu, const Variants& variants, const log::Quantity& quantity) {
  const bool categories = !quantity.categories.empty();
  variants.add_form(menu, "Line", Kind::Line, Rows::Single);
  variants.add_form(menu, "Stack", Kind::Stack, categories ? Rows::Categories : Rows::Single);
  if (categories) variants.add_form(menu, "Lines by category", Kind::Line, Rows::Categories);
  if (categories) variants.add_form(menu, "Heatmap by category", Kind::Heatmap, Rows::Categories);
  const log::Scope::Kind scope = variants.spec.scope.kind;
  const bool warps_of_sm = scope == log::Scope::Kind::Unit && variants.spec.formula == warp_states_metric;
  if (warps_of_sm || (scope == log::Scope::Kind::Chip && quantity.by_instruction)) {
    variants.add_form(menu, "Heatmap by source line", Kind::Heatmap, Rows::Lines);
    variants.add_form(menu, "Heatmap by PTX line", Kind::Heatmap, Rows::PtxLines);
  }
  if (scope != log::Scope::Kind::Chip) return;
  const QString unit = unit_noun(quantity.domain);
  if (quantity.units > 1) variants.add_form(menu, "Heatmap by " + unit, Kind::Heatmap, Rows::Units);
  if (quantity.units > 1 && categories) {
    variants.add_form(menu, "Heatmap by " + unit + " and category", Kind::Heatmap, Rows::UnitCategories);
  }
  if (quantity.by_buffer) variants.add_form(menu, "Stack by buffer", Kind::Stack, Rows::Buffers);
  variants.add_form(menu, "Lines by stream", Kind::Line, Rows::Streams);
  variants.add_form(menu, "Stack by stream", Kind::Stack, Rows::Streams);
}

void add_address_forms(QMenu* menu, const Variants& variants) {
  const log::Catalog& catalog = variants.model.contents().catalog;
  QMenu* instead = menu->addMenu("Show");
  QMenu* beside = menu->addMenu("Add a map of");
  for (const log::AddressPlane& plane : catalog.schema.address_planes) {
    TrackSpec changed = variants.spec;
    changed.formula = plane.name;
    changed.title.clear();
    const QString title = plain_menu_text(text_of(plane.title).left(1).toUpper() + text_of(plane.title).mid(1));
    variants.add(instead, title, plane.name == variants.spec.formula, changed);
    beside->addAction(title, &variants.model, [&model = variants.model, changed] { model.add_track(changed); });
  }
  const log::BufferInfo* buffer = buffer_of(variants.spec, catalog);
  if (buffer == nullptr) return;
  QMenu* offsets = menu->addMenu("Offsets (Ctrl+wheel zooms)");
  TrackSpec changed = variants.spec;
  changed.offsets.reset();
  variants.add(offsets, "Those in use", !variants.spec.offsets, changed);
  changed.offsets = log::Range{0, buffer->bytes};
  variants.add(offsets, "The whole buffer", variants.spec.offsets == changed.offsets, changed);
}

void add_colour_maps(QMenu* menu, const Variants& variants) {
  TrackSpec changed = variants.spec;
  std::uint8_t map = 0;
  for (const char* name : {"Viridis", "Magma", "Cividis", "Greys"}) {
    changed.colours = ColourMap(map++);
    variants.add(menu, name, changed.colours == variants.spec.colours, changed);
  }
}

void add_derivatives(QMenu* menu, const Variants& variants) {
  TrackSpec changed = variants.spec;
  changed.low = changed.high = std::nullopt;
  changed.derivative = 0;
  for (const char* name : std::array<const char*, most_derivatives + 1>{"None", "First", "Second", "Third"}) {
    variants.add(menu, name, changed.derivative == variants.spec.derivative, changed);
    ++changed.derivative;
  }
}

/// Fixes the limits of all tracks that are drawn alike, and in the same unit, at those that `view` has now.
void share_scale(const TrackView& view, Model& model) {
  if (view.shown() == nullptr) return;
  std::vector<TrackSpec> tracks = model.tracks();
  const auto unit_of = [&](const TrackSpec& track) {
    return track.share ? "share" : quantity_of(model.contents(), track.formula).value_or(log::Quantity{}).unit;
  };
  const auto sort_of = [&](const TrackSpec& track) {
    return std::tuple{track.kind, unit_of(track), track.cumulative, track.derivative, track.is_difference()};
  };
  for (TrackSpec& track : tracks) {
    if (sort_of(track) != sort_of(view.spec())) continue;
    track.low = view.shown()->scale.low;
    track.high = view.shown()->scale.high;
    track.log_scale = view.spec().log_scale;
    track.colours = view.spec().colours;
  }
  model.set_tracks(std::move(tracks));
}

void edit_title_and_limits(QWidget* parent, const Variants& variants) {
  auto* dialog = new QDialog{parent};
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Title and limits");
  auto* form = new QFormLayout{dialog};
  const auto field = [form](const QString& label, const QString& text) {
    auto* edit = new QLineEdit{text};
    edit->setPlaceholderText("automatic");
    form->addRow(label, edit);
    return edit;
  };
  const auto limit = [&](const QString& label, std::optional<double> value) {
    QLineEdit* edit = field(label, value ? QString::number(*value) : "");
    auto* validator = new QDoubleValidator{edit};
    validator->setLocale(QLocale::c());
    edit->setValidator(validator);
    return edit;
  };
  QLineEdit* title = field("Title", text_of(variants.spec.title));
  QLineEdit* low = limit("Lowest value", variants.spec.low);
  QLineEdit* high = limit("Highest value", variants.spec.high);
  auto* buttons = new QDialogButtonBox{QDialogButtonBox::Ok | QDialogButtonBox::Cancel};
  form->addRow(buttons);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &variants.model, [=] {
    const auto number = [](const QLineEdit* edit) {
      return edit->hasAcceptableInput() ? std::optional{edit->text().toDouble()} : std::nullopt;
    };
    TrackSpec changed = variants.spec;
    changed.title = title->text().toStdString();
    changed.low = number(low);
    changed.high = number(high);
    variants.model.replace_track(variants.index, changed);
    dialog->accept();
  });
  dialog->open();
}

}  // namespace

QMenu* track_menu(TrackView& view, Model& model, std::size_t index) {
  auto* menu = new QMenu{view.window()};
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const Variants variants{model, index, view.spec()};
  const TrackSpec& spec = variants.spec;
  if (spec.transient) {
    menu->addAction("Keep this track", &model, [&model, spec] { model.add_track(spec); });
  }
  if (const auto quantity = quantity_of(model.contents(), spec.formula)) {
    add_forms(menu->addMenu("Show as"), variants, *quantity);
    if (spec.kind == Kind::Line) variants.add_flag(menu, "As points", &TrackSpec::points);
    variants.add_flag(menu, "Cumulative", &TrackSpec::cumulative);
    add_derivatives(menu->addMenu("Derivative"), variants);
    if (spec.rows != Rows::Single) variants.add_flag(menu, "As shares", &TrackSpec::share);
    variants.add_flag(menu, "Single samples' spikes", &TrackSpec::spikes);
  }
  if (spec.kind == Kind::Addresses) add_address_forms(menu, variants);
  if (!spec.has_lanes() && spec.kind != Kind::Pipeline) {
    variants.add_flag(menu, "Log scale", &TrackSpec::log_scale);
    if (spec.kind == Kind::Addresses) add_colour_maps(menu->addMenu("Colours"), variants);
    if (spec.kind == Kind::Heatmap || spec.kind == Kind::Blocks) {
      variants.add_flag(menu, "Busiest rows first", &TrackSpec::sorted);
      if (model.baseline() != nullptr && spec.kind == Kind::Heatmap)
        variants.add_flag(menu, "Less the baseline's", &TrackSpec::difference);
      add_colour_maps(menu->addMenu("Colours"), variants);
    }
    menu->addAction("Title and limits…", &view, [&view, variants] { edit_title_and_limits(view.window(), variants); });
    menu->addAction("Use this scale for all tracks like it", &view, [&view, &model] { share_scale(view, model); });
    menu->addSeparator();
  }
  menu->addAction("Copy as image", &view, [&view] { QApplication::clipboard()->setPixmap(view.grab()); });
  if (view.shown() != nullptr) {
    menu->addAction("Copy as CSV", &view, [&view] {
      if (view.shown() != nullptr) QApplication::clipboard()->setText(track_csv(*view.shown(), view.accessibleName()));
    });
  }
  menu->addAction("Export as a figure…", &model, [&model, spec] { model.want_figure({spec}); });
  menu->addSeparator();
  menu->addAction("Move up", &model, [&model, index] { model.move_track(index, index - 1); })->setEnabled(index > 0);
  menu->addAction("Move down", &model, [&model, index] { model.move_track(index, index + 1); })
      ->setEnabled(index + 1 < model.tracks().size());
  menu->addAction("Remove", &model, [&model, index] { model.remove_track(index); });
  return menu;
}

}  // namespace warpsight::gui
