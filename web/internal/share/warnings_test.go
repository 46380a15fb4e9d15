package share

import (
	"bytes"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/store"
)

func wantAll(t *testing.T, where, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s does not say %q:\n%s", where, phrase, text)
		}
	}
}

func TestAWarningTravelsWithItsVerdict(t *testing.T) {
	s := subject(t, reprotest.NearMiss(t))
	phrases := []string{"printed “FAILED: result wrong after 251.3 ms”", "up to 45% of attempts."}
	for _, site := range Sites {
		wantAll(t, site.Name(), Post(s, site), phrases...)
	}
	wantAll(t, "the bundle", s.readme(), phrases...)
	wantAll(t, "the description", Description(s), phrases...)
	wantAll(t, "the badge", string(Badge([]store.Run{{Result: s.Result}})), warn.foreground)

	encoded, _ := Card(s)
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	if got := color.RGBAModel.Convert(picture.At(5, 5)); got != (color.RGBA{R: 0x80, G: 0x52, A: 0xff}) {
		t.Errorf("the card's colour is %v, and not that of a warning", got)
	}
}

func TestALongReasonKeepsHowSureItIs(t *testing.T) {
	s := crowded(t)
	const sure = "There is no control, so the symptom may have another cause."
	wantAll(t, "the description", Description(s), sure)
	wantAll(t, "the post", s.opening(GitHub), sure)
	wantAll(t, "the card", reasonOnTwoLines(face(regular(), 26), s.explanation()), sure)

	s.Result.Warnings = []string{strings.Repeat("long ", 100), "another"}
	if got := Description(s); length(got) > maxDescription || !strings.Contains(got, "Warning 1 of 2") {
		t.Errorf("%d characters: %q", length(got), got)
	}
}

func TestPostsAndCardsGiveEndingsRatiosAndLastErrors(t *testing.T) {
	const endings, lastError = "3× SIGABRT, 2× SIGSEGV, 1× timeout, 1× exit 0", "double free or corruption (out)"
	const ratio = "4.00× old (attempts 3.90 to 4.10; 95% interval 3.76 to 4.26)"
	race, slowdown := subject(t, reprotest.Race(t)), subject(t, reprotest.Slowdown(t))
	for _, site := range Sites {
		wantAll(t, site.Name(), Post(race, site), endings, lastError)
		wantAll(t, site.Name(), Post(slowdown, site), ratio, "after an unjudged warm-up")
	}
	wantAll(t, "the card", strings.Join(cardDetails(race.cardCases()[0]), "\n"), endings, lastError)
	wantAll(t, "the card", strings.Join(cardDetails(slowdown.cardCases()[0]), "\n"), ratio)
}
