// Package settings holds the fleet's requests. It is apart from the fleet, so
// that the command line can fill them without linking Temporal into winnow.
package settings

import (
	"errors"
	"time"

	"github.com/patchwinnow/winnow/pipeline"
)

// Fleet is what a submitter and its workers must agree on.
type Fleet struct {
	Address, Namespace, Queue string
	Store                     string // a folder, or the URL of a bucket

	TLS                       bool // implied by everything below
	CAFile, CertFile, KeyFile string
	ServerName                string
	APIKey                    string
}

// Worker is one machine that takes instances from the queue.
type Worker struct {
	Fleet
	pipeline.HostOptions
	AtOnce   int // instances; 0 is as many as Jobs
	Progress func(pipeline.Progress)
}

// Submission is a batch for the workers.
type Submission struct {
	Fleet
	pipeline.BatchRequest
	Attempts  int           // for each instance, when machines fail
	LostAfter time.Duration // how long a worker may be silent
	Detach    bool
}

// ErrDetached is how a Submission with Detach ends once its batch has started.
var ErrDetached = errors.New("the batch goes on without this process")
