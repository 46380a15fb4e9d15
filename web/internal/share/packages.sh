# shellcheck shell=sh disable=SC2016,SC2154,SC2317 # This continues the script above, which sets $work and $kept.

# These say what the chosen case installs, one spec to a line. The pins are the versions that the report ran on.
# They only constrain the solve, and add no package.
packages='' conda='' pip='' conda_pins='' pip_pins='' python='' any_python=''

find_tool() { command -v "$1" || command -v "${HOME-}/.local/bin/$1"; }

mamba_install() {
	MAMBA_REGISTER_ENVS=false "$micromamba" install --yes --quiet --channel conda-forge --override-channels "$@" \
		</dev/null
}

# new_prefix FOLDER PINS makes an empty environment.
new_prefix() {
	discard "$1"
	mkdir -p "$1/conda-meta" && : >"$1/conda-meta/history" && printf '%s\n' "$2" >"$1/conda-meta/pinned"
}

find_tools() {
	micromamba=$(find_tool micromamba) || {
		echo "run.sh: this repro needs micromamba 2 or later on the PATH. To get it, see" \
			"https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
		exit 2
	}
	[ -z "$pip" ] || uv=$(find_tool uv || command -v "$work/uv/bin/uv") && return
	echo "Getting uv from conda-forge"
	uv=$work/uv/bin/uv
	new_prefix "$work/uv" '' && mamba_install --prefix "$work/uv" uv && return
	echo "run.sh: this repro needs uv on the PATH. To get it, see" \
		"https://docs.astral.sh/uv/getting-started/installation/" >&2
	exit 2
}

# solve CONDA_PINS PIP_PINS PYTHON installs the case's packages. It takes only wheels, so nothing is built.
solve() {
	new_prefix "$environment" "$1" || exit 2
	printf '%s\n' "$pip" >"$work/requirements.txt"
	printf '%s\n' "$2" >"$work/constraints.txt"
	(
		set -f
		IFS='
'
		# shellcheck disable=SC2086 # Each line is one spec.
		mamba_install --prefix "$environment" $conda $3
	) || return
	[ -z "$pip" ] || (cd "$work" && "$uv" pip install --quiet --only-binary :all: --no-python-downloads \
		--compile-bytecode --python "$environment/bin/python" -r requirements.txt -c constraints.txt)
}

solve_afresh() {
	[ -n "$conda_pins$pip_pins" ] || return
	echo "--- the report's versions cannot be installed here, so the packages are solved afresh and may differ"
	solve '' '' "$any_python"
}

# This follows micromamba's activation, so that the machine's compilers and loaders use the environment too.
ours='
for within in "$CONDA_PREFIX"/targets/*-linux "$CONDA_PREFIX"; do
	[ -d "$within" ] || continue
	export CPATH="$within/include${CPATH:+:$CPATH}" LIBRARY_PATH="$within/lib${LIBRARY_PATH:+:$LIBRARY_PATH}"
done
export LD_RUN_PATH="${LD_RUN_PATH:+$LD_RUN_PATH:}$CONDA_PREFIX/lib"
export XDG_CONFIG_DIRS="${XDG_CONFIG_DIRS:+$XDG_CONFIG_DIRS:}/etc/xdg:/etc"
export XDG_DATA_DIRS="${XDG_DATA_DIRS:+$XDG_DATA_DIRS:}/usr/local/share:/usr/share"
export OCL_ICD_VENDORS="$machines_vendors"
for driver in "$CONDA_PREFIX"/etc/OpenCL/vendors/*.icd; do
	[ -e "$driver" ] && OCL_ICD_VENDORS=${driver%/*} && unset OCL_ICD_FILENAMES
done
for driver in "$CONDA_PREFIX"/*/vulkan/icd.d/*.json; do
	[ -e "$driver" ] && drivers=${drivers:+$drivers:}$driver
done
[ -z "$drivers" ] || export VK_DRIVER_FILES="$drivers" VK_ICD_FILENAMES="$drivers"
[ ! -e "$CONDA_PREFIX/bin/nvcc" ] || export CUDA_HOME="$CONDA_PREFIX"
[ ! -e "$CONDA_PREFIX/bin/python" ] || unset PYTHONPATH'

# activate writes $environment.sh, which gives a command the environment's variables. The scripts that packages
# bring for this are often written for bash.
activate() {
	set -- "$(command -v bash || echo /bin/sh)" -c 'machines_vendors=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors} drivers=
		activation=$(MAMBA_ROOT_PREFIX=$1.root "$0" shell activate -s bash -p "$1") || exit
		eval "$activation" >&2
		eval "$2"
		exec /bin/sh -c "unset HOME PWD OLDPWD SHLVL PS1 _; export -p"' "$micromamba" "$environment" "$ours"
	for variable in $kept; do
		value=$(printenv "$variable") && set -- "$variable=$value" "$@"
	done
	{ echo 'unset PYTHONPATH OCL_ICD_FILENAMES' && env -i HOME="$work/empty" "$@"; } >"$environment.sh"
}

install_packages() {
	[ ! -e "$environment.sh" ] || return
	printf '\n=== %s: install\n%s\n' "$name" "$packages"
	find_tools
	solve "$conda_pins" "$pip_pins" "$python" || solve_afresh || {
		echo "run.sh: the packages of $name cannot be installed" >&2
		exit 2
	}
	activate || exit 2
}

