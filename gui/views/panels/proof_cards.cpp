#include "gui/views/panels/proof_cards.h"

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

QBoxLayout* start_card(QFrame* card, const char* name) {
  card->setProperty("role", "card");
  card->setObjectName(name);
  QBoxLayout* column = column_in(card, 0, 3);
  column->setContentsMargins(12, 7, 6, 8);
  return column;
}

/// A label cannot break a long word, such as a kernel's or a file's name, and would widen its card.
QLabel* wrapping_label(QString text, const char* role, const QString& style) {
  QLabel* label = plain_label(text.replace('_', "_\u200b"), role, true);
  label->setStyleSheet(style);
  label->setMinimumWidth(1);
  return label;
}

}  // namespace

QWidget* make_proof_progress(Proofs& proofs) {
  constexpr int steps = 1000;
  auto* card = new QFrame;
  QBoxLayout* column = start_card(card, "measuring");
  QBoxLayout* top = row_in(column, 2);
  top->addWidget(plain_label("Measuring…", "title"), 1);
  auto* cancel = new QPushButton{"Cancel"};
  cancel->setObjectName("cancel measuring");
  cancel->setProperty("role", "link");
  top->addWidget(cancel);
  auto* bar = new QProgressBar;
  bar->setTextVisible(false);
  bar->setFixedHeight(6);
  column->addWidget(bar);
  QLabel* doing = wrapping_label({}, "faint", "font-size: 12px");
  column->addWidget(doing);

  const auto update = [=, &proofs] {
    card->setVisible(proofs.running().has_value());
    // Nothing tells how long the program takes to reach its launches, and a bar with no range moves to and fro.
    bar->setRange(0, proofs.done() > 0 ? steps : 0);
    bar->setValue(int(proofs.done() * steps));
    doing->setText(proofs.doing());
  };
  QObject::connect(cancel, &QPushButton::clicked, &proofs, &Proofs::cancel);
  QObject::connect(&proofs, &Proofs::changed, card, update);
  QObject::connect(&proofs, &Proofs::progressed, card, update);
  card->hide();
  return card;
}

void add_proof(QBoxLayout* column, const Proof& proof, Proofs* proofs) {
  const bool measured = proof.problem.isEmpty();
  const QColor colour = measured && proof.share > 0 ? current_theme().good : current_theme().warning;
  QLabel* verdict = wrapping_label(measured ? "Measured: " + proof.verdict() : "Not measured: " + proof.problem, "",
                                   "font-size: 12px; font-weight: 600; color: " + colour.name());
  verdict->setObjectName("verdict");
  column->addWidget(verdict);
  if (!measured) return;
  column->addWidget(wrapping_label(proof.summary, "faint", "font-size: 12px"));
  if (proofs == nullptr) return;
  auto* both = new QPushButton{"Show both timelines"};
  both->setObjectName("both timelines");
  both->setProperty("role", "link");
  both->setStyleSheet("font-size: 12px; padding-left: 0");
  QObject::connect(both, &QPushButton::clicked, proofs, [proofs, proof] { Q_EMIT proofs->timelines_wanted(proof); });
  column->addWidget(both, 0, Qt::AlignLeft);
}

QWidget* make_proof_card(const Proof& proof, Proofs* proofs) {
  auto* card = new QFrame;
  QBoxLayout* column = start_card(card, "proof");
  column->addWidget(wrapping_label(QString{proof.inquiry.title}.replace(':', ":\u2060"), "title", {}));
  add_proof(column, proof, proofs);
  return card;
}

}  // namespace warpsight::gui
