#!/bin/sh
# Interesting if spirv-cross fails, by an exception or a crash. Flags before the shader replace -V.
# To stay with one failure, name it:
#
#   spirv-shrink SEQ --test 'interestingness/spirv-cross.sh --msl' --exit-code 0 --grep 'Cannot resolve'
[ $# -gt 1 ] || set -- -V "${1:?usage: $0 [FLAG...] SHADER.spv}"

spirv-cross "$@" >/dev/null
status=$?
case $status in
0) exit 1 ;;
126 | 127) exit "$status" ;; # Not installed, which spirv-shrink then reports.
esac
