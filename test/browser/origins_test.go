package browser

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestTheManualsClientWorksOnlyFromAnAllowedOrigin(t *testing.T) {
	manual, err := os.ReadFile("../../docs/workbench.md")
	must(t, err)
	_, client, _ := strings.Cut(string(manual), "```html\n")
	client, _, _ = strings.Cut(client, "```")
	site := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, client) })
	allowed, other := httptest.NewUnstartedServer(site), httptest.NewUnstartedServer(site)
	api := serve(t, "--cors-origin=http://"+allowed.Listener.Addr().String())
	client = strings.NewReplacer("http://localhost:8080", api, "TOKEN", token).Replace(client)
	for _, s := range []*httptest.Server{allowed, other} {
		s.Start()
		t.Cleanup(s.Close)
	}

	p := open(t, allowed.URL)
	p.see("output", "in 4000 draws")
	var mean, mcse float64
	_, err = fmt.Sscanf(p.text("output"), "theta is %f ± %f", &mean, &mcse)
	must(t, err)
	if want := 15.0 / 22; math.Abs(mean-want) > 4*mcse {
		t.Errorf("the mean is %v ± %v, want %v", mean, mcse, want)
	}

	p.do(chromedp.Navigate(other.URL))
	p.see("output", "Failed to fetch")
}
