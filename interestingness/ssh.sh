#!/bin/sh
# Runs a command on another machine, with its output and exit status as if it ran here. Each argument that
# names a .spv, .facts or .amber file here is copied over first. The login must need no password.
# Status 125 tells spirv-shrink that the connection was lost.
#
#   spirv-shrink SEQ --crash --test 'interestingness/ssh.sh HOST spirv-shrink vulkan {} --facts {facts}'
host=${1:?usage: $0 HOST COMMAND [ARGUMENT...]}
shift
files=$(mktemp -d) || exit 126
trap 'rm -rf "$files"' EXIT

command='' count=0
for word; do
  case $word in
  *.spv | *.facts | *.amber) if [ -f "$word" ]; then
    name=$((count += 1)).${word##*.}
    cp -- "$word" "$files/$name" || exit 126
    command="$command \"\$folder/$name\""
    continue
  fi ;;
  esac
  command="$command '$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g")'"
done

# 255 is how ssh says that the connection failed, so the command must not end with it.
remote="folder=\$(mktemp -d) && tar -xf - -C \"\$folder\" || exit 126
$command; status=\$?; rm -rf \"\$folder\"; exit \$((status == 255 ? 254 : status))"
for pause in 0 1 2; do
  sleep "$pause"
  tar -cf - -C "$files" . | ssh -o BatchMode=yes -- "$host" "$remote"
  status=$?
  [ "$status" -eq 255 ] || exit "$status"
done
echo "cannot reach $host" >&2
exit 125
