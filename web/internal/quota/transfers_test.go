package quota

import (
	"fmt"
	"testing"
)

func TestVisitorsTogetherKeepToTheirShareOfTransfers(t *testing.T) {
	var all transfers
	add := func(address string, bytes int) {
		t.Helper()
		if err := all.add(address, bytes); err != nil {
			t.Fatal(err)
		}
	}
	for i := range totalTransferBytes / AddressTransferBytes {
		add(fmt.Sprint(i), AddressTransferBytes)
	}
	if all.add("late", 1) == nil {
		t.Error("there is no bound")
	}
	add("0", -AddressTransferBytes)
	add("late", 1)
}
