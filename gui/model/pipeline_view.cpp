#include "gui/model/pipeline_view.h"

#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

QString barrier_name(const log::PipelineSpan& span) { return "mbarrier 0x" + QString::number(span.barrier, 16); }

/// Empty if the log does not say.
QString line_of_span(const log::PipelineSpan& span, const Contents& contents) {
  const auto [file, line] = source_of(contents, span.kernel, span.instruction);
  return file.empty() ? "" : text_of(log::line_label(file, line));
}

}  // namespace

QString PipelineView::name_of(const log::PipelineSpan& span) {
  constexpr std::array names{
      "stay",    "TMA load",      "TMA store",         "cp.async group",      "wgmma group",    "phase",
      "arrival", "mbarrier wait", "wait for cp.async", "wait for TMA stores", "wait for wgmma", "barrier wait"};
  return names[std::size_t(span.kind)];
}

const PipelineView::Piece* PipelineView::piece_at(Place place, double cycle, double reach) const {
  const Piece *under = nullptr, *nearby = nullptr;
  for (const Piece& piece : rows[place.row].lanes[place.lane]) {
    if (piece.span == log::none) continue;
    if (double(piece.from) <= cycle && cycle < double(piece.to)) under = &piece;
    if (double(piece.from) <= cycle + reach && cycle - reach < double(piece.to)) nearby = &piece;
  }
  return under != nullptr ? under : nearby;
}

std::vector<std::pair<QString, QString>> PipelineView::describe(const Piece& piece, const Contents& contents,
                                                                Clock clock) const {
  using Kind = log::PipelineSpan::Kind;
  const log::PipelineSpan& span = spans[piece.span];
  const QString length = clock.between(span.from, span.to);
  std::vector<std::pair<QString, QString>> words;
  if (span.kind == Kind::Phase) {
    words = {{barrier_name(span) + QString{", phase %1"}.arg(span.number), length},
             {"from its first signal", clock.between(span.begun, span.to)}};
  } else {
    words = {{name_of(span) + QString{" of warp %1"}.arg(span.warp), length}};
  }
  if (piece.look == Look::Starved) words.emplace_back("Starved: it waits for data, with no wgmma under way", "");
  if (span.kind == Kind::Products && span.begun > span.from)
    words.emplace_back("queued", clock.between(span.from, span.begun));
  if (span.bytes != 0) words.emplace_back("data", format_value(double(span.bytes), "bytes"));
  if (const QString line = line_of_span(span, contents); !line.isEmpty()) words.emplace_back("at", line);
  if (span.barrier != log::none && span.kind != Kind::Phase)
    words.emplace_back(span.kind == Kind::PhaseWait ? "waits for" : "signals", barrier_name(span));
  const auto link =
      std::ranges::find_if(links, [&](const Link& one) { return one.wait == piece.span || one.phase == piece.span; });
  if (link != links.end() && link->cause != log::none) {
    const log::PipelineSpan& cause = spans[link->cause];
    words.emplace_back("ended by",
                       name_of(cause) + QString{" of warp %1, "}.arg(cause.warp) + line_of_span(cause, contents));
  } else if (link != links.end()) {
    words.emplace_back("ended by", "another block of the cluster");
  }
  words.emplace_back(QString{"launch %1, block %2"}.arg(span.kernel).arg(span.block), QString{"SM %1"}.arg(span.sm));
  return words;
}

QString PipelineView::csv() const {
  QString text = "launch,block,warp,what,mbarrier,number,bytes,from_cycle,begun_cycle,to_cycle\n";
  const auto optional = [](std::uint32_t number) { return number == log::none ? QString{} : QString::number(number); };
  for (const log::PipelineSpan& span : spans) {
    if (span.kind == log::PipelineSpan::Kind::Warp) continue;
    text += QStringList{QString::number(span.kernel), QString::number(span.block),
                        optional(span.warp),          name_of(span),
                        optional(span.barrier),       QString::number(span.number),
                        QString::number(span.bytes),  QString::number(span.from),
                        QString::number(span.begun),  QString::number(span.to)}
                .join(',') +
            '\n';
  }
  return text;
}

}  // namespace warpsight::gui
