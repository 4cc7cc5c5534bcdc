package request

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"k8s.io/utils/ptr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/text"
)

const (
	// maxItems bounds each list and map that has no bound of its own.
	maxItems = 64
	maxText  = 1024
	// maxQuoted is how much of a bad value a message repeats.
	maxQuoted = 80
	// maxDuration keeps sums of times far from overflow.
	maxDuration = 100_000 * time.Hour
)

// A checker converts fields and gathers their faults. A bad field converts to
// some harmless value, so that checking can go on.
type checker struct {
	// unreadable are the fields that could not even be decoded.
	unreadable field.ErrorList
	faults     field.ErrorList
}

// all returns every fault, less those that only follow from a field having been
// unreadable.
func (c *checker) all() field.ErrorList {
	follows := func(e *field.Error) bool {
		return slices.ContainsFunc(c.unreadable, func(u *field.Error) bool { return within(e.Field, u.Field) })
	}
	errs := slices.Concat(c.unreadable, slices.DeleteFunc(c.faults, follows))
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Field, b.Field) })
	return errs
}

// within reports whether a path is the other, or lies below it.
func within(path, other string) bool {
	rest, ok := strings.CutPrefix(path, other)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// split returns a checker that takes over the unreadable fields within a path.
func (c *checker) split(path *field.Path) *checker {
	part, written := &checker{}, path.String()
	c.unreadable = slices.DeleteFunc(c.unreadable, func(e *field.Error) bool {
		if !within(e.Field, written) {
			return false
		}
		part.unreadable = append(part.unreadable, e)
		return true
	})
	return part
}

func (c *checker) add(err *field.Error) { c.faults = append(c.faults, err) }

func (c *checker) invalid(path *field.Path, value, detail string) {
	c.add(field.Invalid(path, text.Clip(value, maxQuoted), detail))
}

// rule applies one of apimachinery's checks.
func (c *checker) rule(path *field.Path, value string, check func(string) []string) {
	if problems := check(value); len(problems) > 0 {
		// Its regular expression helps nobody.
		problem, _, _ := strings.Cut(problems[0], " (e.g.")
		c.invalid(path, value, problem)
	}
}

// valueOf returns what p points to, or the zero value.
func valueOf[T any](p *T) T {
	var zero T
	return ptr.Deref(p, zero)
}

// oneOf returns the value, or the first that is allowed if it is empty.
func oneOf[T ~string](c *checker, path *field.Path, value T, allowed ...T) T {
	if value == "" {
		return allowed[0]
	}
	if !slices.Contains(allowed, value) {
		c.add(field.NotSupported(path, text.Clip(string(value), maxQuoted), allowed))
	}
	return value
}

// exactlyOneOf is oneOf for a field with no default.
func exactlyOneOf(c *checker, path *field.Path, value string, allowed ...string) {
	if value == "" {
		c.add(field.Required(path, "one of "+strings.Join(allowed, ", ")))
	}
	oneOf(c, path, value, allowed...)
}

// bounded returns the items, or none if there are too many to look at.
func bounded[T any](c *checker, path *field.Path, items []T, limit int) []T {
	if len(items) > limit {
		c.add(field.TooMany(path, len(items), limit))
		return nil
	}
	return items
}

func keys[T any](c *checker, path *field.Path, m map[string]T, limit int) []string {
	return bounded(c, path, slices.Sorted(maps.Keys(m)), limit)
}

func (c *checker) labels(path *field.Path, labels map[string]string) {
	for _, key := range keys(c, path, labels, maxItems) {
		at := path.Key(text.Clip(key, maxQuoted))
		c.rule(at, key, validation.IsQualifiedName)
		c.rule(at, labels[key], validation.IsValidLabelValue)
	}
}

func (c *checker) atLeast(path *field.Path, n *int32, least, fallback int32) int {
	value := ptr.Deref(n, fallback)
	if value < least {
		c.add(field.Invalid(path, value, fmt.Sprintf("must be at least %d", least)))
	}
	return int(value)
}

// percent reads a percentage that has no default.
func (c *checker) percent(path *field.Path, n *int32, least, most int32) int {
	allowed := fmt.Sprintf("a whole number from %d to %d", least, most)
	switch {
	case n == nil:
		c.add(field.Required(path, allowed))
	case *n < least || *n > most:
		c.add(field.Invalid(path, *n, "must be "+allowed))
	}
	return int(valueOf(n))
}

func (c *checker) duration(path *field.Path, written v1beta1.Duration, least, fallback time.Duration) time.Duration {
	if written == "" {
		return fallback
	}
	d, err := time.ParseDuration(string(written))
	switch {
	case err != nil || d < 0 || d > maxDuration:
		c.invalid(path, string(written), "must be a duration in h, m and s, such as 90s, 20m or 720h, and at most 100000h")
	case d < least:
		c.invalid(path, string(written), "must be at least "+text.Duration(least))
	}
	return d
}

func (c *checker) budget(path *field.Path, v *intstr.IntOrString, mostPercent int, fallback view.Budget) view.Budget {
	if v == nil {
		return fallback
	}
	digits, percent := strings.CutSuffix(v.String(), "%")
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || (percent && n > mostPercent) || (!percent && v.Type == intstr.String) {
		c.invalid(path, v.String(), fmt.Sprintf("must be a number of machines without quotes, or a percentage from 0%% to %d%%", mostPercent))
	}
	return view.Budget{Value: n, Percent: percent}
}

// money returns the cap, if there is one.
func (c *checker) money(path *field.Path, m *v1beta1.Money) []placement.Money {
	if m == nil {
		return nil
	}
	const amount, currency = `a decimal number, such as "5.00"`, "three capital letters, such as USD"
	if m.Amount == "" {
		c.add(field.Required(path.Child("amount"), amount))
	} else if _, err := placement.ParseMoney(m.Amount, "USD"); err != nil {
		c.invalid(path.Child("amount"), m.Amount, "must be "+amount)
	}
	if m.Currency == "" {
		c.add(field.Required(path.Child("currency"), currency))
	} else if len(m.Currency) != 3 || strings.ContainsFunc(m.Currency, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		c.invalid(path.Child("currency"), m.Currency, "must be "+currency)
	}
	limit, _ := placement.ParseMoney(m.Amount, m.Currency)
	return []placement.Money{limit}
}

func (c *checker) query(path *field.Path, written string) query.Labels {
	if len(written) > maxText {
		c.add(field.TooLong(path, "", maxText))
		return nil
	}
	if strings.TrimSpace(written) == "" {
		return nil
	}
	q, err := query.Parse(written)
	if err == nil {
		err = q.Check()
	}
	if err != nil {
		c.invalid(path, written, err.Error())
	}
	return q
}
