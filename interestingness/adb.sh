#!/bin/sh
# Runs a command on an Android device, with its output and exit status as if it ran here. Each argument that
# names a .spv, .facts or .amber file here is pushed first. ANDROID_SERIAL picks among several devices.
# Status 125 tells spirv-shrink that the connection was lost.
#
#   spirv-shrink SEQ --crash --test 'interestingness/adb.sh /data/local/tmp/harness {}'
: "${1:?usage: $0 COMMAND [ARGUMENT...]}"
prefix=${DEVICE_FOLDER:-/data/local/tmp}/spirv-shrink-$$

# The last shader may have restarted the device.
adb wait-for-device || exit 125

command='' count=0
for word; do
  case $word in
  *.spv | *.facts | *.amber) if [ -f "$word" ]; then
    copy=$prefix-$((count += 1)).${word##*.}
    adb push "$word" "$copy" >/dev/null || exit 125
    word=$copy
  fi ;;
  esac
  command="$command '$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g")'"
done

# adb's own status cannot tell a failed command from a lost device, so the command's comes as a last line.
output=$(adb shell "$command 2>&1; status=\$?; rm -f '$prefix'-*; echo; echo status=\$status" | tr -d '\r')
status=$(printf '%s\n' "$output" | sed -n '$s/^status=\([0-9][0-9]*\)$/\1/p')
if [ -z "$status" ]; then
  printf '%s\n' "$output" "lost the device"
  exit 125
fi
printf '%s\n' "$output" | sed '$d'
exit "$status"
