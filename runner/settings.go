package runner

import (
	"regexp"
	"slices"

	"gpurepro/internal/words"
	"gpurepro/runner/internal/sandbox"
)

// maxSettingLength keeps the machine's description within what a server takes.
const maxSettingLength = 200

// anyPath matches a path with what comes before it, which may be a compiler's option as in -I/usr/include.
var anyPath = regexp.MustCompile(`(^|[\s=:,;'"(])(-[A-Za-z]+)?((?:~\w*|\.\.?)?/[^\s:,;'"()]*)`)

// publicFolders hold the system's and the vendors' files, whose names say nothing of the machine's owner.
var publicFolders = []string{"/usr", "/bin", "/lib", "/lib64", "/etc", "/dev", "/sys", "/proc"}

// vendorsFolder matches those that the makers' installers create.
var vendorsFolder = regexp.MustCompile(`^/opt/(rocm|amdgpu|intel|nvidia|cuda)\b`)

// ownersSettings lists, as NAME=value, the owner's variables that commands get, in words that may be made public.
func (r *Runner) ownersSettings() (settings []string) {
	for name, value := range ownersVariables() {
		settings = append(settings, name+"="+words.Clip(r.Anonymous(value), maxSettingLength))
	}
	slices.Sort(settings)
	return settings
}

func withoutPrivatePaths(text string) string {
	return anyPath.ReplaceAllStringFunc(text, func(match string) string {
		parts := anyPath.FindStringSubmatch(match)
		path := parts[3]
		isWithin := func(folder string) bool { return sandbox.Within(path, folder) }
		isAddress := parts[1] == ":" && len(path) > 1 && path[:2] == "//"
		if isAddress || vendorsFolder.MatchString(path) || slices.ContainsFunc(publicFolders, isWithin) {
			return match
		}
		return parts[1] + parts[2] + "[path]"
	})
}
