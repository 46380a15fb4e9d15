package dispatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gpurepro/internal/usage"
	"gpurepro/repro/wire"
)

const (
	// maxSeats is the most pairs of GPU and toolkit that an agent may offer, or it is turned away.
	maxSeats = 256
	// maxListed is the most presets, held runs or features that a hello may list, or it is turned away.
	maxListed = 1024
	// maxListedBytes is the room for each of those, on average. A preset's hash takes all of it.
	maxListedBytes = 64
	// maxModulesBytes is the room for a hello's Python modules, which a few thousand fit.
	maxModulesBytes = 128 << 10
	// maxSentence is how many characters of an agent's reason are kept. It also bounds a hello's labels.
	maxSentence = 1000

	// These bound the values in one message, past which the link is closed. No honest message meets
	// them: its shortest object has 22 bytes, and a batch is closed after a megabyte.
	maxObjects     = 1 << 17
	bytesPerObject = 16
	maxCommas      = 1 << 20
)

// decode refuses a message of countless empty values, which would take a hundred times its size in memory.
func decode(text []byte) (message wire.FromAgent, err error) {
	objects, commas, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{':
			objects++
		case c == ',':
			commas++
		}
	}
	if objects > min(maxObjects, 64+len(text)/bytesPerObject) || commas > maxCommas {
		return message, errors.New("a message has more values than any honest one")
	}
	err = json.Unmarshal(text, &message)
	return message, err
}

func checkHello(hello *wire.Hello) error {
	if hello == nil {
		return errors.New("the first message must be a hello")
	}
	if err := wire.CheckVersions(hello.Version, wire.Version); err != nil {
		return err
	}
	if hello.Name != "" {
		if err := wire.CheckName(hello.Name); err != nil {
			return fmt.Errorf("--name: %w", err)
		}
	}
	labels := hello.Release + hello.Instance + string(hello.Accept)
	if len(labels) > maxSentence || tooLong(hello.Holding) || tooLong(hello.Presets) || tooLong(hello.Features) {
		return errors.New("the hello is too long")
	}
	// A machine may honestly have more modules. It is then told from others by its configuration alone.
	if text, _ := json.Marshal(hello.Modules); len(text) > maxModulesBytes {
		hello.Modules = nil
	}
	return checkStatus(hello.Status)
}

func tooLong[T ~string](list []T) bool {
	size := 0
	for _, item := range list {
		size += len(item)
	}
	return len(list) > maxListed || size > maxListed*maxListedBytes
}

func checkStatus(status wire.Status) error {
	if len(status.Seats) == 0 || len(status.Seats) > maxSeats {
		return fmt.Errorf("an agent must offer from 1 to %d pairs of GPU and toolkit", maxSeats)
	}
	for i, offered := range status.Seats {
		if len(offered.ID) > maxSentence {
			return errors.New("a seat's id is too long")
		}
		if err := usage.CheckMachine(offered.Machine); err != nil {
			return err
		}
		status.Seats[i].Unavailable = sentence(offered.Unavailable)
	}
	return nil
}

// sentence makes an agent's words fit into a sentence of ours: one bounded line, with no full stop.
func sentence(text string) string {
	return strings.TrimSuffix(fmt.Sprintf("%.*s", maxSentence, strings.Join(strings.Fields(text), " ")), ".")
}
