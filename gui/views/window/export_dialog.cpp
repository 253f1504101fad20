#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <deque>

#include "gui/figure/figure.h"
#include "gui/model/model.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"

namespace warpsight::gui {
namespace {

class ExportDialog : public QDialog {
 public:
  ExportDialog(QWidget* parent, std::vector<Model*> models, const Recipe& recipe)
      : QDialog(parent),
        models_(std::move(models)),
        base_(recipe),
        previews_(models_.size()),
        exports_(models_.size()) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Export a figure");
    resize(1080, 660);
    QBoxLayout* row = row_in(column_in(this, 14), 16);
    auto* form = new QWidget;
    form->setFixedWidth(320);
    fill_form(*new QFormLayout{form});
    row->addWidget(form);
    auto* scroll = new QScrollArea;
    scroll->setWidget(preview_);
    scroll->setWidgetResizable(true);
    preview_->setObjectName("preview");
    preview_->setAlignment(Qt::AlignCenter);
    preview_->setStyleSheet("background: " + current_theme().raised.name());
    row->addWidget(scroll, 1);
    preview();
  }

 private:
  void fill_form(QFormLayout& form) {
    for (const FigureStyle& style : figure_styles()) style_->addItem(style.description, style.name);
    for (QDoubleSpinBox* box : {width_, height_}) {
      box->setRange(box == width_ ? 1.5 : 0.7, 40);
      box->setSingleStep(0.1);
      box->setSuffix(" in");
      connect(box, &QDoubleSpinBox::valueChanged, this, &ExportDialog::preview_soon);
    }
    width_->setValue(figure_styles()[0].width);
    height_->setSpecialValueText("automatic");
    for (const TrackSpec& spec : base_.arrangement.tracks) {
      auto* item = new QListWidgetItem{track_title(spec, models_[0]->contents()), tracks_};
      item->setFlags(item->flags() | Qt::ItemIsEditable);
      item->setCheckState(Qt::Checked);
    }
    tracks_->setToolTip("Double-click a title to change it. Limits and colours are in each track's own menu.");
    QStringList notes;
    for (const Annotation& note : base_.annotations) notes << QString::number(note.cycle) + ' ' + text_of(note.text);
    notes_->setPlainText(notes.join('\n'));
    notes_->setPlaceholderText("A cycle and its text on each line");
    notes_->setFixedHeight(62);
    legend_->setChecked(true);
    zoom_->addItems({"True size", "Twice the size"});
    path_->setObjectName("figure path");
    path_->setText(QDir::current().absoluteFilePath(QFileInfo{text_of(base_.logs[0])}.completeBaseName() + ".pdf"));
    auto* browse = new QPushButton{"…"};
    browse->setAutoDefault(false);
    auto* path_row = new QHBoxLayout;
    path_row->addWidget(path_);
    path_row->addWidget(browse);
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    buttons->addButton("Export", QDialogButtonBox::AcceptRole)->setDefault(true);

    form.setContentsMargins(0, 0, 0, 0);
    form.addRow("Style", style_);
    form.addRow("Width", width_);
    form.addRow("Height", height_);
    form.addRow("Title", title_);
    form.addRow("", legend_);
    if (!base_.chart) form.addRow("Tracks", tracks_);
    if (!base_.chart) form.addRow("Notes", notes_);
    form.addRow("Preview", zoom_);
    form.addRow("File", path_row);
    form.addRow(
        plain_label("PDF, SVG, PNG or CSV, by the file's ending. A recipe is saved beside it, from which "
                    "“warpsight plot” makes the same figure again.",
                    "faint", true));
    form.addRow(error_);
    form.addRow(buttons);
    for (QWidget* unused : std::initializer_list<QWidget*>{tracks_, notes_}) {
      if (base_.chart) unused->setParent(this);
      if (base_.chart) unused->hide();
    }

    connect(style_, &QComboBox::currentIndexChanged, this, [this](int index) {
      width_->setValue(figure_styles()[index].width);
      preview_soon();
    });
    connect(zoom_, &QComboBox::currentIndexChanged, this, &ExportDialog::preview_soon);
    connect(title_, &QLineEdit::textChanged, this, &ExportDialog::preview_soon);
    connect(legend_, &QCheckBox::toggled, this, &ExportDialog::preview_soon);
    connect(tracks_, &QListWidget::itemChanged, this, &ExportDialog::preview_soon);
    connect(notes_, &QPlainTextEdit::textChanged, this, &ExportDialog::preview_soon);
    connect(browse, &QPushButton::clicked, this, [this] {
      const QString path = QFileDialog::getSaveFileName(this, {}, path_->text(), "Figures (*.pdf *.svg *.png *.csv)",
                                                        nullptr, QFileDialog::DontConfirmOverwrite);
      if (!path.isEmpty()) path_->setText(path);
    });
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::save);
    delay_.setSingleShot(true);
    connect(&delay_, &QTimer::timeout, this, &ExportDialog::preview);
  }

