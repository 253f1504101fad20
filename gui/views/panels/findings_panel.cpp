#include <QBoxLayout>
#include <QLabel>
#include <QMouseEvent>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>

#include "gui/model/reports.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/panels/proof_cards.h"
#include "gui/views/style.h"
#include "logformat/analysis/findings.h"
#include "logformat/analysis/stretches.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t most_cards = 30;

class FindingCard : public QFrame {
 public:
  /// `inquiry` is what measures it.
  FindingCard(const log::Finding& finding, bool expanded, std::function<void()> show, Proofs& proofs,
              const Inquiry& inquiry)
      : show_(std::move(show)) {
    setProperty("role", "card");
    setObjectName("finding");
    setAccessibleName(text_of(finding.title));
    setCursor(Qt::PointingHandCursor);
    stripe_ = finding.share >= 0.1 ? 0xd55e00 : 0xe69f00;
    QBoxLayout* column = column_in(this, 0, 3);
    column->setContentsMargins(12, 7, 6, 8);
    QBoxLayout* top = row_in(column, 2);
    // A word joiner keeps a line's number with its file, and a long name may break.
    top->addWidget(plain_label(text_of(finding.title).replace(':', ":\u2060").replace('_', "_\u200b"), "title", true),
                   1);
    auto* button = new QPushButton{"Show"};
    button->setProperty("role", "link");
    top->addWidget(button, 0, Qt::AlignTop);
    connect(button, &QPushButton::clicked, this, show_);
    // Some fonts would take the x of an address for a multiplication sign.
    QLabel* text = plain_label(text_of(finding.text).replace("0x", "0\u200cx\u200c"), "faint", true);
    text->setStyleSheet("font-size: 12px");
    column->addWidget(text);
    if (finding.advice.empty()) return;
    QLabel* cost = plain_label("About " + format_share(finding.share) + " of the kernels' time");
    cost->setStyleSheet("font-size: 11px; color: " + current_theme().warning.name());
    auto* measure = new QPushButton{"Measure"};
    measure->setObjectName("measure finding");
    measure->setProperty("role", "link");
    measure->setToolTip(plain_tip("Simulate again with " + text_of(finding.cure.description())));
    // Not at once, as the answer to the window's question may come after this card has gone.
    connect(
        measure, &QPushButton::clicked, &proofs, [&proofs, inquiry] { Q_EMIT proofs.wanted(inquiry); },
        Qt::QueuedConnection);
    auto* estimate = new QHBoxLayout;
    estimate->addWidget(cost, 1);
    estimate->addWidget(measure);
    column->insertLayout(1, estimate);
    if (const Proof* proof = proofs.answer_to(inquiry)) {
      auto* measured = new QVBoxLayout;
      add_proof(measured, *proof, &proofs);
      column->insertLayout(2, measured);
    }
    if (!expanded) {
      setToolTip(plain_tip(text_of(finding.advice)));
      return;
    }
    QLabel* advice = plain_label(text_of(finding.advice), "", true);
    advice->setStyleSheet("font-size: 12px");
    column->addWidget(advice);
  }

 private:
  void paintEvent(QPaintEvent* event) override {
    QFrame::paintEvent(event);
    QPainter{this}.fillRect(0, 5, 3, height() - 10, stripe_);
  }

  void mousePressEvent(QMouseEvent*) override { show_(); }

  std::function<void()> show_;
  QColor stripe_;
};

/// Faults, the checks' reports and then other warnings from the run itself, in the shape of findings.
std::vector<log::Finding> run_messages(const log::Catalog& catalog) {
  std::vector<log::Finding> cards;
  for (const log::Message& message : catalog.messages) {
    if (message.is_report()) {
      cards.push_back(report_as_finding(catalog, message));
      continue;
    }
    const bool fault = message.kind == log::Message::Kind::Fault;
    if (!fault && message.kind != log::Message::Kind::Warning) continue;
    log::Finding card{.title = fault                                         ? "Fault"
                               : message.text.starts_with(log::ideal_notice) ? "A what-if"
                                                                             : "Warning",
                      .text = message.text,
                      .file = message.file};
    if (!message.file.empty()) card.title += " at " + log::line_label(message.file, message.line);
    const std::string place = message.file + ':' + std::to_string(message.line) + ": ";
    if (card.text.starts_with(place)) card.text.erase(0, place.size());
    card.line = message.line;
    card.share = fault ? 1 : 0;
    const log::LaunchRecord* kernel = catalog.kernel(message.kernel);
    card.range = {kernel != nullptr ? kernel->start_cycle : 0, message.cycle + 1};
    cards.push_back(card);
  }
  std::ranges::stable_sort(cards, std::greater{}, &log::Finding::share);
  cards.resize(std::min(cards.size(), most_cards / 3));
  return cards;
}

