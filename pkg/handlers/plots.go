package handlers

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/plot"
)

// bytesPerPanel bounds the memory of drawing one.
const bytesPerPanel = 2 << 20

var figureFormats = []string{"svg", "png", "json"}

func (s *service) getPlot(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	name, format := chi.URLParam(c.request, "kind"), chi.URLParam(c.request, "format")
	var names []string
	for _, kind := range plot.Kinds {
		names = append(names, kind.Name)
	}
	if names = append(names, perStep); !slices.Contains(names, name) {
		return notFound(unknown("plot", name, names))
	} else if !slices.Contains(figureFormats, format) {
		return notFound(unknown("format", format, figureFormats))
	}
	var figure plot.Figure
	if name == perStep {
		figure, err = s.perStepFigure(c, job)
	} else {
		figure, err = s.drawsFigure(c, job, tables, plot.Kinds[slices.Index(names, name)])
	}
	if err != nil {
		return err
	}
	return s.replyFigure(c, figure, format)
}

func (s *service) drawsFigure(c *call, job jobs.Job, tables *sampling.Tables, kind plot.Kind) (plot.Figure, error) {
	request, err := newPlotRequest(kind, tables, c.query)
	if err != nil {
		return plot.Figure{}, err
	}
	return s.figure(c, job, request)
}

func notFound(fault *jobs.Fault) error {
	fault.Code = jobs.NotFound
	return fault
}

// replyFigure sends a figure in one of figureFormats.
func (s *service) replyFigure(c *call, figure plot.Figure, format string) error {
	write, contentType := figure.WriteSVG, "image/svg+xml"
	switch format {
	case "json":
		return c.reply(http.StatusOK, figure)
	case "png":
		write, contentType = figure.WritePNG, "image/png"
	}
	var image bytes.Buffer
	_, err := analyse(s, c, float64(len(figure.Panels)*bytesPerPanel), func(poll model.Poll) (struct{}, error) { return struct{}{}, write(&image, poll) })
	if err == nil {
		send(c, http.StatusOK, contentType, image.Bytes())
	}
	return err
}

// allFigures returns each kind of plot that a job has.
func (s *service) allFigures(c *call, job jobs.Job) (map[string]plot.Figure, error) {
	tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
	if err != nil {
		return nil, err
	}
	defer tables.Close()
	figures := map[string]plot.Figure{}
	for _, kind := range plot.Kinds {
		request, err := newPlotRequest(kind, tables, nil)
		if err != nil {
			continue // the job has nothing of this kind
		}
		if figures[kind.Name], err = s.figure(c, job, request); err != nil {
			return nil, err
		}
	}
	return figures, nil
}

type plotRequest struct {
	kind   plot.Kind
	source plot.Source
	note   string
}

func newPlotRequest(kind plot.Kind, tables *sampling.Tables, q query) (r plotRequest, err error) {
	recorded := engine.KindDraws
	if kind.Name == "proposals" {
		recorded = run.KindProposals
	}
	chosen, err := chooseFrom(tables, recorded, q)
	if err != nil {
		return r, err
	}
	variables := chosen.variables
	if _, named := q["variables"]; !named {
		if recorded == run.KindProposals {
			variables = variables[:slices.Index(chosen.draws.Variables(), "accepted")]
		}
		if len(variables) > kind.Usual {
			r.note = fmt.Sprintf("The first %d of %d variables.", kind.Usual, len(variables))
			variables = variables[:kind.Usual]
		}
	}
	if len(variables) < kind.Least || len(variables) > kind.Most {
		return r, jobs.Faultf(jobs.Invalid, "a plot of %s takes from %d to %d variables, but there are %d; name them, as in variables=mu,theta[1]",
			kind.Name, kind.Least, kind.Most, len(variables))
	}
	r.kind, r.source = kind, plot.Source{Draws: chosen.draws, Variables: variables, Chains: chosen.chains, PerDraw: tables.Draws[run.KindSampler]}
	return r, nil
}

func (s *service) figure(c *call, job jobs.Job, r plotRequest) (plot.Figure, error) {
	size := float64(sampling.DataSize(job)) + plot.BytesPerDraw*float64(countDraws(r.source.Draws))
	return analyseModel(s, c, size, func(poll model.Poll, limits model.Limits) (figure plot.Figure, err error) {
		binding, err := sampling.Kind{Store: s.Store}.Binding(c.ctx, job)
		if err != nil {
			return figure, err
		}
		if r.source.Poll, r.source.Labels = poll, binding.ElementLabels(); r.kind.Name == "density" {
			if r.source.Model, err = s.modelOfOneParameter(c, poll, job, limits); err != nil {
				return figure, err
			}
		}
		figure, err = r.kind.Figure(r.source)
		figure.Note = strings.TrimSpace(r.note + " " + figure.Note)
		return figure, err
	})
}

// modelOfOneParameter is nil for any other model, which is then not compiled.
func (s *service) modelOfOneParameter(c *call, poll model.Poll, job jobs.Job, limits model.Limits) (*model.Model, error) {
	kind := sampling.Kind{Store: s.Store}
	request, err := kind.Request(c.ctx, job)
	if err != nil || request.ABS != nil {
		return nil, err
	}
	description, err := model.Check(poll, request.Model, limits)
	if err != nil || len(slices.DeleteFunc(description.Variables, func(v model.Variable) bool { return v.Role != model.RoleParameter })) != 1 {
		return nil, err
	}
	return kind.Model(c.ctx, poll, job, limits)
}
