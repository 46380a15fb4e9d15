package manual

// A Part is the pages for one kind of reader.
type Part struct {
	Readers string
	Pages   []string // their names
}

// Contents lists every page.
var Contents = []Part{
	{Readers: "Reporters", Pages: []string{"writing-a-repro", "proposals", "manifest", "packages", "devices", "presets"}},
	{Readers: "Finding the cause", Pages: []string{"sweeps", "shrinking", "fixes", "stacks", "generated-code", "diagnose"}},
	{Readers: "Readers", Pages: []string{"report-page", "timeline", "sharing"}},
	{Readers: "Owners of machines", Pages: []string{"agents", "people", "sandbox", "threat-model"}},
	{Readers: "Operators", Pages: []string{"deploy", "backup", "limits", "platforms"}},
	{Readers: "Programmers", Pages: []string{"api", "architecture", "performance"}},
}
