// Package proctree finds a process's descendants and threads in /proc.
package proctree

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
)

// Descendants yields process ids, parents before their children.
func Descendants(root int) iter.Seq[int] {
	return func(yield func(int) bool) {
		children := listedChildren
		if !kernelListsChildren() {
			children = scanChildren()
		}
		// A process that is adopted during the walk can be listed twice.
		seen := map[int]bool{root: true}
		for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
			for _, child := range children(queue[0]) {
				if seen[child] {
					continue
				}
				seen[child] = true
				queue = append(queue, child)
				if !yield(child) {
					return
				}
			}
		}
	}
}

// kernelListsChildren is false without CONFIG_PROC_CHILDREN, which the kernels of small boards often lack.
var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

func listedChildren(parent int) []int {
	var children []int
	tasks := "/proc/" + strconv.Itoa(parent) + "/task/"
	for _, thread := range Numbered(tasks) {
		list, _ := os.ReadFile(tasks + strconv.Itoa(thread) + "/children")
		children = append(children, numbers(strings.Fields(string(list)))...)
	}
	return children
}

func scanChildren() func(parent int) []int {
	children := map[int][]int{}
	for _, id := range Numbered("/proc") {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/stat")
		if afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(afterName) > 1 {
			parent, _ := strconv.Atoi(string(afterName[1]))
			children[parent] = append(children[parent], id)
		}
	}
	return func(parent int) []int { return children[parent] }
}

// Numbered lists the names in a folder of /proc that are numbers. A folder that has gone has none.
func Numbered(folder string) []int {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) []int {
	var found []int
	for _, word := range words {
		if number, err := strconv.Atoi(word); err == nil {
			found = append(found, number)
		}
	}
	return found
}
