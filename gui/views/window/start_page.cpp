#include "gui/views/window/start_page.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDir>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

#include "gui/views/build_info.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

/// The comment that a launch file starts with.
QString sample_description(const QString& path) {
  QFile file{path};
  QStringList lines;
  for (bool open = file.open(QIODevice::ReadOnly); open && file.peek(1) == "#" && lines.size() < 2;) {
    lines << QString::fromUtf8(file.readLine(400)).mid(1).trimmed();
    open = !lines.back().endsWith('.');
  }
  return lines.join(' ');
}

QPushButton* add_button(QBoxLayout* layout, const QString& text, const char* role, const std::function<void()>& act) {
  auto* button = new QPushButton{plain_menu_text(text)};
  button->setProperty("role", role);
  QObject::connect(button, &QPushButton::clicked, button, act);
  layout->addWidget(button);
  return button;
}

QWidget* sample_card(const QString& name, const QStringList& files, const StartActions& actions) {
  auto* card = new QFrame;
  card->setProperty("role", "card");
  QBoxLayout* column = column_in(card, 10, 3);
  QBoxLayout* top = row_in(column, 4);
  const bool pair = files.size() == 2;
  // Descriptions read "Topic: what this file does".
  const QString first = sample_description(files[0]);
  const int topics = first.contains(": ") ? 1 : 0;
  top->addWidget(plain_label(topics > 0 ? first.section(": ", 0, 0) : name, "title"), 1);
  for (const QString& file : files) {
    const QString stage = file == files[0] ? "Before" : "After";
    add_button(top, pair ? stage : "Run", "link", [=] {
      actions.run_sample({file});
    })->setObjectName(pair ? name + ' ' + stage : name);
    column->addWidget(
        plain_label((pair ? stage + ": " : "") + sample_description(file).section(": ", topics), "faint", true));
  }
  if (pair) add_button(top, "Compare", "link", [=] { actions.run_sample(files); })->setObjectName(name);
  return card;
}

void add_samples(QBoxLayout* column, const StartActions& actions) {
  const QDir installed{QApplication::applicationDirPath() + "/../share/warpsight/samples"};
  const QDir samples = installed.exists() ? installed : QDir{WARPSIGHT_SAMPLES};
  const int before = column->count();
  for (const QFileInfo& entry : samples.entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
    const QDir folder{entry.filePath()};
    if (folder.exists("before.toml") && folder.exists("after.toml")) {
      const QStringList files{folder.filePath("before.toml"), folder.filePath("after.toml")};
      column->addWidget(sample_card(entry.fileName().replace('_', ' '), files, actions));
      continue;
    }
    for (const QFileInfo& file : folder.entryInfoList({"*.toml"})) {
      column->insertWidget(before, sample_card(file.baseName().replace('_', ' '), {file.filePath()}, actions));
    }
  }
  if (column->count() == before) column->addWidget(plain_label("None were found in " + samples.path(), "faint", true));
}

}  // namespace

QWidget* make_start_page(const QStringList& recent, const StartActions& actions) {
  auto* page = new QWidget;
  QBoxLayout* outer = column_in(page, 24);
  outer->addStretch(1);
  QBoxLayout* row = row_in(outer, 48);
  outer->addStretch(2);
  const auto add_column = [row](int width) {
    auto* holder = new QWidget;
    holder->setFixedWidth(width);
    row->addWidget(holder);
    return column_in(holder, 0, 7);
  };
  row->addStretch();
  QBoxLayout* left = add_column(380);
  QBoxLayout* right = add_column(520);
  row->addStretch();

  QLabel* title = plain_label("Warpsight");
  title->setStyleSheet("font-size: 30px; font-weight: 600");
  left->addWidget(title);
  left->addWidget(
      plain_label("See what a GPU did with your kernels, cycle by cycle. Drop a log here to open it, or a "
                  "program to run it.",
                  "faint", true));
  left->addSpacing(8);
  QBoxLayout* buttons = row_in(left);
  add_button(buttons, "Run a program…", "primary", actions.run);
  add_button(buttons, "Open a log…", "", actions.open);
  add_button(buttons, "Attach…", "", actions.attach);
  buttons->addStretch();
  left->addSpacing(22);
  left->addWidget(plain_label("RECENT", "heading"));
  for (const QString& path : recent) {
    const QString shown = page->fontMetrics().elidedText(path, Qt::ElideLeft, 360);
    add_button(left, shown, "link", [=] { actions.open_recent(path); })->setToolTip(plain_tip(path));
  }
  if (recent.isEmpty()) left->addWidget(plain_label("Logs that you open will be listed here.", "faint"));
  left->addStretch();
  right->addWidget(plain_label("SAMPLES", "heading"));
  add_samples(right, actions);
  right->addStretch();

  auto* scroll = new QScrollArea;
  scroll->setObjectName("start page");
  scroll->setWidgetResizable(true);
  scroll->setWidget(page);
  return scroll;
}

}  // namespace warpsight::gui
