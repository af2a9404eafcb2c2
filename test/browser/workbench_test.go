package browser

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	program = `[aria-label="Stan program"]`
	data    = `textarea[aria-label="Data"]`
	// coin has the posterior Beta(7, 5) after 6 heads in 10.
	coin = `data { int N; array[N] int y; }
parameters { real<lower=0, upper=1> theta; }
model { y ~ bernoulli(theta); }`
)

func TestWriteFixRunWatchAndDownload(t *testing.T) {
	p := workbench(t)
	p.write(program, strings.Replace(coin, "(theta)", "(thta)", 1))
	p.see(".editor .notice", "thta")
	if line := p.text(`[data-pointer="/model/stan"] .marker:not([hidden])`); line != "3" {
		t.Errorf("line %s is marked, want 3", line)
	}
	// The message's link selects the word, so typing replaces it.
	p.press(".editor .notice button", kb.Enter+"theta")
	p.see("#verdict", "The model is valid")

	const label = `<img src=x onerror="alert(1)">`
	p.write(data, `{"N": 10, "y": [1, 0, 1, 1, 0, 1, 0, 1, 0, 1]}`)
	p.write("[name=label]", label)
	p.write("[name=thin]", "2000")
	p.write("[name=draws]", "500000")
	p.press("#run", kb.Enter)
	p.see("#job h2", label)
	p.see("#job figcaption", "theta")
	p.waitFor(`document.querySelector("#job canvas")?.width`)
	p.waitFor(fmt.Sprintf(`document.querySelector("progress").value > %v + 20 * 2000`, value[float64](p, `document.querySelector("progress").value`)))
	p.press("#cancel", kb.Enter)
	p.see("#job .notice", "stopped early")

	p.write("[name=label]", "whole")
	p.write("[name=thin]", "")
	p.write("[name=draws]", "1000")
	p.write("[name=seed]", "1")
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.see("#job .notice", "Converged. 4,000 draws")
	rows, err := csv.NewReader(strings.NewReader(p.download("#download"))).ReadAll()
	must(t, err)
	if len(rows) != 4001 || !slices.Contains(rows[0], "theta") {
		t.Errorf("the download has %d rows under %v", len(rows), rows[0])
	}
	p.fitsAPhone()

	p.press("#history li:last-child a", kb.Enter)
	p.see("#job h2", label)
	p.see("#job .state", "cancelled")
	if urls := value[string](p, `performance.getEntries().map((entry) => entry.name).join(" ")`); strings.Contains(urls, token) {
		t.Errorf("the token is in a URL: %s", urls)
	}
}

func TestEveryExampleRuns(t *testing.T) {
	p := workbench(t)
	for i, label := range value[[]string](p, `[...document.querySelectorAll("#example option:enabled")].map((option) => option.text)`) {
		if i > 0 {
			p.press("#example", kb.ArrowDown)
		}
		p.write("[name=thin]", "")
		p.press("#run", kb.Enter)
		p.see("#job h2", label)
		p.see("#job .state", "succeeded")
		p.see("#job th", "R-hat")
	}
}

func TestTheFormLosesNothingOfAnEarlierRequest(t *testing.T) {
	p := workbench(t)
	p.write(data, "")
	paths, err := filepath.Glob("../../examples/requests/*.json")
	must(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		// Only the request matters, so the job is stopped at once.
		job, err := chromedp.Run(p.ctx, chromedp.Evaluate[struct {
			ID      string
			Request map[string]any
		}](fmt.Sprintf(`fetch("v1/jobs", {method: "POST", headers: {Authorization: "Bearer %s"},
			body: JSON.stringify({...%s, label: %q, timeout: "1ms"})}).then((reply) => reply.json())`, token, text, path), chromedp.EvalAwaitPromise))
		must(t, err)
		value[string](p, fmt.Sprintf("location.hash = %q", job.ID))
		p.see("#job h2", path)
		p.see("#job button", "Edit a copy")
		command := value[string](p, `for (const button of ["#job button", "#show-curl", "#curl button"]) document.querySelector(button).click();
			document.querySelector("#curl-text").textContent`)
		_, body, _ := strings.Cut(strings.TrimSuffix(command, "'"), "-d '")
		var copied map[string]any
		must(t, json.Unmarshal([]byte(body), &copied))
		if !reflect.DeepEqual(copied, job.Request) {
			t.Errorf("%s became\n%v, not\n%v", path, copied, job.Request)
		}
	}
}

func TestARefusalIsShownAtItsField(t *testing.T) {
	p := workbench(t)
	p.write("[name=max_depth]", "99")
	p.press("#run", kb.Enter)
	p.see(`[data-pointer="/sampler/max_depth"] .error`, "20")
	p.waitFor(`document.activeElement.name === "max_depth"`)

	p.write(data, "{\n\"y\": [1 2]}")
	p.press("#run", kb.Enter)
	p.see("#data .marker", "2")
}

