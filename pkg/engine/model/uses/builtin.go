package uses

import (
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// symmetric lists the functions of containers that treat all places alike, by their axes, as in Einstein's
// notation. A letter is an axis, and an argument with fewer axes has the last ones. #i is the size of
// axis i, and n@i is a category along it. A name may be followed by its arguments' kinds.
//
// A Cholesky factor's columns are an axis of their own, since rotating them changes no model.
var symmetric = expand(map[string]string{
	"sum prod mean sd variance min max log_sum_exp dot_self norm1 norm2": "ij->",
	"dot_product distance":              "i,i->",
	"softmax log_softmax dirichlet_rng": "i->i",
	"' transpose":                       "ij->ji",
	"':vector ':row_vector transpose:vector transpose:row_vector": "i->i",
	"*:row_vector:vector":            "i,i->",
	"*:vector:row_vector":            "i,j->ij",
	"*:matrix:vector":                "ij,j->i",
	"*:row_vector:matrix":            "i,ij->j",
	"*:matrix:matrix":                "ij,jk->ik",
	"rows_dot_product:matrix:matrix": "ij,ij->i",
	"rows_dot_product:vector:vector columns_dot_product:row_vector:row_vector": "i,i->i",
	"columns_dot_product:matrix:matrix":                                        "ij,ij->j",
	"rows_dot_self:matrix":                                                     "ij->i",
	"columns_dot_self:matrix":                                                  "ij->j",
	"diag_pre_multiply":                                                        "i,ij->ij",
	"diag_post_multiply":                                                       "ij,j->ij",
	"diag_matrix":                                                              "i->ii",
	"diagonal":                                                                 "ii->i",
	"add_diag quad_form_diag":                                                  "ii,i->ii",
	"quad_form:matrix:vector":                                                  "ii,i->",
	"quad_form:matrix:matrix quad_form_sym:matrix:matrix":                      "ii,ij->jj",
	"crossprod":                                                                "ij->jj",
	"tcrossprod multiply_lower_tri_self_transpose":                             "ij->ii",
	"cholesky_decompose":                                                       "ii->ij",
	"inverse inverse_spd":                                                      "ii->ii",
	"trace determinant log_determinant":                                        "ii->",
	"to_array_2d to_matrix:matrix to_matrix:array":                             "ij->ij",
	"rep_vector rep_row_vector":                                                ",#i->i",
	"rep_matrix:real:int:int rep_matrix:int:int:int":                           ",#i,#j->ij",
	"rep_matrix:vector:int":                                                    "i,#j->ij",
	"rep_matrix:row_vector:int":                                                "j,#i->ij",
	"zeros_vector zeros_row_vector zeros_array zeros_int_array uniform_simplex": "#i->i",
	"ones_vector ones_row_vector ones_array ones_int_array":                     "#i->i",
	"identity_matrix":                                "#i->ii",
	"categorical_lpmf categorical_logit_lpmf":        "n@i,i->",
	"categorical_logit_glm_lpmf":                     "n@i,nk,i,ki->",
	"multinomial_lpmf multinomial_logit_lpmf":        "i,i->",
	"dirichlet_lpdf":                                 "ni,ni->",
	"multi_normal_lpdf multi_normal_prec_lpdf":       "ni,ni,ii->",
	"multi_normal_cholesky_lpdf":                     "ni,ni,ij->",
	"multi_student_t_lpdf":                           "ni,,ni,ii->",
	"multi_student_t_cholesky_lpdf":                  "ni,,ni,ij->",
	"lkj_corr_lpdf lkj_corr_cholesky_lpdf":           "ij,->",
	"wishart_lpdf inv_wishart_lpdf":                  "ii,,ii->",
	"bernoulli_logit_glm_lpmf poisson_log_glm_lpmf":  "n,nk,n,k->",
	"normal_id_glm_lpdf neg_binomial_2_log_glm_lpmf": "n,nk,n,k,n->",
	"binomial_logit_glm_lpmf":                        "n,n,nk,n,k->",
	"ordered_logistic_lpmf ordered_probit_lpmf":      "n@i,n,nc->",
	"ordered_logistic_glm_lpmf":                      "n@i,nk,k,c->",
})

func expand(table map[string]string) map[string]string {
	byName := map[string]string{}
	for names, axes := range table {
		for name := range strings.FieldsSeq(names) {
			byName[name] = axes
		}
	}
	return byName
}

func (a *analysis) builtin(e *check.Builtin) shape {
	if s, ok := a.shifted(e); ok {
		return s
	}
	args := a.exprs(e.Args)
	a.at = e.Pos
	name := strings.Replace(e.Name, "_lup", "_lp", 1)
	if name == "multiply" {
		name = "*"
	}
	if s, ok := a.withoutComputing(name, e, args); ok {
		return s
	}
	if strings.HasPrefix(name, "bernoulli") && strings.HasSuffix(name, "_lpmf") {
		for _, use := range args[0].data {
			use.Binary = true
		}
	}
	withKinds := name
	for _, arg := range e.Args {
		if arg.Type().Depth > 0 {
			withKinds += ":array"
		} else {
			withKinds += ":" + arg.Type().Kind.String()
		}
	}
	for _, key := range []string{withKinds, name} {
		if axes := symmetric[key]; axes != "" && strings.Count(axes, ",")+1 == len(args) {
			return a.contract(name, axes, e, args)
		}
	}
	if takesScalars(name, e.Args) {
		s := a.elementwise(name, e.T.Rank(), args)
		if len(args) == 2 {
			s.size = spellSize(name, args[0].size, args[1].size)
		}
		return s
	}
	if name == "cumulative_sum" {
		// Even as a report, it is wrong in another order.
		defer func(reporting bool, owner *variable) { a.reporting, a.owner = reporting, owner }(a.reporting, a.owner)
		a.reporting, a.owner = false, nil
		a.opaque("it applies "+name+" to them", 0, args...)
		return shape{axes: args[0].axes}
	}
	return a.opaque("it applies "+name+" to them", e.T.Rank(), args...)
}

// takesScalars reports whether a function also takes scalars, and so acts on each element or sums over them.
// Dividing by a matrix is the exception, as products are in [symmetric].
func takesScalars(name string, args []check.Expr) bool {
	scalars := make([]value.Type, len(args))
	for i, arg := range args {
		scalars[i] = value.Real.Type()
		if arg.Type().Kind == value.Int {
			scalars[i] = value.Int.Type()
		}
	}
	_, err := library.Resolve(name, scalars)
	return err == nil && (name != "/" || args[1].Type().IsScalar())
}

// withoutComputing follows the functions that count, compare or move elements, whatever numbers they are.
func (a *analysis) withoutComputing(name string, e *check.Builtin, args []shape) (result shape, ok bool) {
	if len(args) == 0 {
		return shape{}, false
	}
	x, rank := args[0], e.T.Rank()
	moved := shape{values: x.values, data: x.data}
	switch name {
	case "==", "!=":
		a.unify(x.values, args[1].values)
		return shape{}, x.values != nil && args[1].values != nil
	case "is_nan":
		for _, use := range x.data {
			use.TestedForNaN = true
		}
		return shape{}, true
	case "size", "num_elements", "rows", "cols":
		return count(name, e.Args[0].Type(), x), true
	case "dims":
		return a.opaque("it lists sizes", rank), true
	case "max":
		return shape{sizeOf: x.values, size: unique(e)}, len(args) == 1 && e.T.Is(value.Int) && x.values != nil
	case "to_vector", "to_row_vector", "to_array_1d":
		moved.axes = x.axes
		if len(x.axes) > 1 {
			moved.axes = []*domain{a.build(flattened, x.axes...)}
		}
	case "rep_array":
		for i := 1; i < len(args); i++ {
			moved.axes = append(moved.axes, a.ofSize(args[i], e.Args[i]))
		}
		moved.axes = append(moved.axes, x.axes...)
	case "row", "col":
		along := map[string]int{"row": 0, "col": 1}[name]
		a.pick(x.axes[along], args[1])
		moved.axes = []*domain{x.axes[1-along]}
	case "head", "tail", "segment", "reverse":
		first := a.opaque("it applies "+name+" to them", 1, append([]shape{{axes: x.axes[:1]}}, args[1:]...)...)
		moved.axes = append(first.axes, x.axes[1:]...)
	case "append_row", "append_col":
		return a.join(name, rank, x, args[1]), true
	default:
		return shape{}, false
	}
	return moved, true
}

func count(name string, t value.Type, x shape) shape {
	switch {
	case name == "rows" && t.Is(value.RowVector), name == "cols" && t.Is(value.Vector), len(x.axes) == 0:
		return shape{size: "1"}
	case name == "cols":
		return shape{sizeOf: x.axes[len(x.axes)-1]}
	case len(x.axes) == 1, name == "rows", name == "size" && t.Depth > 0:
		return shape{sizeOf: x.axes[0]}
	}
	return shape{}
}

// join follows append_row and append_col. Adding one element, row or column is how a level of reference is written.
func (a *analysis) join(name string, rank int, first, second shape) shape {
	along, result := 0, shape{axes: newDomains(rank)}
	if name == "append_col" {
		along = rank - 1
	}
	var runs []shape // what each adds along that axis; nothing stands for one place
	for _, s := range []shape{first, second} {
		a.asNumbers(s)
		var run shape
		if len(s.axes) == rank {
			if s.axes[along].root().size != "1" {
				run.axes = s.axes[along:][:1]
			}
			s.axes = slices.Delete(slices.Clone(s.axes), along, along+1)
		}
		if rank == 2 {
			a.unify(result.axes[1-along], s.axes[0])
		}
		runs = append(runs, run)
	}
	switch {
	case runs[0].axes == nil && runs[1].axes != nil:
		result.axes[along] = a.build(afterOne, runs[1].axes[0])
	case runs[0].axes != nil && runs[1].axes == nil:
		result.axes[along] = a.build(beforeOne, runs[0].axes[0])
	default:
		result.axes[along] = a.opaque("it applies "+name+" to them", 1, runs...).axes[0]
	}
	return result
}

func (a *analysis) elementwise(name string, rank int, args []shape) shape {
	var widest shape
	for _, arg := range args {
		if len(arg.axes) > 0 && len(widest.axes) > 0 && len(arg.axes) != len(widest.axes) {
			return a.opaque("it applies "+name+" to them", rank, args...)
		}
		a.asNumbers(arg)
		a.align(widest, arg)
		if len(arg.axes) > 0 {
			widest = arg
		}
	}
	if rank > 0 && rank != len(widest.axes) {
		return a.opaque("it applies "+name+" to them", rank, args...)
	}
	return shape{axes: widest.axes[:rank]}
}

// contract follows a function of [symmetric].
func (a *analysis) contract(name, axes string, e *check.Builtin, args []shape) shape {
	domains := map[byte]*domain{}
	named := func(letters string) (s shape) {
		for _, letter := range []byte(letters) {
			if domains[letter] == nil {
				domains[letter] = new(domain)
			}
			s.axes = append(s.axes, domains[letter])
		}
		return s
	}
	inputs, output, _ := strings.Cut(axes, "->")
	for i, input := range strings.Split(inputs, ",") {
		letters, category, isCategory := strings.Cut(input, "@")
		switch size, isSize := strings.CutPrefix(input, "#"); {
		case isSize:
			a.unify(named(size).axes[0], a.ofSize(args[i], e.Args[i]))
			continue
		case isCategory:
			a.category(name, named(category).axes[0], args[i])
		default:
			a.asNumbers(args[i])
		}
		if len(args[i].axes) > len(letters) {
			return a.opaque("it applies "+name+" to them", e.T.Rank(), args...)
		}
		a.align(named(letters), args[i])
	}
	if len(output) != e.T.Rank() {
		return a.opaque("it applies "+name+" to them", e.T.Rank(), args...)
	}
	return named(output)
}

func (a *analysis) category(distribution string, categories *domain, outcome shape) {
	a.pick(categories, outcome)
	for _, use := range outcome.data {
		use.Category = true
	}
	if strings.HasPrefix(distribution, "ordered_") {
		a.mark(categories, Order, "they are an ordered outcome")
	}
}
