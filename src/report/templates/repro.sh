start=$PWD
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 125
work=$(mktemp -d) && cd "$work" && work=$PWD || exit 125
temp=${work%/*}
trap 'rm -rf -- "$work"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
mkdir .scratch .run || exit 125
out=$work/.run/out err=$work/.run/err
missing='' absent='' mark='' pattern='' limit='' runs=1

say() { printf 'repro.sh: %s\n' "$*" >&2; }
has() { command -v -- "$1" >/dev/null 2>&1; }
need() { has "$1" || { say "cannot run the test, since $1 is missing. Install it, or put it on PATH"; exit 127; }; }
want_program() { has "$1" || missing="$missing $1"; }
want_file() { [ -e "$1" ] || absent="$absent $2"; }

# Links $2 to the sender's file $1, which the archive lacks, or else to the program $3.
borrow() {
    found=$1
    [ -e "$found" ] || found=$(command -v -- "${3:-}") || { absent="$absent ${2#./}"; return; }
    [ -e "$2" ] || { mkdir -p -- "$(dirname -- "$2")" && ln -s -- "$found" "$2"; }
}

printed() { cat "$out" "$err" | grep -aq "$@"; }
died() { case $(kill -l "$status" 2>/dev/null) in ABRT | BUS | FPE | ILL | SEGV | SYS | TRAP) [ "$status" -gt 128 ] ;; *) false ;; esac; }
has_mark() { printed -F -e "$mark"; }
has_hung() { [ "$status" = 124 ] || [ "$status" = 137 ]; }
has_match() { if echo x | grep -qP x 2>/dev/null; then printed -zP -e "(?m)$pattern"; else printed -E -e "$pattern"; fi; }
cannot_tell() { [ "$status" = 125 ]; }

@TEST@
case ${1:-} in '') given=$here/$usual ;; /*) given=$1 ;; *) given=$start/$1 ;; esac
case ${given##*.}-${usual##*.} in spv-amber) say "this test takes an Amber script, such as $usual"; exit 125 ;; esac
run=0 verdict=none
while [ $verdict != same ] && [ $run -lt "$runs" ]; do
    run=$((run + 1))
    # A copy, since some tests change or remove their file.
    rm -f -- "$candidate" && cat -- "$given" >"$candidate" || exit 125
    (TMPDIR=$work/.scratch; export TMPDIR; run_test; exit) </dev/null >"$out" 2>"$err"
    status=$?
    if ! fails; then verdict=none; elif [ -z "$mark" ] || has_mark; then verdict=same; else verdict=other; fi
done
cat "$out"
cat "$err" >&2

# A shell names each program that it could not find. Only the bug's own message outweighs that.
[ -n "$missing" ] || missing=$(sed -nE 's/^.*: ([^:]+): (command )?not found$/ \1/p' "$err" | sort -u | tr -d '\n')
[ $verdict = same ] && [ -n "$mark" ] && missing=''
[ "$runs" = 1 ] && tries='' || tries=", run $run of up to $runs"
if [ $verdict = same ] && [ -z "$missing" ]; then
    say "the bug showed (exit status $status$tries)"
elif [ -n "$missing" ]; then
    say "cannot tell, since these programs are missing:$missing"
elif [ $verdict = other ]; then
    say "the test failed, but perhaps from another bug: it did not print \"$mark\""
elif cannot_tell; then
    say "cannot tell, since the test could not do its work (exit status $status)"
else
    say "the bug did not show (exit status $status$tries)"
fi
[ $verdict = same ] || [ -z "$absent" ] || say "the sender had these files, which the test names and may need:$absent"
exit $status
