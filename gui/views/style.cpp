#include "gui/views/style.h"

#include <QApplication>
#include <QBoxLayout>
#include <QFontDatabase>
#include <QLabel>
#include <QMessageBox>
#include <QPainter>
#include <QProxyStyle>
#include <QPushButton>
#include <QStyleOption>

namespace warpsight::gui {
namespace {

constexpr const char* style_sheet = R"(
QMenuBar { background: @window; }
QMenuBar::item { padding: 4px 9px; background: transparent; }
QMenuBar::item:selected { background: @raised; border-radius: 4px; }
QMenu { background: @window; border: 1px solid @rule; padding: 4px; }
QMenu::item { padding: 4px 20px 4px 10px; border-radius: 4px; }
QMenu::item:selected { background: @wash; }
QMenu::item:disabled { color: @faint; }
QMenu::separator { height: 1px; background: @rule; margin: 4px; }
QToolTip { background: @base; color: @text; border: 1px solid @rule; padding: 4px; }
QSplitter::handle { background: @rule; }
QLabel[role="heading"] { color: @faint; font-size: 11px; font-weight: 600; }
QLabel[role="title"] { font-weight: 600; }
QLabel[role="faint"] { color: @faint; }
QLabel[role="error"] { color: @warning; }
QPushButton { background: @raised; border: 1px solid transparent; border-radius: 5px; padding: 4px 11px; outline: none; }
QPushButton:hover, QPushButton:focus { border-color: @accent; }
QPushButton:disabled { color: @faint; }
QPushButton:checked { background: @wash; color: @accent; }
QPushButton:default, QPushButton[role="primary"] { background: @accent; color: @base; font-weight: 600; }
QPushButton[role="primary"]:disabled, QPushButton:default:disabled { background: @raised; color: @faint; }
QPushButton[role="link"] { background: transparent; color: @accent; padding: 1px 4px; text-align: left; }
QPushButton[role="flat"] { background: transparent; padding: 4px 6px; }
QPushButton::menu-indicator { width: 0; }
QLineEdit, QPlainTextEdit { background: @base; border: 1px solid @rule; border-radius: 5px; padding: 3px 5px; }
QLineEdit:focus { border-color: @accent; }
QLineEdit:disabled { background: @window; }
QCheckBox::indicator, QTableView::indicator { width: 11px; height: 11px; border: 1px solid @faint; border-radius: 3px; }
QRadioButton::indicator { width: 10px; height: 10px; border: 1px solid @faint; border-radius: 6px; }
QProgressBar { background: @raised; border: none; border-radius: 3px; }
QProgressBar::chunk { background: @accent; border-radius: 3px; }
QRadioButton::indicator:checked,
QCheckBox::indicator:checked, QTableView::indicator:checked { background: @accent; border-color: @accent; }
QTabWidget::pane { border: none; }
QTabBar::tab { color: @faint; padding: 7px 12px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected, QTabBar::tab:hover { color: @text; }
QTabBar::tab:selected { border-bottom-color: @accent; }
QTableView, QScrollArea { border: none; background: @window; outline: none; }
QListView { border: 1px solid @faint; background: @base; }
QListWidget { border: none; background: @window; outline: none; }
QHeaderView { background: @window; font-size: 11px; }
QHeaderView::section { background: @window; color: @faint; border: none; padding: 3px 6px; }
QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 9px; }
QScrollBar:horizontal { height: 9px; }
QScrollBar::handle { background: @rule; border-radius: 3px; margin: 1px; min-height: 24px; min-width: 6px; }
QScrollBar::handle:hover { background: @faint; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QFrame[role="card"] { background: @base; border-radius: 6px; }
QFrame[role="bar"] { border-bottom: 1px solid @rule; }
)";

/// Fusion, with combo boxes and tabs' crosses as flat as our buttons. A style sheet would need images for that.
class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override {
    if (control != CC_ComboBox) return QProxyStyle::drawComplexControl(control, option, painter, widget);
    const Theme& theme = current_theme();
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(option->state & (State_MouseOver | State_HasFocus) ? theme.accent : theme.raised);
    painter->setBrush(theme.raised);
    painter->drawRoundedRect(QRectF{option->rect}.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    painter->translate(option->rect.right() - 10, QRectF{option->rect}.center().y());
    painter->setPen(QPen{theme.faint, 1.4});
    painter->drawPolyline(QPolygonF{{{-3.5, -1.5}, {0, 2}, {3.5, -1.5}}});
    painter->restore();
  }

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    if (element != PE_IndicatorTabClose) return QProxyStyle::drawPrimitive(element, option, painter, widget);
    painter->setPen(option->state & State_MouseOver ? current_theme().text : current_theme().faint);
    painter->drawText(option->rect, Qt::AlignCenter, "×");
  }

  QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                       const QWidget* widget) const override {
    const QRect area = QProxyStyle::subControlRect(control, option, part, widget);
    return control == CC_ComboBox && part == SC_ComboBoxEditField ? area.adjusted(5, 0, 0, 0) : area;
  }

  QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                         const QWidget* widget) const override {
    return QProxyStyle::sizeFromContents(type, option, size, widget) + QSize{type == CT_ComboBox ? 10 : 0, 0};
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* answer) const override {
    if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_ComboBox_Popup) return 0;
    return QProxyStyle::styleHint(hint, option, widget, answer);
  }
};

}  // namespace

void apply_theme(const Theme& theme) {
  if (qApp->styleSheet().isEmpty()) {
    QApplication::setStyle(new FlatStyle);
    QFont font = QApplication::font();
    font.setFamilies({"Inter", font.family()});
    font.setPixelSize(13);
    QApplication::setFont(font);
  }
  QPalette palette{theme.raised, theme.window};
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, theme.faint);
  }
  const QColor wash = mix(theme.window, theme.accent, 0.22);
  palette.setColor(QPalette::Base, theme.base);
  palette.setColor(QPalette::PlaceholderText, theme.faint);
  palette.setColor(QPalette::Highlight, wash);
  QApplication::setPalette(palette);

  QString sheet = style_sheet;
  const std::pair<const char*, QColor> colours[] = {
      {"@window", theme.window}, {"@base", theme.base},     {"@raised", theme.raised},
      {"@rule", theme.rule},     {"@text", theme.text},     {"@faint", theme.faint},
      {"@wash", wash},           {"@accent", theme.accent}, {"@warning", theme.warning}};
  for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
  qApp->setStyleSheet(sheet);
}

const Theme& current_theme() {
  return QApplication::palette().window().color().lightness() < 128 ? dark_theme() : light_theme();
}

QLabel* plain_label(const QString& text, const char* role, bool wrap) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setProperty("role", role);
  label->setWordWrap(wrap);
  // Without this, one long name would set the width of the whole window.
  if (wrap) label->setMinimumWidth(40);
  return label;
}

QString plain_menu_text(QString text) { return text.replace('&', "&&"); }

QFont code_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setStyleHint(QFont::Monospace);
  font.setPixelSize(12);
  return font;
}

QBoxLayout* column_in(QWidget* parent, int margin, int spacing) {
  auto* layout = new QVBoxLayout{parent};
  layout->setContentsMargins(margin, margin, margin, margin);
  layout->setSpacing(spacing);
  return layout;
}

QBoxLayout* row_in(QBoxLayout* parent, int spacing) {
  auto* layout = new QHBoxLayout;
  layout->setSpacing(spacing);
  parent->addLayout(layout);
  return layout;
}

void show_error(QWidget* parent, const QString& message) {
  auto* box = new QMessageBox{QMessageBox::Warning, "Warpsight", {}, QMessageBox::Close, parent};
  box->setTextFormat(Qt::PlainText);
  box->setText(message);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

bool confirm(QWidget* parent, const QString& question, const QString& details, const QString& yes) {
  QMessageBox box{QMessageBox::Question, "Warpsight", {}, QMessageBox::Cancel, parent};
  box.setTextFormat(Qt::PlainText);
  box.setText(question + "\n\n" + details);
  const QPushButton* accept = box.addButton(yes, QMessageBox::AcceptRole);
  box.setDefaultButton(QMessageBox::Cancel);
  box.exec();
  return box.clickedButton() == accept;
}

}  // namespace warpsight::gui
