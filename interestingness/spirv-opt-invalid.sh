#!/bin/sh
# Interesting if spirv-opt succeeds and spirv-val rejects its output. Flags before the shader replace -O.
# To stay with one complaint, name it:
#
#   spirv-shrink SEQ --test interestingness/spirv-opt-invalid.sh --exit-code 0 --grep 'OpReturnValue'
[ $# -gt 1 ] || set -- -O "${1:?usage: $0 [FLAG...] SHADER.spv}"
optimised=$(mktemp) || exit 126
trap 'rm -f "$optimised"' EXIT

spirv-opt "$@" -o "$optimised" || exit
spirv-val "$optimised"
status=$?
case $status in
0) exit 1 ;;
1) exit 0 ;;
*) exit "$status" ;; # spirv-val crashed, or is not installed.
esac
