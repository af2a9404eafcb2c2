package handlers

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/check"
	"github.com/chainmill/chainmill/pkg/engine/dist"
	"github.com/chainmill/chainmill/pkg/engine/library"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

type samplerView struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

func samplers() (views []samplerView) {
	for _, name := range sampler.Names() {
		definition, _ := sampler.Lookup(name)
		views = append(views, samplerView{Name: name, Description: definition.Description, Schema: definition.Schema()})
	}
	return views
}

func listSamplers(c *call) error {
	return c.reply(http.StatusOK, map[string][]samplerView{"samplers": samplers()})
}

func listDistributions(c *call) error {
	return c.reply(http.StatusOK, map[string][]dist.Listing{"distributions": dist.Catalogue()})
}

func listFunctions(c *call) error {
	functions := library.Functions()
	// A function that takes a function has no fixed signatures, so the type checker knows it instead.
	for _, name := range check.HigherOrderNames() {
		functions = append(functions, library.Function{Name: name, Group: "higher-order", Signatures: []string{}})
	}
	slices.SortFunc(functions, func(a, b library.Function) int { return strings.Compare(a.Name, b.Name) })
	return c.reply(http.StatusOK, map[string][]library.Function{"functions": functions})
}
