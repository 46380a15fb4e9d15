package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gpurepro/runner/internal/machinetest"
)

func TestStockUbuntuIsToldToInstallBubblewrapAndAllowIt(t *testing.T) {
	tree := machinetest.New(t)
	tree.Write("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
		"/proc/sys/kernel/unprivileged_userns_clone", "1", "/bin/sudo", "#!/bin/sh\necho \"$*\"\n[ $1 != tee ] || /bin/cat")
	t.Setenv("PATH", tree.Path("/bin"))
	shell := exec.Command("/bin/sh", "-ec", strings.Join(Remedy(tree.Root), "\n"))
	shell.Stderr = os.Stderr
	got, err := shell.Output()
	const want = `apt-get install bubblewrap
tee /etc/apparmor.d/gpurepro-bwrap
abi <abi/4.0>, profile gpurepro-bwrap "/usr/bin/bwrap" flags=(unconfined) { userns, }
apparmor_parser --replace /etc/apparmor.d/gpurepro-bwrap
`
	if string(got) != want || err != nil {
		t.Errorf("sudo was given (%v):\n%s", err, got)
	}
	tree.Write("/etc/apparmor.d/bwrap-userns-restrict", "")
	if commands := Remedy(tree.Root); len(commands) != 1 {
		t.Errorf("beside the system's own profile, the commands are %q", commands)
	}
}
