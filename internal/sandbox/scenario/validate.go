package scenario

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// A validator collects the faults of one scenario.
type validator struct {
	*Scenario
	catalog *Catalog
	// Every name that a class has at some time.
	classes, offerings, zones, revisions []string
	// labels are the keys that a spread can name.
	labels []string
	errs   field.ErrorList
}

// Validate reports everything that is wrong with the scenario.
func (s *Scenario) Validate() field.ErrorList {
	v := &validator{Scenario: s, catalog: NewCatalog(s.Classes)}
	v.settings()
	for i := range s.Classes {
		path := field.NewPath("classes").Index(i)
		if slices.Contains(v.classes, s.Classes[i].Name) {
			v.add(field.Duplicate(path.Child("name"), s.Classes[i].Name))
		}
		v.add(validateClass(&s.Classes[i], path)...)
		v.learn(s.Classes[i])
	}
	v.unless(s.Pool == nil || s.Tenant == nil, field.NewPath("tenant"), "give pool or tenant, not both")
	v.team(s.Tenant, s.Requests, field.NewPath("tenant"), field.NewPath("requests"))
	if s.Pool == nil && s.Tenant == nil && len(s.Steps) > 0 {
		v.add(field.Required(field.NewPath("pool"), "give the spec of a MachinePool, such as {replicas: 3, classes: [{name: general}]}"))
	}
	v.pool(s.Pool, field.NewPath("pool"))
	v.input(s.Input, field.NewPath("input"))
	if len(v.errs) > 0 {
		return v.errs
	}

	for i := range s.Steps {
		changed, errs := v.catalog.Apply(&s.Steps[i], field.NewPath("steps").Index(i))
		v.add(errs...)
		v.learn(changed...)
	}
	var earliest Duration
	for i := range s.Steps {
		step, path := &s.Steps[i], field.NewPath("steps").Index(i)
		v.unless(step.At == 0 || step.After == 0, path.Child("after"), "give at or after, not both")
		v.unless(step.At == 0 || step.At >= earliest, path.Child("at"), "the steps before this one already last "+earliest.String())
		earliest = min(max(earliest+step.After, step.At), Duration(MaxDuration))
		v.step(step, path)
	}
	return v.errs
}

func (v *validator) add(errs ...*field.Error) { v.errs = append(v.errs, errs...) }

func (v *validator) unless(ok bool, path *field.Path, detail string) {
	if !ok {
		v.add(problem(path, detail))
	}
}

func problem(path *field.Path, detail string) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, detail)
}

// oneOf refuses a value that is neither empty nor known.
func oneOf[T ~string](path *field.Path, value T, known []T) field.ErrorList {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	var names []string
	for _, k := range known {
		if k != "" && !slices.Contains(names, string(k)) {
			names = append(names, string(k))
		}
	}
	detail := "must be one of " + strings.Join(names, ", ")
	if s := structs.Suggest(string(value), names); s != "" {
		detail = fmt.Sprintf("did you mean %q?", s)
	} else if len(names) == 0 {
		detail = "the scenario has none"
	}
	return field.ErrorList{field.Invalid(path, string(value), detail)}
}

// placed turns errors that read "field: cause" into errors below a path.
func placed(path *field.Path, err error) field.ErrorList {
	if err == nil {
		return nil
	}
	var errs field.ErrorList
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if name, cause, ok := strings.Cut(line, ": "); ok && !strings.Contains(name, " ") {
			errs = append(errs, problem(path.Child(name), cause))
		} else {
			errs = append(errs, problem(path, line))
		}
	}
	return errs
}

func validateClass(c *cloud.Class, path *field.Path) field.ErrorList {
	errs := placed(path, c.Validate())
	if c.Name != "" && len(validation.IsDNS1123Subdomain(c.Name)) > 0 {
		errs = append(errs, field.Invalid(path.Child("name"), c.Name, "must be lower-case letters, digits, dashes and dots"))
	}
	return errs
}

func (v *validator) learn(classes ...cloud.Class) {
	for _, c := range classes {
		c = c.WithDefaults()
		v.classes, v.revisions = append(v.classes, c.Name), append(v.revisions, c.Revision)
		for _, o := range c.Offerings {
			v.offerings, v.zones = append(v.offerings, o.Name), append(v.zones, o.Zone)
			v.labels = append(v.labels, slices.Sorted(maps.Keys(o.Labels))...)
		}
	}
}

