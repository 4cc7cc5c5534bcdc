package remote

import (
	"regexp"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/function-machines/function-machines/internal/query"
	cosi "github.com/function-machines/function-machines/proto/cosi/v1alpha1"
)

// operations is indexed by query.Op.
var operations = []cosi.LabelTerm_Operation{
	query.Exists:             cosi.LabelTerm_EXISTS,
	query.Equal:              cosi.LabelTerm_EQUAL,
	query.In:                 cosi.LabelTerm_IN,
	query.Less:               cosi.LabelTerm_LT,
	query.LessOrEqual:        cosi.LabelTerm_LTE,
	query.LessNumeric:        cosi.LabelTerm_LT_NUMERIC,
	query.LessOrEqualNumeric: cosi.LabelTerm_LTE_NUMERIC,
}

func encodeSelector(s query.Selector) (anyOf []*cosi.LabelQuery, id *cosi.IDQuery) {
	for _, labels := range s.AnyOf {
		wire := &cosi.LabelQuery{}
		for _, t := range labels {
			wire.Terms = append(wire.Terms, &cosi.LabelTerm{Key: t.Key, Op: operations[t.Op], Value: t.Values, Invert: t.Invert})
		}
		anyOf = append(anyOf, wire)
	}
	if s.ID != nil {
		id = &cosi.IDQuery{Regexp: s.ID.String()}
	}
	return anyOf, id
}

// decodeSelector returns status errors.
func decodeSelector(anyOf []*cosi.LabelQuery, id *cosi.IDQuery) (query.Selector, error) {
	var s query.Selector
	for _, wire := range anyOf {
		labels := make(query.Labels, len(wire.GetTerms()))
		for i, t := range wire.GetTerms() {
			var err error
			if labels[i], err = decodeTerm(t); err != nil {
				return s, err
			}
		}
		s.AnyOf = append(s.AnyOf, labels)
	}
	if id.GetRegexp() != "" {
		var err error
		if s.ID, err = regexp.Compile(id.GetRegexp()); err != nil {
			return s, status.Errorf(codes.InvalidArgument, "cannot read the ID query: %.200v", err)
		}
	}
	return s, nil
}

func decodeTerm(t *cosi.LabelTerm) (query.Term, error) {
	if t.GetOp() == cosi.LabelTerm_NOT_EXISTS { //nolint:staticcheck // Older clients send it.
		return query.Term{Key: t.GetKey(), Op: query.Exists, Invert: true}, nil
	}
	op := slices.Index(operations, t.GetOp())
	if op < 0 {
		return query.Term{}, status.Errorf(codes.Unimplemented, "unknown label operator %d", t.GetOp())
	}
	return query.Term{Key: t.GetKey(), Op: query.Op(op), Values: t.GetValue(), Invert: t.GetInvert()}, nil
}
