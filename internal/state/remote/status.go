package remote

import (
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/function-machines/function-machines/internal/state"
)

// statusCodes are all that COSI's clients go by. A malformed request is
// Unknown because, on Update, they take InvalidArgument for a phase conflict
// and retry FailedPrecondition without end.
var statusCodes = map[error]codes.Code{
	state.ErrNotFound:    codes.NotFound,
	state.ErrExists:      codes.AlreadyExists,
	state.ErrOwner:       codes.PermissionDenied,
	state.ErrVersion:     codes.FailedPrecondition,
	state.ErrPhase:       codes.InvalidArgument,
	state.ErrFinalizers:  codes.FailedPrecondition,
	state.ErrBookmark:    codes.FailedPrecondition,
	state.ErrUnsupported: codes.Unimplemented,
	state.ErrInvalid:     codes.Unknown,
}

func toStatus(err error) error {
	if err == nil {
		return nil
	}
	for known, code := range statusCodes {
		if errors.Is(err, known) {
			return status.Error(code, err.Error())
		}
	}
	return status.Error(codes.Internal, err.Error())
}

// fromStatus turns a status back into the store's error. Some share a code, so
// it needs those that the call can fail with.
func fromStatus(err error, possible ...error) error {
	for _, known := range possible {
		if status.Code(err) == statusCodes[known] {
			return &remoteError{message: status.Convert(err).Message(), is: known}
		}
	}
	return err
}

// A remoteError is one of the store's errors in the server's words.
type remoteError struct {
	message string
	is      error
}

func (e *remoteError) Error() string { return e.message }

func (e *remoteError) Unwrap() error { return e.is }
