#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QTableView>

#include "gui/model/proofs.h"
#include "gui/model/warp_states.h"
#include "gui/views/panels/listing.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "logformat/schema/program_counters.h"

namespace warpsight::gui {
namespace {

constexpr int source_percent = 68;

class SourcePanel : public Panel {
 public:
  explicit SourcePanel(Model& model) : Panel(model, "source") {
    QBoxLayout* column = column_in(this);
    QBoxLayout* bar = row_in(column);
    bar->setContentsMargins(10, 3, 10, 1);
    bar->addWidget(files_);
    bar->addWidget(measures_);
    bar->addWidget(aggregates_);
    bar->addWidget(note_, 1);
    bar->addWidget(ptx_button_);
    ptx_button_->setObjectName("show ptx");
    ptx_button_->setCheckable(true);
    ptx_button_->setFocusPolicy(Qt::NoFocus);
    ptx_button_->setToolTip("Show the PTX beside the source. It is shown by itself where both fit");
    note_->setObjectName("source note");
    files_->setObjectName("file");
    measures_->setObjectName("measure");
    aggregates_->setObjectName("aggregate");
    aggregates_->addItems({"Sum of its PTX", "Max of its PTX"});
    aggregates_->setToolTip("Whether a source line counts all its lines of PTX, or only the highest");
    files_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    files_->setMaximumWidth(260);
    measures_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    measures_->setMaximumWidth(260);
    note_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->addWidget(source_);
    splitter->addWidget(ptx_);
    splitter->setSizes({100 * source_percent, 100 * (100 - source_percent)});
    column->addWidget(splitter, 1);

    source_->on_chosen = [this](std::uint32_t line) { model_.go_to_line(source_->content().file, line); };
    ptx_->on_chosen = [this](std::uint32_t line) { choose_ptx(line); };
    auto* what_if = new QAction{"What if this line…", this};
    connect(what_if, &QAction::triggered, &model.proofs(), &Proofs::what_if_wanted);
    source_->findChild<QTableView*>()->addAction(what_if);
    connect(&model, &Model::line_wanted, this, &SourcePanel::choose);
    connect(&model.viewport(), &Viewport::selection_changed, this, [this] { choose({}, 0); });
    connect(files_, &QComboBox::activated, this, [this] { choose(files_->currentData().toString().toStdString(), 0); });
    connect(measures_, &QComboBox::activated, this, [this] { choose({}, 0); });
    connect(aggregates_, &QComboBox::activated, this, [this] { choose({}, 0); });
    connect(&model, &Model::formulas_changed, this, &SourcePanel::list_measures);
    connect(ptx_button_, &QPushButton::clicked, this, [this](bool shown) {
      wants_ptx_ = shown;
      show_ptx();
    });
    list_measures();
  }

 private:
  void resizeEvent(QResizeEvent*) override { show_ptx(); }

  void show_ptx() {
    const bool shown = paired_ && wants_ptx_.value_or(source_->wanted_width() <= width() * source_percent / 100);
    ptx_button_->setVisible(paired_);
    ptx_button_->setChecked(shown);
    const bool appears = shown && ptx_->isHidden();
    ptx_->setVisible(shown);
    if (appears) ptx_->reveal(shown_ptx_line_);
  }

  void list_measures() {
    const Contents& contents = model_.contents();
    const QVariant chosen = measures_->currentData();
    measures_->clear();
    for (const log::MetricInfo& metric : contents.layout.schema().metrics) {
      if (!metric.by_instruction) continue;
      const bool states = metric.name == warp_states_metric;
      measures_->insertItem(states ? 0 : measures_->count(),
                            states ? "Warp time, by state" : marked(metric_title(metric.name), text_of(metric.mark)),
                            text_of(metric.name));
    }
    for (const NamedFormula& own : model_.formulas()) {
      if (!quantity_of(contents, own.formula).value_or(log::Quantity{}).by_instruction) continue;
      measures_->addItem(text_of(own.name), text_of(own.formula));
    }
    measures_->setCurrentIndex(std::max(measures_->findData(chosen), 0));
    if (measures_->currentData() != chosen) choose({}, 0);
  }

  /// If `line` is 0, the line that ranks highest is shown.
  void choose(const std::string& file, std::uint32_t line) {
    file_ = file;
    line_ = line;
    model_.proofs().marked = {file, line};
    ptx_line_ = 0;
    ++choice_;
    invalidate();
  }

