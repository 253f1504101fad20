#include "gui/views/panels/formula_dialog.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QBoxLayout>
#include <QCompleter>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QInputMethodEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QTextCharFormat>

#include "gui/model/metric_list.h"
#include "gui/model/model.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

class FormulaDialog : public QDialog {
 public:
  FormulaDialog(QWidget* parent, Model& model, std::optional<std::size_t> index)
      : QDialog(parent), model_(model), index_(index) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Formula");
    setMinimumWidth(620);
    resize(620, 190);
    text_->setObjectName("formula");
    text_->setFont(code_font());
    text_->setPlaceholderText("1000 * l2.read_sectors / sm.warp_instructions");
    name_->setObjectName("formula name");
    name_->setPlaceholderText("optional");
    verdict_->setObjectName("formula error");
    QBoxLayout* column = column_in(this, 14, 8);
    column->addWidget(plain_label(
        "Arithmetic over metrics, cycles, kernel_cycles, seconds and sms. Counts are summed before they are "
        "divided. A category is written sm.warp_states.barrier.",
        "faint", true));
    auto* form = new QFormLayout;
    form->addRow("Formula", text_);
    form->addRow("", verdict_);
    form->addRow("Name", name_);
    column->addLayout(form);
    column->addStretch();
    column->addWidget(buttons_);
    if (index) {
      const NamedFormula& old = model.formulas()[*index];
      text_->setText(text_of(old.formula));
      if (old.name != old.formula) name_->setText(text_of(old.name));
    }
    offer_names();
    connect(text_, &QLineEdit::textEdited, this, &FormulaDialog::check);
    connect(buttons_, &QDialogButtonBox::accepted, this, &FormulaDialog::apply);
    connect(buttons_, &QDialogButtonBox::rejected, this, &QDialog::reject);
    check();
  }

 private:
  QString word_at_cursor() const {
    static const QRegularExpression last_word{R"([A-Za-z][\w.]*$)"};
    return last_word.match(text_->text().left(text_->cursorPosition())).captured();
  }

  void offer_names() {
    const QStringList names = metric_names(model_.contents());
    auto* completer = new QCompleter{names, this};
    completer->setWidget(text_);
    completer->setFilterMode(Qt::MatchContains);
    completer->popup()->setFont(code_font());
    connect(text_, &QLineEdit::textEdited, this, [this, completer, names] {
      const QString word = word_at_cursor();
      completer->setCompletionPrefix(word);
      word.size() < 2 || names.contains(word) ? completer->popup()->hide() : completer->complete();
    });
    connect(completer, qOverload<const QString&>(&QCompleter::activated), this, [this](const QString& name) {
      text_->cursorBackward(true, int(word_at_cursor().size()));
      text_->insert(name);
      check();
    });
  }

  void check() {
    const QByteArray bytes = text_->text().toUtf8();
    QList<QInputMethodEvent::Attribute> marks;
    verdict_->clear();
    try {
      const Contents& contents = model_.contents();
      if (!bytes.isEmpty())
        log::Formula(bytes.toStdString(), contents.layout, contents.catalog.run.chip.core_hz).terms();
    } catch (const log::FormulaError& error) {
      verdict_->setText(error.what());
      const auto letters = [&](std::size_t end) { return int(QString::fromUtf8(bytes.left(qsizetype(end))).size()); };
      const int first = std::min(letters(error.position), int(text_->text().size()) - 1);
      QTextCharFormat format;
      format.setForeground(current_theme().warning);
      format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
      marks.append({QInputMethodEvent::TextFormat, first - text_->cursorPosition(),
                    std::max(letters(error.position + error.length) - first, 1), format});
    }
    // A line edit takes formats only from an input method.
    QInputMethodEvent event{{}, marks};
    QApplication::sendEvent(text_, &event);
    buttons_->button(QDialogButtonBox::Ok)->setEnabled(!bytes.isEmpty() && marks.isEmpty());
  }

  void apply() {
    const std::string formula = text_->text().trimmed().toStdString();
    const NamedFormula entry{name_->text().isEmpty() ? formula : name_->text().toStdString(), formula};
    std::vector<NamedFormula> formulas = model_.formulas();
    TrackSpec track = track_for(model_.contents(), formula);
    track.title = entry.name;
    if (!index_ || !update_tracks(formulas[*index_], track)) model_.add_track(track);
    (index_ ? formulas[*index_] : formulas.emplace_back()) = entry;
    model_.set_formulas(std::move(formulas));
    accept();
  }

  /// Returns whether `old` had any. They keep their places, and their forms unless those split it by category.
  bool update_tracks(const NamedFormula& old, const TrackSpec& fresh) {
    std::vector<TrackSpec> tracks = model_.tracks();
    bool found = false;
    for (TrackSpec& track : tracks) {
      if (track.formula != old.formula || track.title.empty()) continue;  // One with no title is the metric's own.
      found = true;
      if (track.title == old.name) track.title = fresh.title;
      if (std::exchange(track.formula, fresh.formula) == fresh.formula) continue;
      track.low = track.high = std::nullopt;
      if (track.rows == Rows::Categories || track.rows == Rows::UnitCategories) track = fresh;
    }
    model_.set_tracks(std::move(tracks));
    return found;
  }

  Model& model_;
  std::optional<std::size_t> index_;
  QLineEdit* text_ = new QLineEdit;
  QLineEdit* name_ = new QLineEdit;
  QLabel* verdict_ = plain_label({}, "error", true);
  QDialogButtonBox* buttons_ = new QDialogButtonBox{QDialogButtonBox::Ok | QDialogButtonBox::Cancel};
};

}  // namespace

void edit_formula(QWidget* parent, Model& model, std::optional<std::size_t> index) {
  (new FormulaDialog{parent, model, index})->open();
}

}  // namespace warpsight::gui
