package scip

import (
	"strings"

	pb "github.com/scip-code/scip/bindings/go/scip"

	"github.com/patchwinnow/winnow/internal/code/facts"
)

// A symbol is one thing that an index names.
type symbol struct {
	name, qualified   string
	kind              facts.Kind
	isLocal, isModule bool
	isMinor           bool // a local, a parameter or the like, which no other code can use by name

	places     []facts.Place
	homes      []Content // of a module, which has no place
	isStale    bool      // one of its definitions is in a file that has changed
	implements []*symbol
}

// parseSymbol returns nil for text that breaks SCIP's grammar.
func parseSymbol(text string) *symbol {
	if pb.IsLocalSymbol(text) {
		return &symbol{isLocal: true, isMinor: true}
	}
	parsed, err := pb.ParseSymbol(text)
	if err != nil || len(parsed.GetDescriptors()) == 0 {
		return nil
	}
	s, inType := &symbol{}, false
	var names, all []string
	for _, d := range parsed.GetDescriptors() {
		s.name, s.isModule, s.isMinor, s.kind = d.GetName(), false, false, facts.Variable
		switch all = append(all, s.name); d.GetSuffix() {
		case pb.Descriptor_Namespace:
			s.isModule, names = true, nil
			continue
		case pb.Descriptor_Type:
			s.kind = facts.Class
		case pb.Descriptor_Method:
			if s.kind = facts.Function; inType {
				s.kind = facts.Method
			}
		case pb.Descriptor_Term:
			if inType {
				s.kind = facts.Property
			}
		case pb.Descriptor_Macro:
			s.kind = facts.Macro
		case pb.Descriptor_Meta:
			s.isMinor, s.isModule = true, s.name == "__init__"
		default:
			s.isMinor = true
		}
		names, inType = append(names, s.name), s.kind == facts.Class
	}
	if s.isModule {
		names = all
	}
	s.qualified = strings.Join(names, ".")
	return s
}
