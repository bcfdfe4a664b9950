#!/bin/sh
# Interesting if spirv-opt dies of a signal. Flags before the shader replace -O.
#
#   spirv-shrink SEQ --test 'interestingness/spirv-opt-crash.sh -Os'
[ $# -gt 1 ] || set -- -O "${1:?usage: $0 [FLAG...] SHADER.spv}"

spirv-opt "$@" -o /dev/null
status=$?
case $status in
126 | 127) exit "$status" ;; # Not installed, which spirv-shrink then reports.
esac
[ "$status" -gt 128 ] && echo "spirv-opt died of SIG$(kill -l "$status")"
