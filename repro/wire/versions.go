package wire

import "gpurepro/repro"

// MaxVersions is how many versions one list may have. An agent sends the latest.
const MaxVersions = 4096

// A VersionQuery asks an agent with repro.FeatureVersions which versions it could run a sweep over.
// The server cannot tell, since it may have no package tools, and mirrors are the owner's.
type VersionQuery struct {
	Sweep string `json:"sweep"`
	Seat  string `json:"seat"`
	// Source is "packages" or "pip", as in a manifest. With none, the query is for the CUDA toolkit.
	Source  string `json:"source,omitempty"`
	Package string `json:"package,omitempty"`
}

// A VersionList answers a VersionQuery.
type VersionList struct {
	Sweep    string   `json:"sweep"`
	Versions []string `json:"versions,omitempty"`
	Problem  string   `json:"problem,omitempty"` // why there are none, as in "does not allow installs"
}

// A Prefetch is what the next run of a sweep will install. An agent may do that early, or ignore it.
type Prefetch struct {
	Packages []repro.Packages `json:"packages,omitempty"`
	Toolkit  string           `json:"toolkit,omitempty"`
}
