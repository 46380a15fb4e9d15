package repro

import (
	"bytes"
	"encoding/json"

	"gpurepro/internal/words"
)

type binaryFile struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON writes each file as a string, or as {"base64": "…"} when it is not text.
func (f Files) MarshalJSON() ([]byte, error) {
	encoded := make(map[string]any, len(f))
	for name, content := range f {
		if IsText(content) {
			encoded[name] = string(content)
		} else {
			encoded[name] = binaryFile{Base64: content}
		}
	}
	return json.Marshal(encoded)
}

// UnmarshalJSON reads what MarshalJSON writes. It goes token by token to notice a repeated name.
func (f *Files) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return &Problem{Key: "files", Message: "must be an object of names and contents"}
	}
	*f = Files{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		name := key.(string)
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		content, ok := decodeContent(value)
		if !ok {
			return problemf(`the file %q must be a string or {"base64": "…"} with valid base64`, words.Clip(name, 80))
		}
		if err := f.Add(name, content); err != nil {
			return err
		}
	}
	return nil
}

func decodeContent(value json.RawMessage) ([]byte, bool) {
	if value[0] == '"' {
		var text string
		err := json.Unmarshal(value, &text)
		return []byte(text), err == nil
	}
	var binary binaryFile
	err := json.Unmarshal(value, &binary)
	return binary.Base64, err == nil && binary.Base64 != nil
}
