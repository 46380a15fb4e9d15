package propose

// maxBlockBytes keeps the search quick: a longer function is not searched.
const maxBlockBytes = 64 << 10

// needsDeviceRuntime looks for what only links as relocatable device code: a launch or a runtime
// call inside device code, or a device symbol from another file.
func needsDeviceRuntime(code string) bool {
	deviceCall := expression(
		`<<<|\bcuda(Mem(set|cpy)\w*Async|Stream\w+|Event\w+|Malloc|Free|GetLastError|LaunchDevice)\s*\(`)
	for _, at := range expression(`__(global|device)__[^;{=]*\)\s*\{`).FindAllStringIndex(code, maxMatches) {
		if deviceCall.MatchString(block(code[at[1]:])) {
			return true
		}
	}
	return matches(`extern\s+__(device|constant)__`, code)
}

// block takes the code after an opening brace, and returns it up to the matching closing brace.
func block(code string) string {
	depth := 1
	for i, c := range code[:min(len(code), maxBlockBytes)] {
		if c == '{' {
			depth++
		} else if c == '}' {
			depth--
			if depth == 0 {
				return code[:i]
			}
		}
	}
	return ""
}
