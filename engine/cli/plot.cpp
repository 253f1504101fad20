#include "engine/cli/viewer.h"

namespace warpsight::cli {
namespace {

class PlotCommand final : public Command {
 public:
  Syntax syntax() override {
    return {
        {{"INPUT", "", &inputs_, "Logs or a sweep's folder, after a recipe (.toml) to apply to them, if any", true},
         {"-o,--output", "FILE", &output_, "Ends in .pdf, .svg, .png or .csv", true},
         {"-m,--metric", "METRIC[:FORM]", &metrics_,
          "A metric or formula, as line, stack, heatmap, difference, source, ptx, bars or histogram; or kernels, "
          "blocks or "
          "roofline. Repeatable"},
         {"--against", "X", &against_, "Draw the metric against a setting that the logs vary, or another metric"},
         {"--absolute", "", &absolute_, "Draw bars in their own unit, as a share or a rate is by default"},
         {"--normalize", "", &normalize_,
          "Draw bars as multiples of the first log's, as a count or a time is by default"},
         {"--range", "FROM:TO", &range_, "Only these cycles"},
         {"--style", "NAME", &style_, "acm (the default), acm-wide, ieee, ieee-wide, slides or greyscale"},
         {"--width", "LENGTH", &width_, "Such as 3.33in, 85mm or 240pt"},
         {"--height", "LENGTH", &height_, "By default, what the tracks need"},
         {"--title", "TEXT", &title_, "A title above the figure"},
         {"--label", "TEXT", &labels_, "The name of each log in turn, in place of its file's. Repeatable"},
         {"--align", "HOW", &align_, "Of several logs: launch (the first; the default), kernel (each) or cycle"},
         {"--pair", "A=B", &pairs_, "Match two kernels whose names differ; repeatable"},
         {"--side-by-side", "", &side_by_side_, "Give each log its own plot of lines too"},
         {"--microseconds", "", &microseconds_, "Label time in microseconds, not cycles"},
         {"--no-fold", "", &no_fold_, "Draw stretches with no kernel at their full length"},
         {"--save-recipe", "FILE.toml", &recipe_, "Also write the figure's recipe, to edit or to use again"},
         allow_option()},
        {"warpsight plot spmv.h5 -m sm.ipc -m l2.read_sectors:heatmap -o spmv.pdf",
         "warpsight plot gto.h5 lrr.h5 -m cycles:bars -o schedulers.pdf", "warpsight plot figure.toml -o figure.pdf"}};
  }

  int run() override { become_viewer({"--plot"}, syntax()); }

 private:
  std::vector<std::string> inputs_, metrics_, labels_, pairs_;
  std::string align_, output_, against_, range_, style_, width_, height_, title_, recipe_;
  bool microseconds_ = false, no_fold_ = false, side_by_side_ = false, absolute_ = false, normalize_ = false;
};

const Registration<PlotCommand> plot_registration{"plot", "Draw a figure for a paper, with no display"};

}  // namespace
}  // namespace warpsight::cli
