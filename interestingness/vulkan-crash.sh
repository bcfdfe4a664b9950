#!/bin/sh
# Interesting if the Vulkan driver crashes or reports a failure. `--vulkan crash` does this with no script;
# start from here to set up a driver first. All arguments go to `spirv-shrink vulkan`.
#
#   spirv-shrink SEQ --test 'interestingness/vulkan-crash.sh {} --facts {facts}'

# A shader from Mesa's cache would skip the compiler.
export MESA_SHADER_CACHE_DISABLE=true

spirv-shrink vulkan "$@"
status=$?
case $status in
0) exit 1 ;;
4) exit 0 ;;
esac
[ "$status" -gt 128 ] || exit "$status"
echo "the driver died of SIG$(kill -l "$status")"
