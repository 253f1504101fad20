#!/usr/bin/env bash
# Remakes the pictures of the README and the manual from the shipped samples. Needs a finished build, python3, pngquant
# and Poppler. WARPSIGHT names another program than build/bin/warpsight.
set -euo pipefail
images=$(cd "$(dirname "$0")" && pwd)
samples=$images/../../samples
program=${WARPSIGHT:-$images/../../build/bin/warpsight}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

run() { "$program" run --quiet -o "$@"; }
keep() { pngquant --force --nofs --strip --output "$images/$1.png" "$1.png"; }
screenshot() { "$program" view "${@:2}" --screenshot "$1.png" && keep "$1"; }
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
for channels in 10 20 40; do run "dram$channels.h5" --set "dram.channels=$channels" "$samples/tour/tour.toml"; done

screenshot tour tour.h5
screenshot selection tour.h5 --select "$(cycles_of conflict start end)" --theme light --size 1366x768
screenshot pipeline detail.h5 --range "$(cycles_of scatter first 'first + 1500')" --tab pipeline --size 1366x768
screenshot compare --compare before.h5 after.h5 --size 1366x768

figure figure-tracks tour.h5 -m kernels -m sm.warp_states -m sm.ipc:heatmap
figure figure-greyscale tour.h5 -m kernels -m sm.warp_states -m dram.bandwidth --style greyscale
figure figure-overlay before.h5 after.h5 -m sm.ipc -m shared.bank_conflicts
figure figure-bars dram40.h5 dram20.h5 dram10.h5 -m cycles:bars
figure figure-stalls tour.h5 -m sm.warp_states:bars
figure figure-sweep dram10.h5 dram20.h5 dram40.h5 -m cycles --against dram.channels
figure figure-histogram tour.h5 -m mem.load_latency:histogram
figure figure-roofline tour.h5 -m roofline
