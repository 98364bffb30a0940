// Tree-sitter makes an allocation for nearly every node, and frees them one by one. During a parse they are cut from
// large chunks instead, which are dropped together. That is quicker, and a huge file's memory goes back to the system.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "arena.h"

enum {
	CHUNK_BYTES = 256 << 10,
	MOST_SPARE_CHUNKS = 64, // fresh pages cost a fault each
	STEP = 16,              // between the sizes of small blocks; those of larger ones double
	SMALL_CLASSES = 32,
	CLASSES = SMALL_CLASSES + 40,
};

struct Chunk {
	struct Chunk *next;
	size_t bytes;
};

// A block starts with its class, which free and realloc are not told. A free one holds the next in its list.
typedef struct Block {
	size_t class;
	struct Block *data[];
} Block;

typedef struct {
	Chunk *chunks;
	char *next, *end;
	Block *freed[CLASSES];
} Arena;

// current is set only within parse_in_arena. Queries and cursors use the C library's heap.
static __thread Arena *current;

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static Chunk *spare;
static int spare_count;

// As with tree-sitter's own allocator, callers never check.
static void *checked(void *memory, size_t bytes) {
	if (memory == MAP_FAILED || (memory == NULL && bytes > 0)) {
		fprintf(stderr, "tree-sitter failed to allocate %zu bytes\n", bytes);
		abort();
	}
	return memory;
}

static Chunk *take_chunk(size_t bytes) {
	Chunk *chunk = NULL;
	pthread_mutex_lock(&spare_lock);
	if (bytes == CHUNK_BYTES && spare != NULL) {
		chunk = spare;
		spare = chunk->next;
		spare_count--;
	}
	pthread_mutex_unlock(&spare_lock);
	if (chunk == NULL) {
		chunk = checked(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0), bytes);
		chunk->bytes = bytes;
	}
	return chunk;
}

void drop_chunks(Chunk *chunks) {
	pthread_mutex_lock(&spare_lock);
	while (chunks != NULL) {
		Chunk *chunk = chunks;
		chunks = chunk->next;
		if (chunk->bytes == CHUNK_BYTES && spare_count < MOST_SPARE_CHUNKS) {
			chunk->next = spare;
			spare = chunk;
			spare_count++;
		} else {
			munmap(chunk, chunk->bytes);
		}
	}
	pthread_mutex_unlock(&spare_lock);
}

static size_t bytes_of(size_t class) {
	return class <= SMALL_CLASSES ? class * STEP : (size_t)SMALL_CLASSES * STEP << (class - SMALL_CLASSES);
}

static size_t class_of(size_t size) {
	size_t bytes = size + sizeof(Block);
	if (bytes <= SMALL_CLASSES * STEP) {
		return (bytes + STEP - 1) / STEP;
	}
	size_t class = SMALL_CLASSES + 1;
	while (bytes_of(class) < bytes) {
		class++;
	}
	return class;
}

static void *allocate(size_t size) {
	Arena *arena = current;
	if (arena == NULL) {
		return checked(malloc(size), size);
	}
	size_t class = class_of(size), bytes = bytes_of(class);
	Block *block = arena->freed[class];
	if (block != NULL) {
		arena->freed[class] = block->data[0];
		return block->data;
	}
	if ((size_t)(arena->end - arena->next) < bytes) {
		Chunk *chunk = take_chunk(bytes < CHUNK_BYTES ? CHUNK_BYTES : bytes + sizeof(Chunk));
		chunk->next = arena->chunks;
		arena->chunks = chunk;
		arena->next = (char *)(chunk + 1);
		arena->end = (char *)chunk + chunk->bytes;
	}
	block = (Block *)arena->next;
	arena->next += bytes;
	block->class = class;
	return block->data;
}

static void *allocate_zeros(size_t count, size_t size) {
	return memset(allocate(count * size), 0, count * size);
}

static void release(void *data) {
	Arena *arena = current;
	if (arena == NULL || data == NULL) {
		free(data);
		return;
	}
	Block *block = (Block *)data - 1;
	block->data[0] = arena->freed[block->class];
	arena->freed[block->class] = block;
}

static void *resize(void *data, size_t size) {
	if (current == NULL) {
		return checked(realloc(data, size), size);
	}
	if (data == NULL) {
		return allocate(size);
	}
	size_t room = bytes_of(((Block *)data - 1)->class) - sizeof(Block);
	if (size <= room) {
		return data;
	}
	void *moved = memcpy(allocate(size), data, room);
	release(data);
	return moved;
}

// These declarations repeat tree-sitter's api.h and link against the copy in smacker/go-tree-sitter.
void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
void *ts_parser_new(void);
void ts_parser_delete(void *);
bool ts_parser_set_language(void *, const void *);
void ts_parser_set_timeout_micros(void *, uint64_t);
void *ts_parser_parse_string(void *, const void *, const char *, uint32_t);
TSNode ts_tree_root_node(const void *);

__attribute__((constructor)) static void install_allocator(void) {
	ts_set_allocator(allocate, allocate_zeros, resize, release);
}

Parsed parse_in_arena(const void *language, const char *source, uint32_t length, uint64_t micros) {
	Arena arena = {0};
	Parsed parsed = {0};
	current = &arena;
	void *parser = ts_parser_new();
	ts_parser_set_language(parser, language);
	ts_parser_set_timeout_micros(parser, micros);
	void *tree = ts_parser_parse_string(parser, NULL, source, length);
	if (tree != NULL) {
		parsed.root = ts_tree_root_node(tree);
	}
	ts_parser_delete(parser); // a grammar's scanner has memory outside the arena
	current = NULL;
	parsed.chunks = arena.chunks;
	return parsed;
}
