#!/usr/bin/env bash
# Remakes the pictures of the README and the manual from the shipped samples. Needs a finished build, python3, pngquant,
# Poppler, pdflatex, Xvfb, xdotool and ImageMagick. WARPSIGHT names another program than build/bin/warpsight, and PYTHON
# one with conda-forge's PyTorch, without which the pictures of ranges and launches stay as they are.
set -euo pipefail
for tool in python3 pngquant pdftoppm pdflatex Xvfb xdotool import convert; do
  command -v "$tool" >/dev/null || { echo "make.sh: $tool is not installed" >&2 && exit 1; }
done
images=$(cd "$(dirname "$0")" && pwd)
samples=$images/../../samples
program=${WARPSIGHT:-$images/../../build/bin/warpsight}
work=$(mktemp -d)
cd "$work"
export XDG_CONFIG_HOME=$work XDG_RUNTIME_DIR=$work
Xvfb -displayfd 3 -screen 0 1920x1080x24 -dpi 110 -nolisten tcp 3>display 2>/dev/null &
server=$!
trap 'kill "$server"; rm -rf "$work"' EXIT
until [[ -s display ]]; do
  kill -0 "$server" 2>/dev/null || { echo 'make.sh: Xvfb did not start' >&2 && exit 1; }
  sleep 0.1
done
DISPLAY=:$(<display)
export DISPLAY

run() { "$program" run --quiet -o "$@"; }
keep() { pngquant --force --nofs --strip --output "$images/$1.png" "$1.png"; }
# Grabs the window with this title, once it has looked the same for two seconds.
grab() {
  local window last=none now=''
  window=$(xdotool search --sync --onlyvisible --name "$2")
  until [[ $now == "$last" ]]; do
    sleep 2
    import -window "$window" "$1.png"
    last=$now
    # Without the last rows, where the export dialog's text cursor blinks.
    now=$(convert "$1.png" -gravity south -chop 0x70 -format '%#' info:)
  done
  xdotool windowfocus "$window"
}
# With `dialog` set to its title, the picture is of the export dialog. `choose_last_at` is the place of a list to open.
screenshot() {
  xdotool mousemove 1919 1079
  "$program" view --size "${size:-1366x768}" "${@:2}" &
  local viewer=$!
  grab "$1" Warpsight
  if [[ -n ${choose_last_at:-} ]]; then
    read -r x y <<<"$choose_last_at"
    xdotool mousemove --window "$(xdotool getwindowfocus)" "$x" "$y" click 1 sleep 1 key End Return mousemove 1919 1079
    grab "$1" Warpsight
  fi
  if [[ -n ${dialog:-} ]]; then
    xdotool key ctrl+e
    # A short name stands in the file's field, in place of this temporary folder's.
    xdotool mousemove --window "$(xdotool search --sync --onlyvisible --name "$dialog")" 500 630 click --repeat 3 1
    grab "$1" "$dialog" && xdotool type paper/tour.pdf && grab "$1" "$dialog"
  fi
  kill "$viewer"
  wait "$viewer" || true
  keep "$1"
}
# Asks what the second slowest line of this log would gain with no conflicts, by keys alone.
what_if() {
  xdotool mousemove 1919 1079
  "$program" view --size 1366x768 "$1" &
  local viewer=$!
  grab what-if Warpsight && xdotool key ctrl+i
  grab what-if-dialog '^What if' && xdotool key Tab Down Tab Down Down && grab what-if-dialog '^What if'
  xdotool key Return
  grab what-if '^Warpsight$' && xdotool key Tab space
  grab what-if '^what if'
  kill "$viewer"
  wait "$viewer" || true
  keep what-if-dialog && keep what-if
}
figure() { "$program" plot "${@:2}" -o "$1.pdf" && pdftoppm -r 170 -png -singlefile "$1.pdf" "$1" && keep "$1"; }

# Prints FROM:TO for a kernel of the tour, from two expressions over its `start`, `first` active cycle and `end`.
cycles_of() {
  "$program" stats tour.h5 --json | python3 -c "
import json, sys
kernel = next(k for k in json.load(sys.stdin)['kernels'] if k['name'].startswith('$1'))
start, end = kernel['start_cycle'], kernel['end_cycle']
first = end - kernel['active_cycles']
print($2, $3, sep=':')"
}

run tour.h5 "$samples/tour/tour.toml"
run detail.h5 --detail "$(cycles_of scatter 'first - 500' 'first + 2500')" "$samples/tour/tour.toml"
run before.h5 "$samples/transpose/before.toml"
run after.h5 "$samples/transpose/after.toml"
run patterns.h5 "$samples/patterns/patterns.toml"
run starved.h5 "$samples/pipeline/before.toml"
for channels in 10 20 40; do run "dram$channels.h5" --set "dram.channels=$channels" "$samples/tour/tour.toml"; done

{
  for sample in coalescing transpose; do
    printf '[[benchmark]]\nname = "%s"\ncommand = ["%s"]\n' "$sample" "$samples/$sample/before.toml"
  done
  for channels in 40 20 10; do
    printf '[[config]]\nname = "%s channels"\nset = { "dram.channels" = %s }\n' "$channels" "$channels"
  done
} | cat <(echo 'baseline = "40 channels"') - >channels.toml
"$program" sweep channels.toml -o results

