#include <stdbool.h>
#include <stdint.h>

// As in tree-sitter's api.h.
typedef struct { uint32_t context[4]; const void *id; const void *tree; } TSNode;

typedef struct Chunk Chunk;

// A tree, and the memory that holds it. After a timeout its root has no tree.
typedef struct {
	TSNode root;
	Chunk *chunks;
} Parsed;

Parsed parse_in_arena(const void *language, const char *source, uint32_t length, uint64_t micros);
void drop_chunks(Chunk *);