func (v *validator) settings() {
	path := field.NewPath("crossplane")
	v.add(oneOf(path.Child("version"), v.Crossplane.Version, []string{V1, V2})...)
	v.unless(v.Tenant == nil || v.Crossplane.Version != V1, path.Child("version"), "a tenant needs Crossplane 2")
	v.unless(v.Crossplane.Prunes == "" || strings.HasPrefix(v.Crossplane.Prunes, "status."), path.Child("prunes"), "must be a path below status, such as status.memory")
	v.unless(v.Crossplane.Latency == 0 || v.Crossplane.Latency.D() >= time.Second, path.Child("latency"), "must be at least 1s")
	path = field.NewPath("cloud")
	v.add(placed(path, v.Cloud.Latency.Validate())...)
	v.unless(v.Cloud.OfferingTTL == 0 || v.Cloud.OfferingTTL.D() >= time.Minute, path.Child("offeringTTL"), "must be at least 1m")
	v.unless(v.Start.IsZero() || (v.Start.Year() >= 2000 && v.Start.Year() < 2200), field.NewPath("start"), "must be between the years 2000 and 2200")
}

func (v *validator) pool(spec *structpb.Struct, path *field.Path) {
	if spec != nil && !v.Crossplane.OwnXRD {
		v.add(structs.DecodeStrict(tree.Patch(nil, spec), &v1beta1.MachinePoolSpec{}, path)...)
	}
}

// team checks the spec of a tenant and those of requests, or patches of them.
func (v *validator) team(tenant, requests *structpb.Struct, tenantPath, requestsPath *field.Path) {
	v.unless(tenant == nil || v.Tenant != nil, tenantPath, "the scenario has no tenant")
	v.unless(requests == nil || v.Tenant != nil, requestsPath, "the scenario has no tenant")
	v.add(structs.DecodeStrict(tree.Patch(nil, tenant), &v1beta1.MachineTenantSpec{}, tenantPath)...)
	v.add(structs.DecodeStrict(tree.Patch(nil, requests), &map[string]v1beta1.MachinePoolSpec{}, requestsPath)...)
	for _, name := range slices.Sorted(maps.Keys(requests.GetFields())) {
		v.unless(len(validation.IsDNS1123Label(name)) == 0, requestsPath.Key(name), "a name must be lower-case letters, digits and dashes")
	}
}

func (v *validator) input(input *structpb.Struct, path *field.Path) {
	if input == nil {
		return
	}
	v.add(structs.DecodeStrict(tree.Patch(nil, input), &v1beta1.Input{}, path)...)
	for _, name := range []string{"specPath", "specContextKey", "statusPath"} {
		v.unless(tree.Get(input, name) == nil, path.Child(name), "the sandbox keeps the request at spec and the status at status")
	}
}

// Actions returns the names of the fields that make the step do something.
func (s *Step) Actions() []string {
	names := slices.Sorted(maps.Keys(structs.Encode(s).GetFields()))
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{"at", "after", "note", "within", "for"}, name)
	})
}

