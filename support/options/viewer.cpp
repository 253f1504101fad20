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
       {"--tab", "NAME", &tab, "source, kernels, buffers, memory, pipeline, roofline, config, snapshot or compare"},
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
        "Logs, a card's samples (.csv) or sweeps' folders, after a recipe (.toml) to apply to them, if any. Several "
        "recipes make a panel each",
        true},
       {"-o,--output", "FILE", &output, "A figure (.pdf, .svg or .png), a table (.tex or .md), or the values (.csv)",
        true},
       {"-m,--metric", "METRIC[:FORM]", &metrics,
        "A metric, a formula or speedup, as line, stack, heatmap, difference, source, ptx, bars, histogram, breakdown "
        "or pareto; or kernels, ranges, blocks, pipeline, BUFFER:addresses, memory, launches, roofline or settings. "
        "Repeatable: each chart gets a panel"},
       {"--against", "X", &against, "Draw the metric against a setting or another metric; two settings make a heatmap"},
       {"--absolute", "", &absolute, "Draw values in their own unit, as a share or a rate is by default"},
       {"--normalize", "", &normalize, "Draw multiples of the baseline's, as bars of a count or a time are by default"},
       {"--benchmark", "NAME", &benchmarks, "Of a sweep: only these benchmarks or suites, in this order. Repeatable"},
       {"--config", "NAME", &configs, "Of a sweep: only these configurations, in this order. Repeatable"},
       {"--where", "KEY=VALUE", &filters, "Of a sweep: only the runs with this setting. Repeatable"},
       {"--baseline", "NAME", &baseline, "Of a sweep: the configuration to compare with"},
       {"--rename", "OLD=NEW", &renames,
        "Of a sweep: another name for a benchmark, configuration or setting. Repeatable"},
       {"--suite", "NAME=A,B", &suites, "Of a sweep: group benchmarks, with a mean of their own. Repeatable"},
       {"--mean", "KIND", &mean, "Over benchmarks: geometric, arithmetic, harmonic or none"},
       {"--errors", "KIND", &errors, "Error bars over seeds: ci95 (the default), sd, range or none"},
       {"--part", "NAME=A,B", &parts,
        "Of a breakdown: categories to stack as one, or with `-m breakdown` a formula. Repeatable"},
       {"--better", "UP[,ACROSS]", &better, "Of a Pareto chart: whether higher or lower is better on each axis"},
       {"--setting", "KEY[=NAME]", &settings, "Of `-m settings`: the rows of the table. Repeatable"},
       {"--values", "", &values, "Write each bar's value above it"},
       {"--digits", "N", &digits, "Digits after the point, in a table or above bars"},
       {"--table", "", &table, "A metric with no form stands for its totals, as it does for .tex and .md"},
       {"--macros", "", &macros, "Write a LaTeX macro for each bar, in place of a table"},
       {"--each", "WHAT", &each, "A panel for each benchmark, suite, config or log"},
       {"--columns", "N", &columns, "Panels in a row. If there are only tracks, each gets a panel"},
       {"--panel-title", "TEXT", &panel_titles, "The title of each panel in turn. Repeatable"},
       {"--share-axes", "", &share_axes, "One scale for all charts, not only for those of one quantity"},
       {"--separate-axes", "", &separate_axes, "Each panel has its own scale and labels"},
       {"--range", "FROM:TO", &range, "Only these cycles"},
       {"--style", "NAME", &style, "acm (the default), acm-wide, ieee, ieee-wide, slides or greyscale"},
       {"--greyscale", "", &greyscale, "Greys and hatching, in any style"},
       {"--width", "LENGTH", &width, "Such as 3.33in, 85mm or 240pt"},
       {"--height", "LENGTH", &height, "By default, what the figure needs"},
       {"--title", "TEXT", &title, "A title above the figure"},
       {"--x-label", "TEXT", &x_label, "The title of the axis along the foot"},
       {"--y-label", "TEXT", &y_label, "The title of a chart's upright axis"},
       {"--label", "TEXT", &labels, "The name of each log in turn, in place of its file's. Repeatable"},
       {"--align", "HOW", &align, "Of several logs: launch (the first; the default), kernel (each) or cycle"},
       {"--pair", "A=B", &pairs, "Match two kernels whose names differ; repeatable"},
       {"--side-by-side", "", &side_by_side, "Give each log its own plot of lines too"},
       {"--microseconds", "", &microseconds, "Label time in microseconds, not cycles"},
       {"--no-fold", "", &no_fold, "Draw stretches with no kernel at their full length"},
       {"--save-recipe", "FILE.toml", &recipe, "Also write the figure's recipe, to edit or to use again"},
       allow_option()},
      {"warpsight plot spmv.h5 -m sm.ipc -m l2.read_sectors:heatmap -o spmv.pdf",
       "warpsight plot gto.h5 lrr.h5 -m cycles:bars -o schedulers.pdf",
       "warpsight plot results -m speedup -m sm.warp_states:breakdown --rename lrr=LRR -o study.pdf",
       "warpsight plot results -m speedup -m sm.ipc -o results.tex", "warpsight plot figure.toml -o figure.pdf"}};
}

Syntax BuildArguments::syntax() {
  return {{{"FOLDER", "", &folder, "Has recipes, in it or below it (default: the current folder)"},
           {"-o,--output", "DIR", &output, "Write the outputs here, and not beside their recipes"},
           {"--sweeps", "", &sweeps, "First run each NAME.sweep.toml of the folder into results/NAME. Sweeps run code"},
           {"--jobs", "N", &jobs, "With --sweeps: points that run at once"},
           {"--force", "", &force, "Also build what is up to date"},
           {"--check", "", &check, "Write nothing, and end with status 1 if anything is out of date"},
           {"--greyscale", "", &greyscale, "Draw every figure in greys and hatching"},
           allow_option()},
          {"warpsight build paper", "warpsight build paper --greyscale -o print"}};
}

}  // namespace warpsight
