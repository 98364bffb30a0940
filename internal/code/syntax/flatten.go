package syntax

/*
#include "arena.h"

// These declarations repeat tree-sitter's api.h and link against the copy in smacker/go-tree-sitter.
typedef struct { const void *tree; const void *id; uint32_t context[3]; } TSTreeCursor;

uint32_t ts_language_field_count(const void *);
uint32_t ts_node_descendant_count(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
uint16_t ts_node_symbol(TSNode);
bool ts_node_is_named(TSNode);
bool ts_node_is_missing(TSNode);
bool ts_node_is_extra(TSNode);
bool ts_node_has_error(TSNode);
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);

enum { NAMED = 1, MISSING = 2, EXTRA = 4, HAS_ERROR = 8 };

// Mirrors the Go type record.
typedef struct {
	uint32_t start, end;
	int32_t parent, after;
	uint16_t symbol, field;
	uint8_t flags;
} Record;

// Writes the tree in preorder and returns the number of nodes, or -1 if there is too little room.
static int32_t flatten(TSNode root, Record *out, int32_t room) {
	TSTreeCursor cursor = ts_tree_cursor_new(root);
	int32_t count = 0, parent = -1;
	while (count < room) {
		TSNode node = ts_tree_cursor_current_node(&cursor);
		out[count] = (Record){
			ts_node_start_byte(node), ts_node_end_byte(node), parent, count + 1,
			ts_node_symbol(node), ts_tree_cursor_current_field_id(&cursor),
			ts_node_is_named(node) * NAMED | ts_node_is_missing(node) * MISSING |
				ts_node_is_extra(node) * EXTRA | ts_node_has_error(node) * HAS_ERROR,
		};
		count++;
		if (ts_tree_cursor_goto_first_child(&cursor)) {
			parent = count - 1;
			continue;
		}
		while (!ts_tree_cursor_goto_next_sibling(&cursor)) {
			if (!ts_tree_cursor_goto_parent(&cursor)) {
				ts_tree_cursor_delete(&cursor);
				return count;
			}
			out[parent].after = count;
			parent = out[parent].parent;
		}
	}
	ts_tree_cursor_delete(&cursor);
	return -1;
}
*/
import "C"

import (
	"errors"
	"runtime"
	"time"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

const (
	flagNamed    = C.NAMED
	flagMissing  = C.MISSING
	flagExtra    = C.EXTRA
	flagHasError = C.HAS_ERROR

	cNodeSize   = C.sizeof_TSNode
	cRecordSize = C.sizeof_Record
)

// parseFlat parses src, and keeps nothing of tree-sitter's.
func parseFlat(limit time.Duration, lang *sitter.Language, src []byte) ([]record, error) {
	text := (*C.char)(unsafe.Pointer(unsafe.SliceData(src)))
	parsed := C.parse_in_arena(cLanguage(lang), text, C.uint32_t(len(src)), C.uint64_t(limit.Microseconds()))
	defer C.drop_chunks(parsed.chunks)
	if parsed.root.tree == nil {
		return nil, ErrTimeout
	}
	return flatten(parsed.root)
}

// flattenNode relies on the C node being the first field of sitter.Node; TestPrivateLayout holds that.
func flattenNode(root *sitter.Node) ([]record, error) {
	defer runtime.KeepAlive(root)
	return flatten(*(*C.TSNode)(unsafe.Pointer(root)))
}

// flatten copies a tree in one C call, which is several times faster than a call per node.
func flatten(root C.TSNode) ([]record, error) {
	records := make([]record, C.ts_node_descendant_count(root))
	count := C.flatten(root, (*C.Record)(unsafe.Pointer(&records[0])), C.int32_t(len(records)))
	if count < 0 {
		return nil, errors.New("tree-sitter miscounted the nodes of a tree")
	}
	return records[:count], nil
}

// cLanguage relies on the C pointer being the only field of sitter.Language.
func cLanguage(lang *sitter.Language) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(lang)) }

func fieldCount(lang *sitter.Language) int { return int(C.ts_language_field_count(cLanguage(lang))) }
