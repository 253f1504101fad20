#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScreen>
#include <QScrollArea>

#include "gui/figure/figure_reader.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/figure_form.h"

namespace warpsight::gui {
namespace {

QScrollArea* scrolled(QWidget* content) {
  auto* scroll = new QScrollArea;
  scroll->setWidget(content);
  scroll->setWidgetResizable(true);
  return scroll;
}

class ExportDialog : public QDialog {
 public:
  ExportDialog(QWidget* parent, const std::vector<Document*>& logs, const Recipe& recipe)
      : QDialog(parent),
        previews_(logs, [this](const QString& error) { error_->setText(error); }),
        exports_(logs, [this](const QString& error) { error_->setText(error); }),
        form_(new FigureForm{recipe, logs[0]->contents(), [this] { delay_.start(120); }}) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Export a figure");
    resize(1160, 680);
    QBoxLayout* column = column_in(this, 14, 8);
    QBoxLayout* top = row_in(column, 8);
    form_->setContentsMargins(0, 0, 8, 0);
    QScrollArea* fields = scrolled(form_);
    fields->setFixedWidth(380);
    top->addWidget(fields);
    top->addWidget(scrolled(preview_), 1);
    preview_->setObjectName("preview");
    preview_->setAlignment(Qt::AlignCenter);
    preview_->setStyleSheet("background: " + current_theme().raised.name());
    error_->setObjectName("figure error");
    column->addWidget(error_);
    add_file_row(*row_in(column), QFileInfo{text_of(recipe.logs.back())}.completeBaseName());
    column->addWidget(
        plain_label("A figure (.pdf, .svg, .png) or a table (.tex, .md, .csv), by the file's ending. A recipe is saved "
                    "beside it, from which "
                    "“warpsight plot” and “warpsight build” make it again.",
                    "faint", true));
    delay_.setSingleShot(true);
    connect(&delay_, &QTimer::timeout, this, &ExportDialog::preview);
    preview();
  }

 private:
  void add_file_row(QBoxLayout& row, const QString& stem) {
    path_->setObjectName("figure path");
    path_->setText(QDir::current().absoluteFilePath(stem + ".pdf"));
    auto* browse = new QPushButton{"Choose…"};
    browse->setAutoDefault(false);
    zoom_->addItems({"Preview at true size", "Preview at twice the size"});
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    buttons->addButton("Export", QDialogButtonBox::AcceptRole)->setDefault(true);
    row.addWidget(plain_label("File"));
    row.addWidget(path_, 1);
    row.addWidget(browse);
    row.addSpacing(24);
    row.addWidget(zoom_);
    row.addWidget(buttons);
    connect(path_, &QLineEdit::textEdited, this, [this] {
      if (wants_table() != shows_table_) preview();
    });
    connect(zoom_, &QComboBox::currentIndexChanged, this, &ExportDialog::preview);
    connect(browse, &QPushButton::clicked, this, [this] {
      const QString path = QFileDialog::getSaveFileName(this, {}, path_->text(),
                                                        "Figures and tables (*.pdf *.svg *.png *.tex *.md *.csv)",
                                                        nullptr, QFileDialog::DontConfirmOverwrite);
      if (!path.isEmpty()) path_->setText(path);
      preview();
    });
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::save);
  }

  bool wants_table() const { return path_->text().endsWith(".tex") || path_->text().endsWith(".md"); }

  void preview() try {
    delay_.stop();
    error_->clear();
    shows_table_ = wants_table();
    previews_.read(form_->recipe(), FigureFormat::Png, [this](const Figure& figure) {
      if (shows_table_) {
        preview_->setTextFormat(Qt::MarkdownText);
        // Qt would merge an empty cell with the one before it, and hide that one's text.
        static const QRegularExpression empty_cell{R"(\|  (?=\|))"};
        preview_->setText(
            QString{render_figure(figure, FigureFormat::Markdown)}.section("-->", 1).replace(empty_cell, "| &nbsp; "));
        return preview_->setMinimumSize(preview_->sizeHint());
      }
      const double dpi = std::clamp(screen()->physicalDotsPerInch(), 72.0, 200.0) * (1 + zoom_->currentIndex());
      // Drawn large and shrunk, as a PDF reader does, so that thin lines keep their weight.
      const QImage large = figure_image(figure, 2 * dpi * devicePixelRatio());
      QPixmap picture = QPixmap::fromImage(large.scaledToWidth(large.width() / 2, Qt::SmoothTransformation));
      picture.setDevicePixelRatio(devicePixelRatio());
      preview_->setPixmap(picture);
      preview_->setMinimumSize(picture.deviceIndependentSize().toSize());
    });
  } catch (const InputError& error) {
    error_->setText(error.what());
  }

  void save() try {
    const QFileInfo file{path_->text()};
    const QString recipe_path = file.dir().filePath(file.completeBaseName() + ".recipe.toml");
    const FigureFormat format = figure_format(file.filePath().toStdString());
    check_recipe_output(recipe_path.toStdString());
    QStringList old;
    for (const QFileInfo& output : {file, QFileInfo{recipe_path}}) {
      if (output.exists()) old << output.fileName();
    }
    const char* why = "An export writes the figure and its recipe.";
    if (!old.isEmpty() && !confirm(this, "Replace " + old.join(" and ") + '?', why, "Replace")) return;
    Recipe recipe = form_->recipe();
    set_output(recipe_path.toStdString(), file.filePath().toStdString(), recipe);
    exports_.read(recipe, format, [=, this](const Figure& figure) {
      save_figure(file.filePath().toStdString(), format, render_figure(figure, format));
      save_recipe(recipe_path.toStdString(), recipe);
      accept();
    });
  } catch (const InputError& error) {
    error_->setText(error.what());
  }

  QTimer delay_;
  bool shows_table_ = false;
  FigureReader previews_, exports_;
  FigureForm* form_;
  QComboBox* zoom_ = new QComboBox;
  QLineEdit* path_ = new QLineEdit;
  QLabel* error_ = plain_label({}, "error", true);
  QLabel* preview_ = new QLabel;
};

}  // namespace

void open_export_dialog(QWidget* parent, const std::vector<Document*>& logs, const Recipe& recipe) {
  (new ExportDialog{parent, logs, recipe})->open();
}

}  // namespace warpsight::gui
