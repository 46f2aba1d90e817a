/* The JSON Schema of reports, made from their table of fields. */
#include "analysis/base/escape.h"
#include "analysis/cli/cli.h"
#include "analysis/report/fields.h"

/* The report itself comes last. */
static const struct object {
    const char *name, *description;
    const struct field *fields;
} objects[] = {
#define BEGIN(object, description, ...) {#object, description, object##_fields},
#define MEMBER(...)
#define END
#include "analysis/report/fields.def"
};

static void add_description(struct text *out, const char *description)
{
    if (!description)
        return;
    text_add(out, ", \"description\": ");
    escape_json(out, description);
}

static void add_object(struct text *out, const struct object *object, int indent)
{
    const char *separator = "";
    text_addf(out, "%*s\"type\": \"object\"", indent, "");
    add_description(out, object->description);
    text_addf(out, ",\n%*s\"required\": [", indent, "");
    for (const struct field *field = object->fields; field->name; field++) {
        if (field->flags & ALWAYS) {
            text_addf(out, "%s\"%s\"", separator, field->name);
            separator = ", ";
        }
    }
    text_addf(out, "],\n%*s\"properties\": {\n", indent, "");
    for (const struct field *field = object->fields; field->name; field++) {
        text_addf(out, "%*s  \"%s\": {%s", indent, "", field->name, types[field->type].schema);
        if (field->inner)
            text_addf(out, "\"#/$defs/%s\"%s", field->inner_name, field->type == OBJECT ? "" : "}");
        add_description(out, field->description);
        text_add(out, field[1].name ? "},\n" : "}\n");
    }
    text_addf(out, "%*s}", indent, "");
}

static int run(const struct arguments *arguments)
{
    (void)arguments;
    const struct object *report = &objects[COUNT_OF(objects) - 1];
    struct text out = {0};
    text_addf(
        &out,
        "{\n  \"$schema\": \"https://json-schema.org/draft/2020-12/schema\",\n"
        "  \"$id\": \"urn:warplint:report:%d\",\n  \"title\": \"warplint report, format %d\",\n",
        REPORT_FORMAT, REPORT_FORMAT);
    add_object(&out, report, 2);
    text_add(&out, ",\n  \"$defs\": {\n");
    for (const struct object *object = objects; object < report; object++) {
        text_addf(&out, "    \"%s\": {\n", object->name);
        add_object(&out, object, 6);
        text_add(&out, object + 1 < report ? "\n    },\n" : "\n    }\n  }\n}\n");
    }
    return print(&out, EXIT_FINE);
}

COMMAND(schema) = {
    .name = "schema",
    .place = {GROUP_HOUSE, 50},
    .summary = "print the JSON Schema of reports",
    .run = run,
};
