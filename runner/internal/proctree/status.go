package proctree

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Threads lists the threads of the process that id, a process or a thread, belongs to.
func Threads(id int) []int { return Numbered(fmt.Sprint("/proc/", id, "/task")) }

// Figures gives the fields of a thread's status that are numbers, with sizes in bytes. A thread that has ended
// has no sizes.
func Figures(id int) map[string]int64 {
	status, _ := os.ReadFile(fmt.Sprint("/proc/", id, "/status"))
	figures := map[string]int64{}
	for line := range strings.Lines(string(status)) {
		name, value, _ := strings.Cut(line, ":")
		value, inKilobytes := strings.CutSuffix(strings.TrimSpace(value), " kB")
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			continue
		}
		if inKilobytes {
			number <<= 10
		}
		figures[name] = number
	}
	return figures
}

// LiveThread returns a thread under whose id /proc shows the memory and files of a process, or 0 if it has none.
// The process's own id shows neither once its main thread has ended, as by pthread_exit.
func LiveThread(process int) int {
	for _, thread := range Threads(process) {
		if Figures(thread)["VmSize"] > 0 {
			return thread
		}
	}
	return 0
}
