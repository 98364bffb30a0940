package mcp

import (
	"context"
	"errors"
	"maps"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/navigate"
)

// A ctxoAnswer is a result in Ctxo's keys, before its envelope.
type ctxoAnswer struct {
	receipt navigate.Receipt
	fields  object
	list    string // the field whose items _meta counts
	omitted int    // those of its items that were left out already
}

// metaBytes is the room that is kept for the envelope.
const metaBytes = 300

func ctxoTool(name, description, takes string, ask func(call) (ctxoAnswer, error), params ...param) *tool {
	return &tool{name: name, description: description, params: params, refuse: ctxoRefusal, operations: only(takes, func(c call) (reply, error) {
		answer, err := ask(c)
		if err != nil {
			return ctxoRefusal(err), nil
		}
		return reply{text: answer.enveloped(min(c.responseLimit, ceiling))}, nil
	})}
}

func ctxoRefusal(err error) reply {
	if errors.Is(err, navigate.ErrNotFound) {
		return reply{text: encode(object{"found": false, "hint": redact(sentence(err))})}
	}
	return reply{text: encode(object{"error": true, "message": redact(sentence(err))}), failed: true}
}

func (a ctxoAnswer) enveloped(limit int) string {
	fields := redactAll(asObject(a.fields)).(object)
	meta := object{"totalItems": len(value[[]any](fields, a.list)) + a.omitted, "totalBytes": len(encode(fields))}
	note := redact(clip(strings.Trim(strings.Join(append(a.receipt.Config, a.receipt.Note), "; "), "; "), 1000))
	if note != "" {
		meta["note"] = note
	}
	cut := fitJSON(fields, limit-metaBytes-len(note))
	meta["returnedItems"], meta["truncated"] = len(value[[]any](fields, a.list)), len(cut) > 0 || a.omitted > 0
	if len(cut) > 0 {
		meta["cut"], meta["hint"] = cut, "Narrow the request, or raise WINNOW_RESPONSE_LIMIT."
	}
	fields["_meta"] = meta
	return encode(fields)
}

// each maps a list. What it returns is never nil, so that JSON has a list.
func each[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

func ctxoKind(card navigate.Card) string { return graph.BroadKind(facts.Kind(card.Kind)) }

// ctxoID is path::name::kind, where a later namesake's name has its number.
func ctxoID(card navigate.Card) string {
	_, unprefixed, _ := strings.Cut(card.StableID, ":")
	return unprefixed + "::" + ctxoKind(card)
}

// ctxoTarget drops the kind from an id whose name is ours alone, and already exact.
func ctxoTarget(id string) string {
	if at := strings.LastIndex(id, "::"); at > 0 && strings.Count(id, "::") > 1 {
		if rest := id[:at]; strings.HasSuffix(rest, "::<module>") || strings.HasSuffix(strings.TrimRight(rest, "0123456789"), "#") {
			return rest
		}
	}
	return id
}

func (a arguments) symbolID() string { return ctxoTarget(a.text("symbolId")) }

// ctxoSymbol is a symbol's own fields, and more.
func ctxoSymbol(card navigate.Card, more object) object {
	symbol := object{
		"symbolId": ctxoID(card), "name": card.Qualified, "kind": ctxoKind(card), "file": card.Path, "startLine": card.StartLine, "endLine": card.EndLine,
	}
	maps.Copy(symbol, more)
	return symbol
}

func ctxoBody(body navigate.Body, more object) object {
	symbol := ctxoSymbol(body.Card, more)
	if body.Source != "" {
		symbol["source"], symbol["omittedLines"] = body.Source, body.OmittedLines
	}
	return symbol
}

func ctxoDependent(d navigate.Dependent) any {
	return ctxoSymbol(d.Card, object{"depth": d.Depth, "riskScore": d.Risk, "confidence": d.Confidence, "edgeKinds": d.EdgeKinds})
}

func statusResource() (*sdk.Resource, sdk.ResourceHandler) {
	status := &sdk.Resource{URI: "ctxo://status", Name: "ctxo-status", MIMEType: "text/plain", Description: "Says that the server is running."}
	return status, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: status.URI, MIMEType: status.MIMEType, Text: "winnow is running."}}}, nil
	}
}
