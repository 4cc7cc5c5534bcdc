package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/terminal"
)

// maxAttempts bounds the retries of a write that the world keeps overtaking.
const maxAttempts = 50

type applyCmd struct {
	Paths []string `arg:"" name:"path" predictor:"file" help:"YAML or JSON files, folders of them, or - for standard input."`

	sandboxClient
}

func (c *applyCmd) Run(ctx context.Context, s *streams) error {
	documents, err := manifest.Read(s.In, c.Paths...)
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		return errors.New("there is no object in " + strings.Join(c.Paths, ", "))
	}
	sandbox, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer sandbox.close()

	// Nothing is written until every document has a type and a name.
	resources, errs := make([]state.Resource, len(documents)), make([]error, len(documents))
	for i, d := range documents {
		resources[i], errs[i] = sandbox.resourceOf(d)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for i, d := range documents {
		outcome, err := sandbox.apply(ctx, resources[i])
		if err != nil {
			errs[i] = locateRefusal(d, err)
			continue
		}
		fmt.Fprintln(s.Out, terminal.Line(d.Kind()+" "+resources[i].Key.ID), outcome)
	}
	return errors.Join(errs...)
}

func (s *session) resourceOf(d manifest.Document) (state.Resource, error) {
	var object struct {
		Meta struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
			Finalizers  []string          `json:"finalizers"`
		} `json:"metadata"`
	}
	if err := structs.Decode(d.Object, &object); err != nil {
		return state.Resource{}, d.Errorf("%w", err)
	}
	var missing field.ErrorList
	if d.Kind() == "" {
		missing = append(missing, field.Required(field.NewPath("kind"), ""))
	}
	if d.Name() == "" {
		missing = append(missing, field.Required(field.NewPath("metadata", "name"), ""))
	}
	if err := d.Errors(missing); err != nil {
		return state.Resource{}, err
	}
	definition, err := s.resolve(d.Kind())
	if err != nil {
		at, _ := d.Locate("kind")
		return state.Resource{}, at.Errorf("%w", err)
	}
	id := d.Name()
	if d.Namespace() != "" {
		id = d.Namespace() + "/" + id
	}
	return state.Resource{
		Key: kindOf(definition).Key(id), Spec: d.Object,
		Labels: object.Meta.Labels, Annotations: object.Meta.Annotations, Finalizers: object.Meta.Finalizers,
	}, nil
}

// apply keeps the stored finalizers, unless the resource lists its own.
func (s *session) apply(ctx context.Context, r state.Resource) (outcome string, err error) {
	err = retry(func() error {
		old, err := s.Get(ctx, r.Key)
		if errors.Is(err, state.ErrNotFound) {
			outcome = "created"
			_, err = s.Create(ctx, r, "")
			return err
		}
		if err != nil {
			return err
		}
		next := r
		next.Version, next.Phase = old.Version, old.Phase
		if next.Finalizers == nil {
			next.Finalizers = old.Finalizers
		}
		written, err := s.Update(ctx, next, state.UpdateOptions{})
		if outcome = "configured"; err == nil && written.Version == old.Version {
			outcome = "unchanged"
		}
		return err
	})
	return outcome, err
}

// retry repeats a read and a write for as long as another write comes between.
func retry(attempt func() error) (err error) {
	for range maxAttempts {
		if err = attempt(); !errors.Is(err, state.ErrVersion) && !errors.Is(err, state.ErrExists) {
			break
		}
	}
	return err
}

var fieldPath = regexp.MustCompile(`[ \[]((?:apiVersion|metadata|spec|data)[^\s:]*): `)

// locateRefusal puts a refusal on the line of the first field that it names.
func locateRefusal(d manifest.Document, err error) error {
	at := d.Position
	if match := fieldPath.FindStringSubmatch(err.Error()); match != nil {
		at, _ = d.Locate(match[1])
	}
	return at.Errorf("%w", err)
}

type deleteCmd struct {
	Type  string   `arg:"" help:"A type or its alias, such as pool or allocations."`
	Names []string `arg:"" name:"name" help:"The objects' names, as get prints them."`

	sandboxClient
}

func (c *deleteCmd) Run(ctx context.Context, s *streams) error {
	sandbox, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer sandbox.close()
	definition, err := sandbox.resolve(c.Type)
	if err != nil {
		return err
	}

	var errs []error
	for _, name := range c.Names {
		switch finalizers, err := sandbox.delete(ctx, kindOf(definition).Key(name)); {
		case errors.Is(err, state.ErrNotFound):
			errs = append(errs, noSuchObject(definition, name))
		case err != nil:
			errs = append(errs, err)
		case len(finalizers) > 0:
			fmt.Fprintln(s.Out, terminal.Line(fmt.Sprintf("%s %s is tearing down, and waits for %s", definition.DisplayType, name, strings.Join(finalizers, ", "))))
		default:
			fmt.Fprintln(s.Out, terminal.Line(definition.DisplayType+" "+name), "deleted")
		}
	}
	return errors.Join(errs...)
}

// delete tears a resource down, and returns the finalizers that hold it back.
// If there are none, it destroys it.
func (s *session) delete(ctx context.Context, key state.Key) ([]string, error) {
	var r *state.Resource
	err := retry(func() (err error) {
		if r, err = s.Get(ctx, key); err != nil || r.Phase == state.TearingDown {
			return err
		}
		r.Phase = state.TearingDown
		r, err = s.Update(ctx, *r, state.UpdateOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(r.Finalizers) > 0 {
		return r.Finalizers, nil
	}
	return nil, s.Destroy(ctx, key, "")
}

func noSuchObject(d state.Definition, name string) error {
	return fmt.Errorf("there is no %s %q", d.DisplayType, name)
}
