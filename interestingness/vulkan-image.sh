#!/bin/sh
# Interesting if the shader's picture or buffers differ from the original's. `--vulkan image` does this with
# no script; start from here to set up a driver first. All arguments go to `spirv-shrink vulkan`.
#
#   spirv-shrink SEQ --test 'interestingness/vulkan-image.sh {} --facts {facts} --compare {original}'

# A shader from Mesa's cache would skip the compiler.
export MESA_SHADER_CACHE_DISABLE=true

output=$(spirv-shrink vulkan "$@")
status=$?
printf '%s\n' "$output"
[ "$status" -gt 1 ] && exit "$status"
# The status alone would not do: a driver that gives up may exit with 1 too.
printf '%s\n' "$output" | grep -q '^the results differ'
