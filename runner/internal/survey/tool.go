package survey

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// toolTime is how long a tool such as nvidia-smi may take before it counts as failed. It is generous, because a
// driver that nothing keeps loaded takes seconds for each GPU.
const toolTime = time.Minute

// RunTool runs one of the machine's own tools on the host, with env added to its environment. It returns what the
// tool printed, also when it fails.
func RunTool(ctx context.Context, env []string, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), env...), time.Second
	output, err := cmd.Output()
	return string(output), err
}

// FirstTool returns the first of the names or paths that can be run, or "".
func FirstTool(candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// Find returns the pattern's first group, or "" if the text does not match.
func Find(text, pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1])
	}
	return ""
}

// FindInFile is Find for a file's content. A file that cannot be read counts as empty.
func FindInFile(file, pattern string) string {
	content, _ := os.ReadFile(file)
	return Find(string(content), pattern)
}