func (v *validator) step(s *Step, path *field.Path) {
	actions := s.Actions()
	v.unless(len(actions) <= 1, path, "a step does one thing, but this one has "+strings.Join(actions, " and ")+"; start each with a dash")
	v.unless(len(actions) > 0 || s.At != 0 || s.After != 0 || s.Note != "", path, "this step does nothing")
	v.unless(s.Within == 0 || s.Until != nil, path.Child("within"), "goes only with until")
	lasts := s.Break != nil || s.Lag != nil || s.DropEvents != nil || s.FunctionDown != nil || s.Unanswered != nil
	v.unless(s.For == 0 || lasts, path.Child("for"), "goes only with break, lag, dropEvents, functionDown and unanswered")

	v.pool(s.Edit, path.Child("edit"))
	v.team(s.EditTenant, s.EditRequests, path.Child("editTenant"), path.Child("editRequests"))
	v.unless(v.Tenant == nil || (s.Edit == nil && s.Scale == nil && !s.Retry), path, "a tenant's pools are edited with editRequests")
	v.input(s.EditInput, path.Child("editInput"))
	v.expectation(s.Expect, path.Child("expect"))
	v.expectation(s.Until, path.Child("until"))
	v.fault(s.Break, s.For > 0, path.Child("break"))
	v.fault(s.Mend, true, path.Child("mend"))
	for _, kind := range slices.Sorted(maps.Keys(s.Lag)) {
		v.add(oneOf(path.Child("lag").Key(kind), kind, append(LaggingKinds(), All))...)
		v.unless(s.Lag[kind].D() <= crossplane.MaxLag, path.Child("lag").Key(kind), "the promises hold for a lag of at most 60s")
	}

	switch {
	case s.Scale != nil:
		v.unless(*s.Scale >= 0 && *s.Scale <= math.MaxInt32, path.Child("scale"), "must be a number of machines")
	case s.Pods != nil:
		path = path.Child("pods")
		v.unless(len(validation.IsDNS1123Label(s.Pods.Name)) == 0, path.Child("name"), "must be lower-case letters, digits and dashes")
		v.unless(s.Pods.Count != nil && *s.Pods.Count >= 0 && *s.Pods.Count <= 10_000, path.Child("count"), "must be from 0 to 10000")
		v.unless(s.Pods.CPU >= 0 && s.Pods.CPU <= 1000, path.Child("cpu"), "must be from 1 to 1000")
		v.add(oneOf(path.Child("zone"), s.Pods.Zone, v.zones)...)
	case s.Annotate != nil:
		path = path.Child("annotate")
		v.selector(&s.Annotate.Selector, path)
		v.required(path.Child("with"), s.Annotate.With, "do-not-disrupt", "do-not-repair", "replace", "remove-first", "drained", "abandon", "force-release")
		v.add(oneOf(path.Child("object"), s.Annotate.Object, []string{Allocation, Node})...)
	case s.Label != nil:
		v.selector(&s.Label.Selector, path.Child("label"))
		v.unless(len(s.Label.Set) > 0, path.Child("label", "set"), "give at least one label")
	case s.Delete != nil:
		v.selector(&s.Delete.Selector, path.Child("delete"))
		v.required(path.Child("delete", "object"), s.Delete.Object, Allocation, Node, Machine)
	case s.Release != nil:
		v.selector(s.Release, path.Child("release"))
	case s.Credentials != nil:
		count := s.Credentials.Count
		v.unless(count != nil && *count >= 0 && *count <= 9, path.Child("credentials", "count"), "must be from 0 to 9")
	case s.PriceNoise != nil:
		v.unless(s.PriceNoise.Percent >= 0 && s.PriceNoise.Percent < 100, path.Child("priceNoise", "percent"), "must be from 0 to 99")
		v.unless(s.PriceNoise.Every == 0 || s.PriceNoise.Every.D() >= time.Minute, path.Child("priceNoise", "every"), "must be at least 1m")
	case s.Unanswered != nil:
		for i, kind := range *s.Unanswered {
			v.required(path.Child("unanswered").Index(i), kind, LaggingKinds()[1:]...)
		}
	case s.Stop != nil:
		v.unless(s.Stop.AfterWrites >= 0, path.Child("stop", "afterWrites"), "must not be negative")
	}
}

func (v *validator) required(path *field.Path, value string, known ...string) {
	if value == "" {
		v.add(field.Required(path, "give one of "+strings.Join(known, ", ")))
	}
	v.add(oneOf(path, value, known)...)
}

func (v *validator) selector(s *Selector, path *field.Path) {
	v.add(oneOf(path.Child("class"), s.Class, v.classes)...)
	v.add(oneOf(path.Child("offering"), s.Offering, v.offerings)...)
	v.add(oneOf(path.Child("zone"), s.Zone, v.zones)...)
	v.add(oneOf(path.Child("revision"), s.Revision, v.revisions)...)
	v.add(oneOf(path.Child("phase"), fleet.Phase(s.Phase), fleet.Phases())...)
	v.unless(s.First >= 0, path.Child("first"), "must not be negative")
	v.unless(s.Any == nil || *s.Any >= 0, path.Child("any"), "must not be negative")
	v.unless(s.Machines == nil || (len(s.Machines) > 0 && slices.Min(s.Machines) >= 0), path.Child("machines"), "give sequence numbers, which start at 0")
}

func (v *validator) fault(f *Fault, undone bool, path *field.Path) {
	if f == nil {
		return
	}
	v.selector(&f.Selector, path)
	if errs := oneOf(path.Child("fault"), f.Fault, cloud.Faults()); len(errs) > 0 {
		v.add(errs...)
		return
	}
	d := f.Disturbance("host")
	d.Undo = undone
	v.add(placed(path, d.Validate())...)
}

// Disturbance returns the fault as it strikes one host, if it is a host's.
func (f *Fault) Disturbance(host string) infra.Disturbance {
	if f.Fault.OfHost() {
		return infra.Disturbance{Fault: f.Fault, Host: host, Condition: f.Condition}
	}
	return infra.Disturbance{Fault: f.Fault, Zone: f.Zone}
}
