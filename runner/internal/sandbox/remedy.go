package sandbox

import (
	"cmp"
	"path/filepath"
	"strings"

	"gpurepro/runner/internal/survey"
)

// Remedy lists the commands, for a shell, that should give a machine with no sandbox one. It may know none.
func Remedy(root survey.Root) (commands []string) {
	bwrap, _ := filepath.EvalSymlinks(survey.FirstTool("bwrap"))
	if !filepath.IsAbs(bwrap) {
		bwrap = ""
		commands = append(commands, installCommand(root))
	}
	// Later releases of Ubuntu come with a profile, and two for one program would conflict.
	hasProfile := root.Has("/etc/apparmor.d/bwrap-userns-restrict")
	if root.Sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1" && !hasProfile {
		const file = "/etc/apparmor.d/gpurepro-bwrap"
		profile := `profile gpurepro-bwrap "` + cmp.Or(bwrap, "/usr/bin/bwrap") + `" flags=(unconfined) { userns, }`
		commands = append(commands, "# This lifts the restriction on user namespaces for all that bubblewrap starts.",
			"echo 'abi <abi/4.0>, "+profile+"' | sudo tee "+file, "sudo apparmor_parser --replace "+file)
	}
	for _, setting := range []string{"kernel.unprivileged_userns_clone=1", "user.max_user_namespaces=10000"} {
		if name, _, _ := strings.Cut(setting, "="); root.Sysctl(name) == "0" {
			keep := "echo " + setting + " | sudo tee -a /etc/sysctl.d/60-gpurepro.conf"
			commands = append(commands, keep, "sudo sysctl "+setting)
		}
	}
	return commands
}

func installCommand(root survey.Root) string {
	switch {
	case root.Has("/usr/bin/dnf"):
		return "sudo dnf install bubblewrap"
	case root.Has("/usr/bin/pacman"):
		return "sudo pacman -S bubblewrap"
	case root.Has("/usr/bin/zypper"):
		return "sudo zypper install bubblewrap"
	}
	return "sudo apt-get install bubblewrap"
}
