package manual

// A Part is the pages for one kind of reader.
type Part struct {
	Readers string
	Pages   []string // their names
}

// Contents lists every page.
var Contents = []Part{
	{Readers: "Reporters", Pages: []string{"writing-a-repro", "proposals", "manifest", "packages", "presets"}},
	{Readers: "Maintainers", Pages: []string{"sweeps", "stacks", "generated-code", "diagnose", "shrinking", "fixes"}},
	{Readers: "Readers", Pages: []string{"report-page", "timeline", "sharing"}},
	{Readers: "Owners of machines", Pages: []string{"agents", "devices", "people", "sandbox", "threat-model"}},
	{Readers: "Operators", Pages: []string{"deploy", "backup", "limits", "platforms"}},
	{Readers: "Programmers", Pages: []string{"api", "architecture", "performance"}},
}
