#!/bin/sh
# Builds and runs the cases of the repro in ./repro as gpurepro does, and shows what they print.
#
#   sh run.sh              every case
#   sh run.sh CASE...      only those
#   KEEP='A B' sh run.sh   also passes on your variables A and B
#
# Read the code first: it runs with your rights, and in no sandbox.
# shellcheck disable=SC2016,SC2317 # Commands are quoted for their own shell, and with_case calls functions by name.
set -u
umask 022

build_seconds=600
# Commands get no other variables of yours, since one such as CFLAGS could change the result.
kept="PATH USER LD_LIBRARY_PATH LIBRARY_PATH CPATH PYTHONPATH CUDA_HOME CUDA_VISIBLE_DEVICES
	OCL_ICD_VENDORS OCL_ICD_FILENAMES POCL_DEVICES ${KEEP-}"
export PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin"

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
work=$(mktemp -d) || exit 2
running='' environment=''
trap 'stop; discard "$work"' EXIT
trap 'exit 130' HUP INT TERM

[ -t 1 ] || echo "run.sh: not on a terminal, so a program that crashes or hangs may lose its last lines." \
	"To keep a whole log: script -c 'sh run.sh' log.txt" >&2

stop() {
	[ -z "$running" ] || kill -s KILL -- "-$running" 2>/dev/null
	running=
}

discard() {
	chmod -R u+rwx "$@" 2>/dev/null
	rm -rf "$@"
}

# Any file may be a program. Binary files are dated before the rest, so that make rebuilds an old program.
copy_sources() {
	cp -R "$here/repro/." "$work/sources" && chmod -R 755 "$work/sources" && rm -f "$work/sources/repro.toml" &&
		find "$work/sources" -type f -exec sh -c 'for file; do
			if tr -d "\000" <"$file" | cmp -s - "$file"; then
				touch -r "$0" "$file"
			else
				touch -t 200001010000 "$file"
			fi
		done' "$work" {} +
}

# step TITLE SECONDS FOLDER HOME COMMAND [NAME=VALUE]... runs a command in fresh copies of a folder and of a HOME.
# It leaves the exit status in $status, which is empty if the time ran out.
step() {
	discard "$work/repro" "$work/home" "$work/tmp" "$work/status"
	mkdir "$work/tmp" && cp -Rp "$3" "$work/repro" && cp -Rp "$4" "$work/home" || exit 2
	printf '\n=== %s: %s\n$ %s\n' "$name" "$1" "$5"
	seconds=$2 script=$5 status=
	shift 5
	set -- "$@" /bin/sh -c "$script"
	[ -z "$environment" ] || set -- /bin/sh -c '. "$0" && exec env "$@"' "$environment.sh" "$@"
	for variable in $kept; do
		value=$(printenv "$variable") && set -- "$variable=$value" "$@"
	done
	# The status goes through a file, so that none is mistaken for a timeout.
	(cd "$work/repro" && exec timeout -s KILL "$seconds" /bin/sh -c '"$@"; echo $? >"$0"' "$work/status" \
		env -i HOME="$work/home" TMPDIR="$work/tmp" TERM=dumb PAGER=cat LANG=C.UTF-8 "$@") </dev/null &
	running=$!
	wait "$running" 2>/dev/null
	if [ -s "$work/status" ]; then
		read -r status <"$work/status"
		# Processes that the command left behind get one more second.
		kill -s 0 -- "-$running" 2>/dev/null && sleep 1
	fi
	stop
}

say_ending() {
	if [ -z "$status" ]; then
		echo "--- still running after $seconds s, and so ended"
	elif [ "$status" -gt 128 ] && signal=$(kill -l "$status" 2>/dev/null); then
		echo "--- exit status $status, which is how a shell reports SIG$signal"
	else
		echo "--- exit status $status"
	fi
}

# The next functions act on the case that with_case has chosen, and take its variables as arguments.
about='' build='' run='' folder='' repeat='' run_seconds='' clean_exit='' warm='' stops='' judges_build=''

# build_case leaves the folder that attempts start from, unless the build fails.
build_case() {
	discard "$folder/built"
	if [ -z "$build" ]; then
		cp -Rp "$work/sources" "$folder/built"
		return
	fi
	step build "$build_seconds" "$work/sources" "$work/empty" "$build" "$@"
	say_ending
	[ "$status" = 0 ] && mv "$work/repro" "$folder/built" && chmod -R 755 "$folder/built"
}

attempt() {
	[ "$judges_build" = false ] || build_case "$@"
	[ -n "$run" ] && [ -d "$folder/built" ] || return
	step "$title" "$run_seconds" "$folder/built" "$folder/home" "$run" "$@"
	if [ -z "$status" ] && [ "$stops" = true ]; then
		echo "--- ended after $seconds s, as stop_after asks; that counts as exit status 0"
	elif [ "$clean_exit" != 0 ] && [ "$status" = "$clean_exit" ]; then
		echo "--- exit status $status, which is that of a clean attempt"
	else
		say_ending
	fi
}

prepare() {
	printf '\n%s\n' "$about"
	[ -z "$environment" ] || install_packages
	discard "$folder"
	mkdir -p "$folder/home" || exit 2
	[ "$repeat" -le "$turns" ] || turns=$repeat
	[ "$judges_build" = true ] || build_case "$@"
	title='warm-up, which is not judged'
	if [ "$warm" = true ] && attempt "$@"; then
		discard "$folder/home"
		mv "$work/home" "$folder/home"
	fi
}

take_turn() {
	title="attempt $turn of $repeat"
	[ "$turn" -gt "$repeat" ] || attempt "$@"
}

# Cases take turns, so that a change in the machine's load hits all alike.
run_cases() {
	for name; do with_case "$name" :; done
	mkdir "$work/empty" && copy_sources || exit 2
	turns=0 turn=0
	for name; do with_case "$name" prepare; done
	while [ "$((turn += 1))" -le "$turns" ]; do
		for name; do with_case "$name" take_turn; done
	done
}

