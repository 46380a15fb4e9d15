package repro

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// FeatureArtifacts is both the manifest's key and the kind of event.
const FeatureArtifacts Feature = "artifacts"

// The limits on artifacts.
const (
	MaxArtifacts          = 200      // for one step
	MaxArtifactBytes Size = 16 << 20 // for a whole run
)

// An Artifact is a file that a step left. The step's End lists it, and events before that carry its content.
type Artifact struct {
	Name string `json:"name"` // a relative path
	Size Size   `json:"size"`
	// Generated marks a file that we made from a build, where the others were asked for by the manifest.
	Generated bool `json:"generated,omitempty"`
}

// An ArtifactPart is the next bytes of an artifact.
type ArtifactPart struct {
	Name  string `json:"name"`
	Bytes []byte `json:"bytes"`
}

// IsArtifactName reports whether a name is a printable path that stays inside its folder.
func IsArtifactName(name string) bool {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' || r == utf8.RuneError }
	return len(name) <= maxNameBytes && name != "." && fs.ValidPath(name) && !strings.ContainsFunc(name, unfit)
}

func checkArtifacts(all []Artifact) error {
	unfit := func(a Artifact) bool { return !IsArtifactName(a.Name) || a.Size < 0 }
	if len(all) > MaxArtifacts || slices.ContainsFunc(all, unfit) {
		return errors.New("its artifacts are too many, or one has a name that is no plain path")
	}
	return nil
}

// Content returns an artifact's bytes. It has none unless the record was given the events of ArtifactEvent.
func (s *Step) Content(name string) []byte { return s.artifacts[name] }

func (s *Step) addPart(part ArtifactPart) {
	if s.artifacts == nil {
		s.artifacts = map[string][]byte{}
	}
	s.artifacts[part.Name] = append(s.artifacts[part.Name], part.Bytes...)
}
