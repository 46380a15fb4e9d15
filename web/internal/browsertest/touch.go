package browsertest

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Phone makes the tab a touch screen, 380 pixels wide.
func (b *Browser) Phone() {
	b.t.Helper()
	Run(b, chromedp.EmulateViewport(380, 800, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// Fingers are the places, as x and y, of all that touch the screen at one moment.
type Fingers [][2]float64

// Touch puts fingers down, moves them through any further places, and lifts them.
func (b *Browser) Touch(moments ...Fingers) {
	b.t.Helper()
	for i, fingers := range append(moments, nil) {
		event := input.DispatchTouchEventParams{Type: "touchMove", TouchPoints: []*input.TouchPoint{}}
		if i == 0 {
			event.Type = "touchStart"
		} else if fingers == nil {
			event.Type = "touchEnd"
		}
		for _, at := range fingers {
			event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: at[0], Y: at[1]})
		}
		if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, event); err != nil {
			b.t.Fatal(err)
		}
	}
}