# Writes a layout of the Kernels track, and then one track for each argument.
layout() { printf '[[track]]\n%b\n' 'kind = "kernels"' "$@" >layout.toml; }

size=1680x1020 screenshot tour tour.h5
screenshot selection tour.h5 --select "$(cycles_of conflict start end)" --theme light
screenshot pipeline detail.h5 --range "$(cycles_of scatter first 'first + 1500')" --tab pipeline
run commands.h5 --detail "$(cycles_of stream 'first + 12000' 'first + 13000')" "$samples/tour/tour.toml"
layout 'metric = "dram.bandwidth"'
choose_last_at='200 464' screenshot dram commands.h5 --layout layout.toml --range "$(cycles_of stream 'first + 12200' 'first + 12700')" --tab pipeline
screenshot compare --compare --side-by-side before.h5 after.h5
what_if before.h5
size=1200x520 screenshot sweep results --theme light
screenshot memory tour.h5 --select "$(cycles_of stream 'first + 1500' 'first + 17000')" --tab memory
layout 'kind = "addresses"\nbuffer = "matrix"\nmetric = "'{accesses,l1_misses}'"'
screenshot addresses patterns.h5 --layout layout.toml --tab buffers --theme light
layout 'kind = "pipeline"\nheight = 260' 'metric = "sm.tensor_use"\nheight = 50'
size=1366x900 screenshot async starved.h5 --layout layout.toml --range 9000:16000
"$program" run --quiet -o live.h5 --break 'kernel scatter' --break 'kernel divrege' --break 'l2.hit_rate > 0.9' \
  "$samples/tour/tour.toml" 2>/dev/null &
until [[ $("$program" ps) =~ paused[^$'\n']*"$work"/live.h5 ]]; do sleep 0.2; done
size=1366x640 screenshot breaks live.h5
"$program" ctl live.h5 stop
dialog='Export a figure' screenshot export tour.h5
if [[ -n ${PYTHON:-} ]]; then
  run block.h5 "$PYTHON" "$samples/transformer/block.py"
  layer=$("$program" stats block.h5 --json | python3 -c "
import json, re, sys
kernels = [k for k in json.load(sys.stdin)['kernels'] if re.fullmatch(r'attention\S* \(backward\)', k.get('layer', ''))]
print(kernels[0]['start_cycle'], kernels[-1]['end_cycle'], sep=':')")
  size=1680x1020 screenshot ranges block.h5 --select "$layer" --theme light
  screenshot launches block.h5 --tab kernels
fi

figure power tour.h5 -m kernels -m power.watts:stack --style acm-wide
"$program" sweep "$samples/frequency/clock.sweep.toml" -o clocks
figure frequency clocks -m seconds -m energy.joules -m energy_delay --against clock.core_mhz --style acm-wide
figure figure-tracks tour.h5 -m kernels -m sm.warp_states -m sm.ipc:heatmap
figure figure-greyscale tour.h5 -m kernels -m sm.warp_states -m dram.bandwidth --style greyscale
figure figure-overlay before.h5 after.h5 -m sm.ipc -m shared.bank_conflicts
figure figure-bars dram40.h5 dram20.h5 dram10.h5 -m cycles:bars
figure figure-stalls tour.h5 -m sm.warp_states:bars
figure figure-sweep dram10.h5 dram20.h5 dram40.h5 -m cycles --against dram.channels
figure figure-histogram tour.h5 -m mem.load_latency:histogram
figure figure-roofline tour.h5 -m roofline
figure figure-difference before.h5 after.h5 -m kernels -m sm.ipc:heatmap -m sm.ipc:difference
figure figure-scatter tour.h5 -m sm.ipc --against sm.occupancy
figure figure-mixed before.h5 after.h5 -m sm.ipc -m shared.bank_conflicts -m sm.warp_states:breakdown --style acm-wide

mkdir study
git -C "$samples/study" ls-files -z | (cd "$samples/study" && xargs -0 cp --parents -t "$work/study")
"$program" build --sweeps study
ln -s study/results/{schedulers,sizes} .
figure figure-speedup schedulers -m speedup --config lrr,limit2 --greyscale
figure figure-breakdown schedulers -m sm.warp_states:breakdown --benchmark Reusing --config gto,limit2
figure figure-lines sizes -m speedup --against policies.limit.warps --where l1.capacity=32KiB
figure figure-heatmap sizes -m speedup --against policies.limit.warps --against l1.capacity
figure figure-pareto sizes -m speedup:pareto --against l1.capacity
figure figure-panels schedulers --benchmark Reusing --config gto,lrr,limit2 -m speedup -m l1.hit_rate \
  -m sm.warp_states:breakdown --style acm-wide
"$program" plot schedulers -m speedup -m l1.hit_rate --config limit2 -o results.tex
pdflatex -jobname table '\documentclass{article}\usepackage{booktabs}\pagestyle{empty}\textwidth=3.4in
  \begin{document}\centering\small\input{results}\end{document}' >/dev/null
pdftoppm -r 170 -png -singlefile table.pdf table && convert table.png -trim -bordercolor white -border 8 figure-table.png
keep figure-table
(cd study && pdflatex paper && pdflatex paper) >/dev/null
pdftoppm -r 90 -png study/paper.pdf page && convert page-1.png page-2.png +append study.png && keep study
