/* binding.h: which YAML value stands for each key of a table, once the layers have been laid over each other. */
#pragma once

#include "scenario/keys.h"
#include "scenario/yaml_tree.h"

struct vs_setting {
	const struct vs_yaml *value; /* NULL if nothing gives one */
	uint32_t rank;
};

struct vs_binding {
	const struct vs_key_table *table;
	struct vs_setting *settings; /* one for each key */
	void *record;		     /* the struct that the table describes */
	struct vs_arena *arena;
	struct vs_loc loc; /* of the whole, for what is missing from it */
	unsigned uses;	   /* enum vs_use, known once the record is filled */
};

extern const struct vs_source vs_default_source;

void vs_binding_init(struct vs_binding *binding, const struct vs_key_table *table, void *record, struct vs_arena *arena,
		     struct vs_loc loc);

/* Lays value over what is there, at a dotted path: a key, a section of keys, or a place inside a key's value. Each
 * value ranks as its source does, or as least_rank if that is higher. A lower rank gives way, whichever came first.
 * named_at is where the path was written. */
enum vs_status vs_binding_assign(struct vs_binding *binding, const char *path, const struct vs_yaml *named_at,
				 const struct vs_yaml *value, uint32_t least_rank, struct vs_error *err);
enum vs_status vs_binding_add_defaults(struct vs_binding *binding, struct vs_error *err);

/* Fills in the record. */
enum vs_status vs_binding_store(const struct vs_binding *binding, struct vs_error *err);
/* The same, but leaves the fields of absent keys as they are. */
enum vs_status vs_binding_store_given(const struct vs_binding *binding, struct vs_error *err);

/* Fills in the record from one map, and the defaults. */
enum vs_status vs_binding_read(struct vs_binding *binding, const struct vs_yaml *item, struct vs_error *err);

/* Refuses missing keys, and keys that mean nothing for these uses, unless the key at chooser, which made them
 * meaningless, was given later. A key of the other protocol is always allowed. */
enum vs_status vs_binding_check_uses(struct vs_binding *binding, unsigned uses, const char *chooser,
				     struct vs_error *err);

/* In any letter case. Gives the table's count if it has no such key. */
size_t vs_key_index(const struct vs_key_table *table, const char *path);
struct vs_setting *vs_binding_setting(const struct vs_binding *binding, const char *path);
/* As vs_value_number, and VS_UNSET if the table has no such key. */
double vs_binding_number(const struct vs_binding *binding, const char *path);
/* Where the user gave a field of the record; or the whole, if it has a default. */
struct vs_loc vs_binding_loc(const struct vs_binding *binding, const void *field);
/* The same for whichever of two fields was given later. */
struct vs_loc vs_binding_later_loc(const struct vs_binding *binding, const void *field, const void *other);