  Recipe recipe() const {
    Recipe result = base_;
    result.style = style_->currentData().toString().toStdString();
    if (width_->value() != figure_style(result.style).width) result.width = width_->value();
    if (height_->value() >= 0.75) result.height = height_->value();
    result.title = title_->text().toStdString();
    result.legend = legend_->isChecked();
    result.arrangement.tracks.clear();
    for (int index = 0; index < tracks_->count(); ++index) {
      TrackSpec spec = base_.arrangement.tracks[index];
      const QListWidgetItem* item = tracks_->item(index);
      if (item->text() != track_title(spec, models_[0]->contents())) spec.title = item->text().toStdString();
      if (item->checkState() == Qt::Checked) result.arrangement.tracks.push_back(spec);
    }
    if (!result.chart && result.arrangement.tracks.empty()) throw InputError("Tick at least one track.");
    result.annotations.clear();
    for (const QString& line : notes_->toPlainText().split('\n', Qt::SkipEmptyParts)) {
      bool valid = false;
      const std::uint64_t cycle = line.section(' ', 0, 0).remove(',').toULongLong(&valid);
      if (!valid) throw InputError("A note starts with its cycle, as in “12000 tail begins”.");
      result.annotations.push_back({cycle, line.section(' ', 1).toStdString()});
    }
    return result;
  }

  /// Any error that `action` throws is shown in the dialog.
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      error_->setText(error.what());
    }
  }

  /// Reads every log on the worker, and then calls `use`.
  void read(std::deque<Request>& requests, FigureFormat format, const std::function<void(const Figure&)>& use) {
    error_->clear();
    std::vector<std::shared_ptr<const Contents>> logs;
    for (Model* model : models_) logs.push_back(model->document().contents());
    const auto figure = std::make_shared<Figure>(plan_figure(recipe(), logs));
    const auto waiting = std::make_shared<std::size_t>(logs.size());
    for (std::size_t index = 0; index < logs.size(); ++index) {
      models_[index]->document().ask(
          requests[index],
          [format, wanted = figure->recipe, planned = figure->sources[index]](log::Reader& reader) {
            FigureSource source = planned;
            read_source(reader, wanted, format, source);
            return source;
          },
          [=, this](FigureSource source, const QString& error) {
            if (!error.isEmpty()) return error_->setText(error);
            figure->sources[index] = std::move(source);
            if (--*waiting == 0) attempt([&] { use(*figure); });
          });
    }
  }

  void preview_soon() { delay_.start(120); }

  void preview() {
    attempt([this] {
      read(previews_, FigureFormat::Png, [this](const Figure& figure) {
        const double dpi = std::clamp(screen()->physicalDotsPerInch(), 72.0, 200.0) * (1 + zoom_->currentIndex());
        // Drawn large and shrunk, as a PDF reader does, so that thin lines keep their weight.
        const QImage large = figure_image(figure, 2 * dpi * devicePixelRatio());
        QPixmap picture = QPixmap::fromImage(large.scaledToWidth(large.width() / 2, Qt::SmoothTransformation));
        picture.setDevicePixelRatio(devicePixelRatio());
        preview_->setPixmap(picture);
        preview_->setMinimumSize(picture.deviceIndependentSize().toSize());
      });
    });
  }

  void save() {
    const QFileInfo file{path_->text()};
    const QString recipe_path = file.dir().filePath(file.completeBaseName() + ".recipe.toml");
    if (file.exists() && !confirm(this, "Replace " + file.fileName() + '?', "Its recipe is replaced too.", "Replace"))
      return;
    attempt([&] {
      const FigureFormat format = figure_format(file.filePath().toStdString());
      read(exports_, format, [=, this](const Figure& figure) {
        save_file(file.filePath().toStdString(), render_figure(figure, format));
        save_recipe(recipe_path.toStdString(), figure.recipe);
        accept();
      });
    });
  }

  std::vector<Model*> models_;
  Recipe base_;
  std::deque<Request> previews_, exports_;
  QTimer delay_;
  QComboBox* style_ = new QComboBox;
  QDoubleSpinBox* width_ = new QDoubleSpinBox;
  QDoubleSpinBox* height_ = new QDoubleSpinBox;
  QLineEdit* title_ = new QLineEdit;
  QCheckBox* legend_ = new QCheckBox{"Legends"};
  QListWidget* tracks_ = new QListWidget;
  QPlainTextEdit* notes_ = new QPlainTextEdit;
  QComboBox* zoom_ = new QComboBox;
  QLineEdit* path_ = new QLineEdit;
  QLabel* error_ = plain_label({}, "error", true);
  QLabel* preview_ = new QLabel;
};

}  // namespace

void open_export_dialog(QWidget* parent, std::vector<Model*> models, const Recipe& recipe) {
  (new ExportDialog{parent, std::move(models), recipe})->open();
}

}  // namespace warpsight::gui
