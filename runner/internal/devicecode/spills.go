package devicecode

import (
	"regexp"

	"gpurepro/repro"
)

var ptxasAccount = regexp.MustCompile(`Compiling entry function '\S+' for '(\w+)'|` +
	`Function properties for (\S+)\n.* (\d+) bytes spill stores, (\d+) bytes spill loads(?:\n.*Used (\d+) registers)?`)

// A spillKey with no registers stands for any number of them, since linking can raise it.
type spillKey struct {
	symbol, arch string
	registers    int
}

// A spillTable has nil where a build compiled a function twice with different results.
type spillTable map[spillKey]*repro.Spills

// readSpills reads what ptxas -v prints, since no built file records spills.
func readSpills(text string) spillTable {
	table, arch := spillTable{}, ""
	for _, m := range ptxasAccount.FindAllStringSubmatch(text, -1) {
		if m[1] != "" {
			arch = m[1]
			continue
		}
		spills := repro.Spills{Stores: repro.Size(number(m[3])), Loads: repro.Size(number(m[4]))}
		for _, registers := range []int{number(m[5]), 0} {
			key := spillKey{symbol: m[2], arch: arch, registers: registers}
			if earlier, known := table[key]; !known {
				table[key] = &spills
			} else if earlier != nil && *earlier != spills {
				table[key] = nil
			}
		}
	}
	return table
}

func (t spillTable) of(f *function, registers int) *repro.Spills {
	if spills, known := t[spillKey{symbol: f.symbol, arch: f.arch, registers: registers}]; known {
		return spills
	}
	return t[spillKey{symbol: f.symbol, arch: f.arch}]
}