  void choose_ptx(std::uint32_t line) {
    const ListingModel::Content& content = ptx_->content();
    const auto found = content.lines.find(line);
    if (found == content.lines.end()) return;
    model_.show_transient({activity_track(model_.contents(), {log::Scope::Kind::Line, line, content.file})});
    choose(found->second.other_file, found->second.other_line);
    ptx_line_ = line;
    wants_ptx_ = true;
  }

  void refresh() override {
    if (measures_->count() == 0) {
      return present({}, "This log counts nothing by instruction, so its time cannot be traced to lines.", false);
    }
    model_.document().ask(
        request_,
        [range = model_.viewport().range(), measure = measures_->currentData().toString().toStdString(),
         wanted =
             SourceProfile{
                 .file = file_, .line = line_, .texts = texts_, .by_highest = aggregates_->currentIndex() == 1}](
            log::Reader& reader) { return read_source_profile(reader, range, measure, wanted); },
        [this, choice = choice_](const SourceProfile& profile, const QString& error) {
          present(profile, error.isEmpty() ? "No timed instruction ran in this range." : error,
                  choice != shown_choice_);
          if (!profile.file.empty()) shown_choice_ = choice;
        });
  }

  void present(const SourceProfile& profile, const QString& notice, bool reveal) {
    texts_.insert(profile.texts.begin(), profile.texts.end());
    const bool traced = profile.file.ends_with(log::program_counter_suffix) && texts_.contains(profile.ptx_file);
    const auto content_of = [&](const std::string& file, const std::vector<RankedLine>& lines) {
      ListingModel::Content content{model_.document().contents(), file, texts_.contains(file) ? texts_[file] : nullptr};
      for (const RankedLine& line : lines) {
        if (line.file == file) content.lines.emplace(line.line, line);
      }
      if (traced) content.machine_code = texts_[profile.ptx_file];
      content.total = profile.total;
      content.by_state = measures_->currentData() == text_of(warp_states_metric);
      content.measure = content.by_state ? "warp time, by state" : measures_->currentText();
      return content;
    };
    const bool paired = !traced && !profile.ptx_file.empty() && profile.ptx_file != profile.file;
    paired_ = paired;
    aggregates_->setVisible(paired && profile.ptx_is_of_source);
    ListingModel::Content source = content_of(profile.file, profile.source);
    if (profile.by_highest && paired) {
      // Counts by state cover all of a line's PTX, so they cannot divide the bar of only its highest line.
      source.measure = "max " + (source.by_state ? "warp time" : source.measure);
      source.by_state = false;
    }
    source_->set_content(std::move(source), notice);
    ptx_->set_content(paired ? content_of(profile.ptx_file, profile.ptx) : ListingModel::Content{}, {});
    if (reveal) shown_ptx_line_ = ptx_line_ != 0 ? ptx_line_ : profile.ptx_line;
    show_ptx();
    if (reveal) {
      source_->reveal(profile.line);
      model_.proofs().marked = {profile.file, profile.line};
      ptx_->mark_origin(profile.file, profile.line);
      ptx_->reveal(shown_ptx_line_);
    }
    const bool only_ptx = !paired && source_->content().text && !profile.ptx_file.empty();
    note_->setText(traced ? "A trace holds machine code, and no source."
                   : only_ptx
                       ? "This is PTX: the program has no line information. Compile it with -lineinfo to see CUDA."
                       : profile.kernel);

    files_->clear();
    for (const RankedLine& line : profile.source) {
      if (files_->findData(text_of(line.file)) >= 0) continue;
      const QString name = text_of(line.file).section('/', -1);
      files_->addItem(traced ? name.section('.', 0, -2) : name, text_of(line.file));
    }
    files_->setCurrentIndex(files_->findData(text_of(profile.file)));
    files_->setVisible(files_->count() > 1);
    measures_->setVisible(measures_->count() > 0);
  }

  QComboBox* files_ = new QComboBox;
  QComboBox* measures_ = new QComboBox;
  QComboBox* aggregates_ = new QComboBox;
  QLabel* note_ = plain_label({}, "faint");
  QPushButton* ptx_button_ = new QPushButton{"PTX"};
  std::optional<bool> wants_ptx_;  ///< Until the user says, it is shown if there is room.
  bool paired_ = false;
  Listing* source_ = new Listing{"cuda lines", true};
  Listing* ptx_ = new Listing{"ptx lines", false};
  SourceTexts texts_;
  std::string file_;
  std::uint32_t line_ = 0, ptx_line_ = 0, shown_ptx_line_ = 0;
  int choice_ = 0, shown_choice_ = -1;  ///< Only a new choice scrolls the text; a live log's new figures do not.
};

}  // namespace

QWidget* make_source_panel(Model& model) { return new SourcePanel{model}; }

}  // namespace warpsight::gui
