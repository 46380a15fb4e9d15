package runner

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/sandbox"
)

// ownersSecrets lists what would say whose machine this is.
func ownersSecrets(sandboxed bool) capture.Redactor {
	owner, err := user.Current()
	if err != nil {
		owner = &user.User{}
	}
	var secrets capture.Redactor
	for _, home := range []string{os.Getenv("HOME"), owner.HomeDir} {
		target, _ := filepath.EvalSymlinks(home)
		for _, path := range []string{target, filepath.Clean(home)} {
			secret := capture.Secret{Text: path, Replacement: "~"}
			if len(path) > 1 && !slices.Contains(secrets, secret) {
				secrets = append(secrets, secret)
			}
		}
	}
	host, _ := os.Hostname()
	return append(secrets, secretNames(host, owner.Username, sandboxed)...)
}

// cardsSecrets lists what would say which physical cards these are.
func cardsSecrets(gpus []gpu.Device, serials []string) (secrets capture.Redactor) {
	for _, device := range gpus {
		secrets = append(secrets, capture.UUIDSecret(device.UUID), capture.UUIDSecret(device.PartOf))
	}
	for _, serial := range serials {
		secrets = append(secrets, capture.Secret{Text: serial, Replacement: "[serial]"})
	}
	return secrets
}

// secretNames lists the host's and the user's names. A sandbox has names of its own, so in one the owner's can
// show only as part of a path.
func secretNames(host, username string, sandboxed bool) (secrets capture.Redactor) {
	shortHost, _, _ := strings.Cut(host, ".")
	names := []capture.Secret{
		{Text: host, Replacement: "[host]"},
		{Text: shortHost, Replacement: "[host]"},
		{Text: username, Replacement: "[user]"},
	}
	for _, name := range names {
		if slices.Contains([]string{"", "root", "localhost", sandbox.User}, name.Text) {
			continue
		}
		if sandboxed {
			name = capture.Secret{Text: "/" + name.Text, Replacement: "/" + name.Replacement}
		}
		secrets = append(secrets, name)
	}
	return secrets
}