func TestAFileOfDataGivesPlotsDownloadsAndTheSameRunByCurl(t *testing.T) {
	p := workbench(t)
	trials := file(t, "it's, here.csv", "y\n1\n0\n1\n1\n0\n1\n0\n1\n0\n1\n")
	p.write(program, coin)
	p.write(data, "")
	p.write("[name=label]", "it's $HOME")
	p.write("[name=seed]", "1")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{trials}))
	p.press("#run", kb.Enter)
	p.see("#job .notice", "Converged")

	for _, kind := range value[[]string](p, `[...document.querySelectorAll("#job .tabs input")].map((input) => input.value)`) {
		p.press(fmt.Sprintf("#job [value=%s]", kind), " ")
		p.waitFor(fmt.Sprintf(`document.querySelector('.plot img[alt="%s plot"]')?.naturalWidth`, kind))
	}
	for _, choice := range value[[]string](p, `[...document.querySelectorAll("#file option")].map((option) => option.text)`) {
		const zip = "PK\x03\x04"
		if saved := p.download("#download"); !strings.Contains(saved, "theta") && !strings.HasPrefix(saved, zip) {
			t.Errorf("%s: %.200q", choice, saved)
		}
		p.press("#file", kb.ArrowDown)
	}

	p.press("#show-curl", kb.Enter)
	p.see("#curl-text", "curl")
	command := exec.CommandContext(t.Context(), "sh", "-c", p.text("#curl-text"))
	command.Dir, command.Env = filepath.Dir(trials), append(os.Environ(), "TOKEN="+token)
	reply, err := command.Output()
	must(t, err)
	var job struct {
		Label  string
		Result struct {
			Summary []struct {
				Mean float64
				MCSE float64 `json:"mcse_mean"`
			}
		}
	}
	must(t, json.Unmarshal(reply, &job))
	if job.Label != "it's $HOME" {
		t.Fatalf("curl got %s", reply)
	}
	theta := job.Result.Summary[0]
	if math.Abs(theta.Mean-7.0/12) > 4*theta.MCSE {
		t.Errorf("theta is %v, want 7/12", theta)
	}
	p.see("#job td", fmt.Sprintf("%.3f", theta.Mean))
}

func TestASpreadsheetIsFittedComparedAndContinued(t *testing.T) {
	p := workbench(t)
	example := func(name string) string {
		text, err := os.ReadFile("../../examples/seedlings/" + name)
		must(t, err)
		return string(text)
	}
	sheet := file(t, "heights.csv", example("heights.csv"))
	choose := chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{sheet})
	p.do(choose)
	p.waitFor(fmt.Sprintf(`document.querySelector(%q).value === ""`, data))
	p.paste(program, example("pooled.stan"))
	p.write("[name=label]", "pooled")
	p.write("[name=seed]", "1")
	p.press("#run", kb.Enter)
	p.see("#request .notice", "row 20")

	must(t, os.Chtimes(sheet, time.Time{}, time.Now().Add(time.Hour)))
	p.press("#run", kb.Enter)
	p.see("#refusal", "heights.csv has changed")
	p.do(choose)
	p.press("[name=missing]", " ")
	p.press("#run", kb.Enter)
	p.see(`[aria-label="LOO"] th`, "pooled")

	p.paste(program, example("hierarchical.stan"))
	p.write("[name=label]", "hierarchical")
	p.press("#run", kb.Enter)
	p.see(`[aria-label="LOO"] th`, "hierarchical")
	p.see(`[aria-label="Labels"] td`, "Bad Tölz")
	p.press("[name=rival]", kb.ArrowDown)
	p.see(`[aria-label="LOO"] tr:nth-child(2)`, "pooled-3")

	p.write("[name=more]", "500"+kb.Enter)
	p.see("#job .notice", "6,000 draws")
}

func TestAStudyOfStepsHasItsFigure(t *testing.T) {
	p := workbench(t)
	p.press("#options summary", kb.Enter)
	p.press("[name=response]", kb.ArrowDown)
	p.press("#run", kb.Enter)
	p.waitFor(`document.querySelector('.plot img[alt="per_step plot"]')?.naturalWidth`)
}

func TestAJobIsFollowedAcrossARestart(t *testing.T) {
	directory := "--data-dir=" + t.TempDir()
	first := start(t, directory)
	p := open(t, first.URL)
	p.see("#verdict", "The model is valid")
	p.write("[name=thin]", "100000")
	p.press("#run", kb.Enter)
	p.see("#job .state", "running")
	must(t, first.Close())
	p.see("#job .notice", "not answering")

	start(t, directory, "--addr="+strings.TrimPrefix(first.URL, "http://"))
	p.waitFor(`!document.querySelector("#job .notice")`)
	p.press("#cancel", kb.Enter)
	p.see("#job .state", "cancelled")
}

func TestATokenThatNoHeaderCanCarryIsNotKept(t *testing.T) {
	p := workbench(t)
	p.press("#open-token", kb.Enter)
	p.write("#token-text", "pasted…"+kb.Enter)
	p.waitFor(fmt.Sprintf(`document.querySelector("#token[open] :invalid") && sessionStorage.token === %q`, token))
}

func TestTheReferenceHasItsRoutesAndEveryLinkLands(t *testing.T) {
	p := open(t, serve(t)+"/reference")
	p.see("#submitJob", "POST /v1/jobs")
	p.see("#schema-Sampler_nuts", "target_acceptance")
	if lost := value[[]string](p, `[...document.links].map((a) => a.hash.slice(1)).filter((id) => id && !document.getElementById(id))`); len(lost) > 0 {
		t.Errorf("links lead nowhere: %v", lost)
	}
	p.fitsAPhone()
}
