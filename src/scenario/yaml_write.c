/* A tree as text, by libyaml's emitter. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "scenario/yaml_tree.h"

/* NOLINTNEXTLINE(misc-no-recursion): the reader bounds the depth. */
static int add_to_document(yaml_document_t *document, const struct vs_yaml *node)
{
	if (node->kind == VS_YAML_LIST) {
		int list = yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE);

		for (size_t i = 0; i < node->count; i++)
			yaml_document_append_sequence_item(document, list, add_to_document(document, node->items[i]));
		return list;
	}
	if (node->kind == VS_YAML_MAP) {
		int map = yaml_document_add_mapping(document, NULL, YAML_FLOW_MAPPING_STYLE);

		for (size_t i = 0; i < node->count; i++) {
			int key = add_to_document(document, vs_yaml_key(node, i));

			yaml_document_append_mapping_pair(document, map, key,
							  add_to_document(document, vs_yaml_value(node, i)));
		}
		return map;
	}
	/* Left to itself, libyaml would break a line inside single quotes, and let a word read back as null. */
	bool is_plain =
		!strchr(node->text, '\n') && strcmp(node->text, "~") != 0 && strcasecmp(node->text, "null") != 0;

	return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)node->text, -1,
					is_plain ? YAML_ANY_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

char *vs_yaml_text(const struct vs_yaml *node)
{
	/* Inside a list a scalar is quoted wherever its place could need it. The brackets come off below. */
	struct vs_yaml wrapper = { .kind = VS_YAML_LIST, .count = 1, .items = &node };
	yaml_document_t document;
	yaml_emitter_t emitter;
	char *text = NULL;
	size_t size = 0;
	FILE *out = vs_allocated(open_memstream(&text, &size));

	yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1);
	add_to_document(&document, &wrapper);
	yaml_emitter_initialize(&emitter);
	yaml_emitter_set_output_file(&emitter, out);
	yaml_emitter_set_width(&emitter, -1);
	yaml_emitter_set_unicode(&emitter, 1);
	yaml_emitter_dump(&emitter, &document);
	yaml_emitter_delete(&emitter);
	fclose(out);

	char *inside = vs_format("%.*s", (int)size - 3, size ? text + 1 : text);

	free(text);
	return inside;
}