class FindingsPanel : public Panel {
 public:
  explicit FindingsPanel(Model& model) : Panel(model, "findings") {
    QBoxLayout* column = column_in(this, 0, 6);
    column->setContentsMargins(12, 9, 3, 0);
    column->addWidget(heading_);
    column->addWidget(make_proof_progress(model.proofs()));
    column->addWidget(scroll_);
    connect(&model.proofs(), &Proofs::changed, this, [this] {
      signature_.clear();
      rebuild({});
    });
    scroll_->setWidgetResizable(true);
    scroll_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroll_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  }

 private:
  void refresh() override {
    // "Show" selects its evidence, and the list should not change under the pointer because of that.
    if (model_.viewport().range() != evidence_) range_ = model_.viewport().range();
    model_.document().ask(
        request_,
        [range = range_](log::Reader& reader) {
          std::vector<log::Finding> all = run_messages(reader.catalog());
          for (log::Finding& finding : log::find_findings(reader, range)) all.push_back(std::move(finding));
          all.resize(std::min(all.size(), most_cards));
          return all;
        },
        [this](std::vector<log::Finding> findings, const QString& error) {
          findings_ = std::move(findings);
          rebuild(error);
        });
  }

  void rebuild(const QString& error) {
    const bool whole = range_ == log::Range{};
    heading_->setText(whole ? "FINDINGS" : "FINDINGS IN THE SELECTION");
    std::string signature = error.toStdString() + chosen_ + (current_theme().dark ? "\n" : "\t");
    if (findings_.empty()) signature += std::to_string(range_.from) + ':' + std::to_string(range_.to);
    for (const log::Finding& finding : findings_)
      signature += finding.title + finding.text + format_share(finding.share).toStdString();
    if (std::exchange(signature_, signature) == signature) return;

    auto* list = new QWidget;
    QBoxLayout* column = column_in(list, 0, 6);
    Proofs& proofs = model_.proofs();
    if (proofs.origin()) column->addWidget(make_proof_card(*proofs.origin(), nullptr));
    for (const Proof& proof : proofs.answers()) {
      const auto is_of = [&](const log::Finding& finding) { return inquiry_about(finding, range_) == proof.inquiry; };
      if (std::ranges::none_of(findings_, is_of)) column->addWidget(make_proof_card(proof, &proofs));
    }
    for (std::size_t index = 0; index < findings_.size(); ++index) {
      if (proofs.origin() && findings_[index].text.starts_with(log::ideal_notice)) continue;
      const bool is_first = !findings_[index].advice.empty() && (index == 0 || findings_[index - 1].advice.empty());
      const bool expanded = chosen_.empty() ? is_first : findings_[index].title == chosen_;
      column->addWidget(new FindingCard{findings_[index], expanded, [this, index] { show_evidence(index); }, proofs,
                                        inquiry_about(findings_[index], range_)});
    }
    if (findings_.empty()) {
      const log::Catalog& catalog = model_.contents().catalog;
      const bool untimed = log::Stretches{catalog, log::Timing::Timed}.cycles_in(range_) == 0 &&
                           log::Stretches{catalog, log::Timing::Untimed}.cycles_in(range_) +
                                   log::Stretches{catalog, log::Timing::Estimated}.cycles_in(range_) >
                               0;
      const char* nothing = !model_.contents().has("sm.warp_states")
                                ? "Findings need warp states, which this log does not have."
                            : untimed ? "No launch here was timed."
                                      : "Nothing stands out here.";
      column->addWidget(plain_label(error.isEmpty() ? nothing : error, "faint", true));
    }
    column->addStretch();
    const int scrolled = scroll_->verticalScrollBar()->value();
    if (QWidget* old = scroll_->takeWidget()) old->deleteLater();
    scroll_->setWidget(list);
    scroll_->verticalScrollBar()->setValue(scrolled);
  }

  void show_evidence(std::size_t index) {
    const log::Finding& finding = findings_[index];
    evidence_ = {finding.range.from, std::min(finding.range.to, model_.contents().catalog.cycles)};
    chosen_ = finding.title;
    model_.show_finding(finding);
    invalidate();
  }

  QLabel* heading_ = plain_label("FINDINGS", "heading");
  QScrollArea* scroll_ = new QScrollArea;
  std::vector<log::Finding> findings_;
  log::Range range_, evidence_{0, 0};
  std::string chosen_, signature_;
};

}  // namespace

QWidget* make_findings_panel(Model& model) { return new FindingsPanel{model}; }

}  // namespace warpsight::gui
