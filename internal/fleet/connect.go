// Package fleet runs a batch on many machines, through Temporal.
//
// Temporal carries only a run's name and the numbers of its tasks. Everything
// else goes through a store that the submitter and all workers share.
package fleet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/patchwinnow/winnow/internal/fleet/settings"
	"github.com/patchwinnow/winnow/pipeline"
)

// link is a connection to the server and the store.
type link struct {
	temporal client.Client
	store    *store
	queue    string
	*reporter
}

func connect(ctx context.Context, f settings.Fleet, progress func(pipeline.Progress)) (*link, error) {
	l := &link{queue: f.Queue, reporter: &reporter{progress: progress}}
	if f.Address == "" || f.Namespace == "" || f.Queue == "" {
		return nil, errors.New("--address, --namespace and --queue cannot be empty")
	}
	options := client.Options{HostPort: f.Address, Namespace: f.Namespace, Logger: log.NewStructuredLogger(slog.New(l.reporter))}
	var err error
	if options.ConnectionOptions.TLS, err = tlsConfig(f); err != nil {
		return nil, err
	}
	if f.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(f.APIKey)
	}
	if l.store, err = openStore(ctx, f.Store); err != nil {
		return nil, fmt.Errorf("--store: %w", err)
	}
	if l.temporal, err = client.DialContext(ctx, options); err != nil {
		_ = l.store.bucket.Close()
		return nil, fmt.Errorf("cannot use Temporal at %s: %w", f.Address, err)
	}
	return l, nil
}

func (l *link) close() {
	l.temporal.Close()
	_ = l.store.bucket.Close() // each write was checked
}

// tlsConfig is nil for a plain connection. An API key is never sent over one.
func tlsConfig(f settings.Fleet) (*tls.Config, error) {
	if !f.TLS && f.CAFile+f.CertFile+f.KeyFile+f.ServerName+f.APIKey == "" {
		return nil, nil
	}
	config := &tls.Config{ServerName: f.ServerName}
	if f.CAFile != "" {
		authorities, err := os.ReadFile(f.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", f.CAFile)
		}
	}
	if (f.CertFile == "") != (f.KeyFile == "") {
		return nil, errors.New("--tls-cert and --tls-key go together")
	} else if f.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(f.CertFile, f.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// reporter passes on progress one call at a time. As a slog.Handler it turns the SDK's log into warnings.
type reporter struct {
	mu       sync.Mutex
	progress func(pipeline.Progress)
	last     pipeline.Progress
}

// report drops a repeat, since an outage makes every poller say the same thing.
func (r *reporter) report(p pipeline.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.progress != nil && p != r.last {
		r.progress(p)
	}
	r.last = p
}

func (r *reporter) say(format string, args ...any) {
	r.report(pipeline.Progress{Message: fmt.Sprintf(format, args...)})
}

func (r *reporter) warn(format string, args ...any) {
	r.report(pipeline.Progress{Message: fmt.Sprintf(format, args...), Warning: true})
}

func (r *reporter) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (r *reporter) WithAttrs([]slog.Attr) slog.Handler               { return r }
func (r *reporter) WithGroup(string) slog.Handler                    { return r }

func (r *reporter) Handle(_ context.Context, record slog.Record) error {
	cause := ""
	for attribute := range record.Attrs {
		if attribute.Key == "Error" {
			cause = fmt.Sprintf(" (%s)", attribute.Value)
		}
	}
	r.warn("Temporal: %s%s", record.Message, cause)
	return nil
}
