package install

import (
	"context"

	"github.com/patchwinnow/winnow/navigate"
)

// references says how much of each language a compiler has bound, and how to have it bind the rest.
func (d *doctor) references(ctx context.Context) {
	repo, err := navigate.Open(d.Root, navigate.Options{})
	var status *navigate.IndexStatus
	if err == nil {
		defer repo.Close()
		status, err = repo.Status(ctx)
	}
	if err != nil {
		d.say(Warn, "references", "%v", err)
		return
	}
	for _, c := range status.References {
		switch subject := "references " + c.Language; {
		case c.Compiled == c.Files:
			d.say(OK, subject, "%s", c.Coverage)
		case c.Indexer != "":
			d.say(Info, subject, "%s; to index them: %s && winnow index --scip index.scip", c.Coverage, c.Indexer)
		case c.Compiled+c.Stale > 0:
			d.say(Info, subject, "%s", c.Coverage)
		}
	}
}
