package manifestedit

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/repro"
)

type object = map[string]any

// A writer writes values as TOML, in any of the ways that TOML allows.
type writer struct {
	*rand.Rand
	comments int
}

func oneOf[T any](w *writer, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *writer) endOfLine() string { return oneOf(w, "\n", "\n", " # [x] = {y}, 'z\n", "\n\n") }

func (w *writer) key(name string) string { return oneOf(w, name, name, `"`+name+`"`) }

func (w *writer) keysOf(values object) []string {
	keys := slices.Sorted(maps.Keys(values))
	w.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

func (w *writer) inline(value any) string {
	var items []string
	opening, closing := "[", "]"
	switch value := value.(type) {
	case object:
		opening, closing = "{", "}"
		for _, key := range w.keysOf(value) {
			items = append(items, w.pairs(w.key(key), value[key])...)
		}
	case []any:
		for _, item := range value {
			items = append(items, w.inline(item))
		}
	case string:
		return oneOf(w, fmt.Sprintf("%q", value), "'''"+value+"'''")
	default:
		return fmt.Sprint(value)
	}
	gap := oneOf(w, "", " ", "\n  ", " # ], }\n\t")
	return opening + gap + strings.Join(items, oneOf(w, ",", gap+",")+gap) + oneOf(w, "", ",") + gap + closing
}

func (w *writer) pairs(key string, value any) (pairs []string) {
	table, isTable := value.(object)
	if !isTable || w.IntN(2) == 0 {
		return []string{key + oneOf(w, " = ", "=", "\t=  ") + w.inline(value)}
	}
	for _, inner := range w.keysOf(table) {
		pairs = append(pairs, w.pairs(key+oneOf(w, ".", " . ")+w.key(inner), table[inner])...)
	}
	return pairs
}

func (w *writer) section(prefix string, values object) string {
	pairs, sections := "", ""
	for _, key := range w.keysOf(values) {
		name := prefix + w.key(key)
		table, isTable := values[key].(object)
		list, _ := values[key].([]any)
		switch asSection := w.IntN(3) > 0; {
		case asSection && isTable:
			sections += "[ " + name + " ]" + w.endOfLine() + w.section(name+".", table)
		case asSection && (key == "case" || key == "metrics"):
			for _, item := range list {
				sections += oneOf(w, "", "# About it.\n") + "[[" + name + "]]" + w.endOfLine()
				sections += w.section(name+".", item.(object))
			}
		default:
			for _, pair := range w.pairs(w.key(key), values[key]) {
				pairs += oneOf(w, "", "  ") + pair + w.endOfLine()
			}
		}
	}
	w.comments++
	return pairs + fmt.Sprintf("\n# keep %d\n\n", w.comments) + sections
}

func (w *writer) settings(values object) object {
	for _, setting := range []object{
		{"repeat": int64(3)}, {"pip": []any{"numpy<2"}}, {"env": object{"A": "1", "B": "#]"}},
		{"symptom": object{"exit": int64(1), "metrics": []any{object{"pattern": "a(.)", "above": int64(1)}}}},
	} {
		if w.IntN(2) == 0 {
			maps.Copy(values, setting)
		}
	}
	return values
}

func (w *writer) manifest() object {
	values := w.settings(object{
		"run": "./main", "about": "x\n[[case]]\n# name = 1\n",
		"params": object{"n": object{"default": int64(1), "min": int64(0), "max": int64(9)}},
	})
	for i := range w.IntN(4) {
		cases, _ := values["case"].([]any)
		values["case"] = append(cases, w.settings(object{"name": fmt.Sprint("case ", i)}))
	}
	return values
}

// edit makes one edit to the text, and the same to the values.
func (w *writer) edit(m *Manifest, top object) {
	cases, _ := top["case"].([]any)
	table, values, chosen := m.Top(), top, w.IntN(len(cases)+1)
	if chosen < len(cases) {
		values = cases[chosen].(object)
		table = m.Case(values["name"].(string))
	}
	switch w.IntN(7) {
	case 0:
		key := oneOf(w, "repeat", "pip", "env", "symptom")
		table.Remove(key)
		delete(values, key)
	case 1, 2:
		for key, value := range oneOf(w, object{"repeat": int64(7)}, object{"pip": []any{"a", "b==1"}},
			object{"env": object{"C": "'\"\n"}}) {
			table.Set(key, value)
			values[key] = value
		}
	case 3:
		table.SetSymptom(repro.Symptom{
			Output: `it's \d`, Any: []repro.Symptom{{Crash: true}, {Exit: "0"}},
			Memory:  &repro.Memory{Of: repro.GPUMemory, Above: "1GiB"},
			Metrics: []repro.Metric{{Pattern: "(.)", Above: "0", Below: "$n"}, {Pattern: "(.)", Below: "0.5"}},
		})
		values["symptom"] = object{
			"output": `it's \d`, "any": []any{object{"crash": true}, object{"exit": int64(0)}},
			"memory": object{"of": "gpu", "above": "1GiB"},
			"metrics": []any{
				object{"pattern": "(.)", "above": int64(0), "below": "$n"}, object{"pattern": "(.)", "below": 0.5},
			},
		}
	case 4:
		name := fmt.Sprint("new ", w.Int())
		m.AddCase(name, repro.Control).Set("run", "true")
		top["case"] = append(cases, object{"name": name, "role": "control", "run": "true"})
	case 5:
		var names []string
		top["case"] = slices.DeleteFunc(cases, func(c any) bool {
			removed := w.IntN(2) == 0
			if removed {
				names = append(names, c.(object)["name"].(string))
			}
			return removed
		})
		m.RemoveCases(names...)
	case 6:
		m.SetDefault(repro.Param{Name: "n", Whole: true}, "4")
		top["params"].(object)["n"].(object)["default"] = int64(4)
	}
}

var keptComment = regexp.MustCompile(`# keep \d+`)

func TestAnEditedManifestLoadsAndDiffersOnlyAsAsked(t *testing.T) {
	for seed := range uint64(1500) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 0))}
		want := w.manifest()
		before := w.section("", want)
		m := New([]byte(before))
		for range 1 + w.IntN(4) {
			w.edit(m, want)
		}
		after, err := m.Text()
		var got object
		if err == nil {
			err = toml.Unmarshal(after, &got)
		}
		if err == nil {
			_, err = repro.Load(repro.Files{repro.ManifestName: after})
		}
		for _, values := range []object{got, want} {
			if cases, _ := values["case"].([]any); len(cases) == 0 {
				delete(values, "case")
			}
		}
		commentsKept := slices.Equal(keptComment.FindAllString(before, -1), keptComment.FindAllString(string(after), -1))
		if err != nil || !reflect.DeepEqual(got, want) || !commentsKept {
			t.Fatalf("seed %d: %v\nbefore:\n%s\nafter:\n%s\ngot  %v\nwant %v", seed, err, before, after, got, want)
		}
	}
}
