package handlers

import (
	"encoding/json"
	"net/http"

	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/library"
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
	return c.reply(http.StatusOK, map[string][]library.Function{"functions": library.Functions()})
}
