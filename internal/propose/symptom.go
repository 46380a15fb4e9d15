package propose

import (
	"bytes"

	"gpurepro/internal/manifestedit"
	"gpurepro/repro"
)

// WithSymptom gives a manifest the symptom that its author picked from a run.
func WithSymptom(manifest []byte, s repro.Symptom) ([]byte, error) {
	edited := manifestedit.New(bytes.Replace(manifest, []byte(symptomHint), nil, 1))
	edited.Top().SetSymptom(s)
	return edited.Text()
}
