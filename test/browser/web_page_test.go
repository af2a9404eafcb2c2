package browser

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestTheExamplePageWorksOnlyFromAnAllowedOrigin(t *testing.T) {
	site := func() string {
		s := httptest.NewServer(http.FileServer(http.Dir("../../examples/web-page")))
		t.Cleanup(s.Close)
		return s.URL
	}
	allowed, other := site(), site()
	unguarded, guarded := start(t, "--cors-origin="+allowed).URL, serve(t, "--cors-origin="+allowed)
	p := open(t, allowed)
	run := func(server, draws string) {
		p.waitFor(`!document.querySelector("[name=run]").disabled`)
		p.write("[name=server]", server)
		p.write("[name=draws]", draws)
		p.press("[name=run]", kb.Enter)
	}
	answers := func() {
		p.see("output", "B is better")
		var chance, mcse float64
		_, err := fmt.Sscanf(p.text("output"), "B is better with probability %f ± %6f", &chance, &mcse)
		must(t, err)
		// The chance that Beta(30, 22) exceeds Beta(22, 30), by R's integrate.
		if want := 0.943643; math.Abs(chance-want) > 4*mcse {
			t.Errorf("the probability is %v ± %v, want %v", chance, mcse, want)
		}
		p.waitFor(`document.querySelector("img:not([hidden])")?.naturalWidth`)
	}

	run(unguarded, "5000")
	answers()

	run(guarded, "5000")
	p.see("output", "token")
	p.write("[name=token]", token)
	run(guarded, "5000")
	answers()

	run(guarded, "2000000")
	p.waitFor(`((bar) => bar.position > 0 && bar.position < 1)(document.querySelector("progress"))`)
	p.press("[name=stop]", kb.Enter)
	p.see("output", "Stopped")

	p.do(chromedp.Navigate(other))
	run(unguarded, "5000")
	p.see("output", "--cors-origin "+other)
}
