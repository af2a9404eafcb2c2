// Package corpus finds Stan programs with their data: in a posteriordb checkout, in a folder, or among
// the project's own.
package corpus

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Posterior is a program with its data.
type Posterior struct {
	Name    string
	Model   string // the program's name, which several posteriors may share
	Program string
	// Data returns the JSON of the data.
	Data func() ([]byte, error)
	// Reference, if not nil, returns reference draws by variable and chain.
	Reference func() (map[string][][]float64, error)
}

// Posteriordb returns the posteriors of a checkout of stan-dev/posteriordb, in order of name.
func Posteriordb(checkout string) ([]Posterior, error) {
	root := filepath.Join(checkout, "posterior_database")
	files, err := os.ReadDir(filepath.Join(root, "posteriors"))
	if err != nil {
		return nil, fmt.Errorf("%q is no checkout of posteriordb: %w", checkout, err)
	}
	var posteriors []Posterior
	for _, file := range files {
		var info struct {
			Name      string `json:"name"`
			Model     string `json:"model_name"`
			Data      string `json:"data_name"`
			Reference string `json:"reference_posterior_name"`
		}
		if err := ReadJSON(filepath.Join(root, "posteriors", file.Name()), &info); err != nil {
			return nil, err
		}
		program, err := os.ReadFile(filepath.Join(root, "models", "stan", info.Model+".stan"))
		if err != nil {
			return nil, err
		}
		p := Posterior{Name: info.Name, Model: info.Model, Program: string(program), Data: func() ([]byte, error) {
			return unzip(filepath.Join(root, "data", "data", info.Data+".json.zip"))
		}}
		draws := filepath.Join(root, "reference_posteriors", "draws", "draws", info.Reference+".json.zip")
		if _, err := os.Stat(draws); err == nil {
			p.Reference = func() (map[string][][]float64, error) { return readReference(draws) }
		}
		posteriors = append(posteriors, p)
	}
	return posteriors, nil
}

// ReadJSON decodes a file.
func ReadJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// unzip returns the first file of an archive.
func unzip(path string) ([]byte, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	if len(archive.File) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	return fs.ReadFile(archive, archive.File[0].Name)
}

func readReference(path string) (map[string][][]float64, error) {
	text, err := unzip(path)
	if err != nil {
		return nil, err
	}
	var chains []map[string][]float64
	if err := json.Unmarshal(text, &chains); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	draws := map[string][][]float64{}
	for _, chain := range chains {
		for variable, values := range chain {
			draws[variable] = append(draws[variable], values)
		}
	}
	return draws, nil
}

// OnePerModel keeps the first posterior of each program, so that a family of data sets counts once.
func OnePerModel(posteriors []Posterior) []Posterior {
	seen := map[string]bool{}
	return slices.DeleteFunc(posteriors, func(p Posterior) bool {
		repeated := seen[p.Model]
		seen[p.Model] = true
		return repeated
	})
}

// Folder returns each NAME.stan of a folder, with the data in NAME.json or NAME.data.json.
func Folder(dir string) ([]Posterior, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var posteriors []Posterior
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".stan")
		if !ok {
			continue
		}
		program, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		posteriors = append(posteriors, Posterior{Name: name, Model: name, Program: string(program), Data: func() ([]byte, error) {
			for _, suffix := range []string{".json", ".data.json"} {
				if data, err := os.ReadFile(filepath.Join(dir, name+suffix)); !errors.Is(err, fs.ErrNotExist) {
					return data, err
				}
			}
			return []byte("{}"), nil
		}})
	}
	return posteriors, nil
}
