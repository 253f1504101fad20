#include "support/options/viewer.h"

namespace warpsight {

Syntax ViewArguments::syntax() {
  return {
      {{"LOG", "", &logs,
        "Finished, live or crashed logs, HOST:PATH, a sweep's folder, an AerialVision log, or a card's samples (.csv)"},
       {"--screenshot", "FILE.png", &screenshot, "Save a picture of the window and exit; needs no display"},
       {"--range", "FROM:TO", &range, "Zoom to these cycles"},
       {"--select", "FROM:TO", &selection, "Select these cycles"},
       {"--layout", "FILE", &layout, "Show the tracks of a saved layout or recipe"},
       {"--tab", "NAME", &tab, "source, kernels, buffers, pipeline, roofline, config, snapshot or compare"},
       {"--compare", "", &compare, "Compare the logs, with the first as the baseline"},
       {"--side-by-side", "", &side_by_side, "With --compare: give each log its own strip of every track"},
       {"--align", "HOW", &align, "With --compare: kernel (each; the default), launch (the first) or cycle"},
       {"--pair", "A=B", &pairs, "With --compare: match two kernels whose names differ; repeatable"},
       {"--theme", "NAME", &theme, "dark or light"},
       {"--size", "WIDTHxHEIGHT", &size, "The window's size, in pixels"},
       allow_option()},
      {"warpsight view spmv.h5", "warpsight view spmv.h5 --screenshot spmv.png",
       "warpsight view --compare before.h5 after.h5"}};
}

Syntax PlotArguments::syntax() {
  return {
      {{"INPUT", "", &inputs,
        "Logs, a card's samples (.csv) or a sweep's folder, after a recipe (.toml) to apply to them, if any", true},
       {"-o,--output", "FILE", &output, "Ends in .pdf, .svg, .png or .csv", true},
       {"-m,--metric", "METRIC[:FORM]", &metrics,
        "A metric or formula, as line, stack, heatmap, difference, source, ptx, bars or histogram; or kernels, "
        "ranges, blocks or roofline. Repeatable"},
       {"--against", "X", &against, "Draw the metric against a setting that the logs vary, or another metric"},
       {"--absolute", "", &absolute, "Draw bars in their own unit, as a share or a rate is by default"},
       {"--normalize", "", &normalize, "Draw bars as multiples of the first log's, as a count or a time is by default"},
       {"--range", "FROM:TO", &range, "Only these cycles"},
       {"--style", "NAME", &style, "acm (the default), acm-wide, ieee, ieee-wide, slides or greyscale"},
       {"--width", "LENGTH", &width, "Such as 3.33in, 85mm or 240pt"},
       {"--height", "LENGTH", &height, "By default, what the tracks need"},
       {"--title", "TEXT", &title, "A title above the figure"},
       {"--label", "TEXT", &labels, "The name of each log in turn, in place of its file's. Repeatable"},
       {"--align", "HOW", &align, "Of several logs: launch (the first; the default), kernel (each) or cycle"},
       {"--pair", "A=B", &pairs, "Match two kernels whose names differ; repeatable"},
       {"--side-by-side", "", &side_by_side, "Give each log its own plot of lines too"},
       {"--microseconds", "", &microseconds, "Label time in microseconds, not cycles"},
       {"--no-fold", "", &no_fold, "Draw stretches with no kernel at their full length"},
       {"--save-recipe", "FILE.toml", &recipe, "Also write the figure's recipe, to edit or to use again"},
       allow_option()},
      {"warpsight plot spmv.h5 -m sm.ipc -m l2.read_sectors:heatmap -o spmv.pdf",
       "warpsight plot gto.h5 lrr.h5 -m cycles:bars -o schedulers.pdf", "warpsight plot figure.toml -o figure.pdf"}};
}

}  // namespace warpsight
