# shellcheck shell=bash
# Commands, options and presets come from the program itself. With no match, the shell offers file names.

_warpsight() {
  local program=$1 word=$2 previous=$3 words=
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , ' ')
  elif [[ $previous == --gpu || $previous == gpus ]]; then
    words=$("$program" gpus | sed -n '2,/^$/s/^\([a-z0-9_-]*\) .*/\1/p')
  elif [[ $previous == --by ]]; then
    words='kernel stream line buffer'
  elif [[ ${COMP_WORDS[1]} == ctl ]] && ((COMP_CWORD == 3)); then
    words='pause resume step next stop detail break clear'
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _warpsight warpsight
