// Package browser tests the pages in headless Chromium. It is a module of its own, so that the
// product neither depends on chromedp nor needs a browser for its other tests.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/chainmill/chainmill/pkg/server"
)

const (
	token = "a-token-for-the-browser-tests"
	// patience only ends a test that has failed.
	patience = time.Minute
)

// start starts a server without tokens. Its flags override the usual ones.
func start(t *testing.T, flags ...string) *server.Server {
	t.Helper()
	s, err := server.Start(append([]string{"--addr=127.0.0.1:0", "--data-dir=" + t.TempDir(), "--workers=2", "--log-level=error"}, flags...)...)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// serve starts a server that needs the token, and returns its URL.
func serve(t *testing.T, flags ...string) string {
	t.Helper()
	return start(t, append(flags, "--tokens-file="+file(t, "tokens", "owner "+token))...).URL
}

func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// page is a tab in a browser of its own. An exception or a breach of its security policy fails the test.
type page struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, url string) page {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || message.Source == "security" {
				t.Error(message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); release(); <-read })
	p := page{t, ctx}
	p.do(chromedp.Navigate(url))
	return p
}

// workbench opens the workbench of a new server, and gives the token when it is asked for.
func workbench(t *testing.T) page {
	t.Helper()
	p := open(t, serve(t))
	p.do(chromedp.WaitVisible(chromedp.CSS("#token[open]")))
	_, err := chromedp.RunResponse(p.ctx, chromedp.KeyEvent(token+kb.Enter))
	must(t, err)
	p.see("#verdict", "The model is valid")
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, stop := context.WithTimeout(p.ctx, patience)
	defer stop()
	must(p.T, chromedp.Do(ctx, steps...))
}

func value[T any](p page, expression string) T {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	must(p.T, err)
	return result
}

func (p page) text(selector string) string {
	p.Helper()
	return value[string](p, fmt.Sprintf("document.querySelector(%q).textContent", selector))
}

func (p page) waitFor(condition string) {
	p.Helper()
	for deadline := time.Now().Add(patience); !value[bool](p, "Boolean("+condition+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("never true: %s\n%s", condition, value[string](p, "document.body.innerText"))
		}
	}
}

// see waits until a visible element has some words.
func (p page) see(selector, words string) {
	p.Helper()
	p.waitFor(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))", selector, words))
}

// press focuses an element and presses a key, so that every test is also one of the keyboard.
func (p page) press(selector, key string) {
	p.Helper()
	p.do(chromedp.WaitVisible(chromedp.CSS(selector)), chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(key))
}

// write replaces the text of a field.
func (p page) write(selector, text string) {
	p.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.Evaluate[chromedp.Void]("document.activeElement.select()"), chromedp.KeyEvent(kb.Backspace+text))
}

// paste is write for a long text, which would take seconds to type.
func (p page) paste(selector, text string) {
	p.Helper()
	p.write(selector, "")
	value[bool](p, fmt.Sprintf(`document.execCommand("insertText", false, %q)`, text))
}

// download presses a button and returns the file that is saved.
func (p page) download(selector string) string {
	p.Helper()
	dir := p.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: dir, EventsEnabled: new(true)})
	must(p.T, err)
	ctx, stop := context.WithTimeout(p.ctx, patience)
	defer stop()
	events := chromedp.BrowserEvents(ctx, browser.DownloadProgress)
	p.press(selector, kb.Enter)
	for event, err := range events {
		must(p.T, err)
		if event.State == browser.DownloadProgressStateCompleted {
			content, err := os.ReadFile(filepath.Join(dir, event.GUID))
			must(p.T, err)
			return string(content)
		}
	}
	p.Fatal("nothing was saved")
	return ""
}

func (p page) fitsAPhone() {
	p.Helper()
	p.do(chromedp.EmulateViewport(360, 740))
	if width := value[int](p, "document.documentElement.scrollWidth"); width > 360 {
		p.Errorf("the page is %d pixels wide on a screen of 360", width)
	}
}
