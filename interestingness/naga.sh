#!/bin/sh
# Interesting if naga panics or rejects the shader. A word before the shader picks the language to
# translate to, such as metal or hlsl, in place of wgsl. naga lacks parts of SPIR-V, so name the failure:
#
#   spirv-shrink SEQ --test 'interestingness/naga.sh metal' --exit-code 0 --grep 'panicked'
[ $# -gt 1 ] || set -- wgsl "${1:?usage: $0 [LANGUAGE] SHADER.spv}"
folder=$(mktemp -d) || exit 126
trap 'rm -rf "$folder"' EXIT

naga --input-kind spv "$2" "$folder/translated.$1"
status=$?
case $status in
0) exit 1 ;;
126 | 127) exit "$status" ;; # Not installed, which spirv-shrink then reports.
esac
