// NOLINTBEGIN(misc-no-recursion): a call is parsed in place, at most MAX_CALL_DEPTH deep
#include "analysis/code/program.h"

#include <stdlib.h>

#include "analysis/code/memory/cost.h"

enum {
    MAX_CALL_DEPTH = 8,
    MAX_SCOPE_DEPTH = 64,
    /* Calls beyond this much text are left as calls, whose results are unknown. */
    MAX_INLINED_BYTES = 4 << 20,
};

struct scope {
    int parent; /* -1 for a function's own */
    int depth;
};

struct jump {
    int instruction, scope;
    struct span label;
};

struct parser {
    struct program *program;
    struct text *why;
    struct names variables, labels, tables;
    LIST_OF(struct scope) scopes;
    LIST_OF(struct jump) jumps;
    LIST_OF(struct lexer) table_starts;
    struct source_line place;
    size_t inlined_bytes;
};

/* One function, on one call. */
struct frame {
    struct parser *parser;
    const struct frame *caller;
    const struct ptx_function *function;
    struct lexer lexer;
    int root, scope;
};

/* No label of PTX can have this name. */
#define END_LABEL span_of("<end>")

static bool parse_body(struct frame *frame);

static bool complain(const struct frame *frame, const char *what)
{
    return module_complain(frame->parser->program->module, frame->lexer.token.at, what,
                           frame->parser->why);
}

static int find_outwards(const struct parser *parser, const struct names *names, int scope,
                         struct span name)
{
    int number = -1;
    for (; number < 0 && scope >= 0; scope = parser->scopes.items[scope].parent)
        number = names_find(names, scope, name);
    return number;
}

static int declare(struct parser *parser, int scope, struct span name, struct variable variable)
{
    int number = APPEND(parser->program->variables, variable);
    names_set(&parser->variables, scope, name, number);
    return number;
}

static struct operand constant_of(struct span word)
{
    struct operand operand = {OPERAND_NUMBER};
    if (!span_number(word, &operand.number))
        return (struct operand){OPERAND_UNIFORM};
    operand.is_double = span_starts(word, "0d") && operand.number;
    return operand;
}

static struct operand operand_named(struct frame *frame, struct span word)
{
    struct operand operand = {OPERAND_NUMBER};
    if (word.at[0] >= '0' && word.at[0] <= '9')
        return constant_of(word);
    struct parser *parser = frame->parser;
    int number = find_outwards(parser, &parser->variables, frame->scope, word);
    if (number < 0 && special_register(word, &operand))
        return operand;
    if (number < 0)
        number = declare(parser, frame->root, word, (struct variable){word.at[0] != '%'});
    return (struct operand){OPERAND_REGISTER, .number = (uint64_t)number};
}

static struct instruction blank(const struct frame *frame, enum operation operation)
{
    return (struct instruction){.operation = operation,
                                .first_operand = frame->parser->program->operands.count,
                                .place = frame->parser->place,
                                .text = frame->lexer.token.at};
}

static void emit(struct frame *frame, const struct instruction *instruction)
{
    APPEND(frame->parser->program->instructions, *instruction);
}

static void emit_jump(struct frame *frame, struct instruction instruction, struct span label)
{
    struct parser *parser = frame->parser;
    instruction.operation = OP_BRANCH;
    APPEND(parser->jumps, (struct jump){parser->program->instructions.count, frame->scope, label});
    emit(frame, &instruction);
}

static bool has_room(const struct frame *frame)
{
    const struct program *program = frame->parser->program;
    if (program->instructions.count < MAX_INSTRUCTIONS && program->operands.count < MAX_OPERANDS &&
        program->variables.count < MAX_OPERANDS && frame->parser->scopes.count < MAX_OPERANDS)
        return true;
    text_addf(frame->parser->why, "the kernel is over the limit of %d instructions or %d operands",
              MAX_INSTRUCTIONS, MAX_OPERANDS);
    return false;
}

/*
 * Takes one operand, which gives several if it is a vector, a pair or a sum. An offset of 0 is
 * left out, so that the first word of a parameter is one operand.
 */
static int take_operand(struct frame *frame)
{
    struct program *program = frame->parser->program;
    struct lexer *lexer = &frame->lexer;
    int before = program->operands.count;
    char sign = 0;
    for (int depth = 0; program->operands.count < MAX_OPERANDS;) {
        char mark = lexer_peek(lexer);
        if (!mark || mark == ';' || (mark == ',' && depth <= 0))
            break;
        if (!lexer_at_word(lexer)) {
            depth += (strchr("{[(", mark) != NULL) - (strchr("}])", mark) != NULL);
            sign = *lexer_take(lexer).at;
            continue;
        }
        struct operand operand = operand_named(frame, lexer_take(lexer));
        operand.negated = sign == '!';
        if (operand.kind == OPERAND_NUMBER && sign == '-')
            operand.number = -operand.number;
        if (operand.kind != OPERAND_NUMBER || sign != '+' || operand.number)
            APPEND(program->operands, operand);
        sign = 0;
    }
    return program->operands.count - before;
}

static bool is_call_parameter(const struct program *program, struct operand operand)
{
    return operand.kind == OPERAND_REGISTER &&
           program->variables.items[operand.number].is_parameter;
}

/* A call's scalar parameters are followed. A kernel's own are the same for every thread. */
static void settle_parameter(const struct program *program, struct instruction *instruction)
{
    bool load = instruction->operation == OP_LOAD_PARAMETER;
    bool scalar = instruction->results == 1 && instruction->sources == 1 && instruction->type.bits;
    int address = load ? instruction->results : 0;
    if (address < instruction->results + instruction->sources &&
        is_call_parameter(program, operands_of(program, instruction)[address]))
        instruction->operation = scalar ? OP_MOVE : OP_UNKNOWN;
    else
        instruction->operation = load ? OP_PURE : OP_EFFECT;
    if (load && scalar && operands_of(program, instruction)[1].kind == OPERAND_REGISTER)
        instruction->argument =
            program->variables.items[operands_of(program, instruction)[1].number].argument;
}

/* Like take_operand. An access keeps its last address, which for a copy is the source. */
static int take_source(struct frame *frame, struct access *access)
{
    const struct program *program = frame->parser->program;
    bool is_address = lexer_peek(&frame->lexer) == '[';
    int first = program->operands.count;
    int count = take_operand(frame);
    const struct operand *last = &program->operands.items[program->operands.count - 1];
    if (is_address) {
        bool has_offset = count == 2 && last->kind == OPERAND_NUMBER;
        access->address = count == 1 || has_offset ? first : 0;
        access->offset = has_offset ? (int64_t)last->number : 0;
    } else if (access->is_copy && !access->bytes && last->kind == OPERAND_NUMBER) {
        access->bytes = (uint8_t)last->number;
    } else if (access->address && access->bytes > sizeof(uint32_t) &&
               last->kind != OPERAND_NUMBER) {
        /* Of wider atomics, only those of a constant are combined. */
        access->is_combined = false;
    }
    return count;
}

static bool can_be_modelled(const struct access *access)
{
    int widest = access->space == SPACE_SHARED ? WIDEST_SHARED_BYTES : SECTOR_BYTES;
    return access->address && access->bytes <= widest && __builtin_popcount(access->bytes) == 1 &&
           access->matrix_rows <= WARP_SIZE;
}

static void parse_operands(struct frame *frame, struct instruction *instruction)
{
    enum operation operation = instruction->operation;
    bool has_result = operation == OP_STORE_PARAMETER ||
                      (operation != OP_EFFECT && lexer_peek(&frame->lexer) != '[');
    *(has_result ? &instruction->results : &instruction->sources) =
        take_source(frame, &instruction->access);
    while (lexer_accept(&frame->lexer, ','))
        instruction->sources += take_source(frame, &instruction->access);
    if (instruction->access.space && !can_be_modelled(&instruction->access))
        instruction->access.space = SPACE_OTHER;
    if (operation == OP_LOAD_PARAMETER || operation == OP_STORE_PARAMETER)
        settle_parameter(frame->parser->program, instruction);
}

/* Takes one of a list of declarations. Gives its name, and whether it is of an array. */
static struct span take_declaration(struct lexer *lexer, bool *is_array)
{
    while (lexer_peek(lexer) == '.' || (lexer_peek(lexer) >= '0' && lexer_peek(lexer) <= '9'))
        lexer_take(lexer);
    struct span name = lexer_take(lexer);
    *is_array = lexer_peek(lexer) == '[';
    lexer_skip_past(lexer, ',');
    return name;
}

static void declare_arguments(struct frame *kernel)
{
    struct lexer lexer = lexer_of(kernel->function->parameters);
    for (int number = 1; number <= MAX_KNOWN_ARGUMENTS && lexer_peek(&lexer); number++) {
        bool is_array;
        struct span name = take_declaration(&lexer, &is_array);
        if (!is_array)
            declare(kernel->parser, kernel->root, name,
                    (struct variable){true, .argument = number});
    }
}

/* Gives each name in a list of declarations the variable of the matching operand. */
static void bind_names(struct frame *callee, struct span declarations, int first, int count)
{
    struct parser *parser = callee->parser;
    struct lexer lexer = lexer_of(declarations);
    for (int i = 0; i < count && lexer_peek(&lexer); i++) {
        bool is_array;
        struct span name = take_declaration(&lexer, &is_array);
        struct operand actual = parser->program->operands.items[first + i];
        if (actual.kind == OPERAND_REGISTER)
            names_set(&parser->variables, callee->root, name, (int)actual.number);
    }
}

static struct frame frame_of(struct parser *parser, const struct frame *caller,
                             const struct ptx_function *function)
{
    int root = APPEND(parser->scopes, (struct scope){-1, 0});
    return (struct frame){parser, caller, function, lexer_of(function->body), root, root};
}

static bool can_inline(const struct frame *frame, const struct ptx_function *function)
{
    int depth = 0;
    for (const struct frame *outer = frame; outer; outer = outer->caller, depth++)
        if (outer->function == function)
            return false;
    size_t bytes = function->results.length + function->parameters.length + function->body.length;
    frame->parser->inlined_bytes += bytes;
    return depth < MAX_CALL_DEPTH && frame->parser->inlined_bytes < MAX_INLINED_BYTES;
}

static bool parse_call(struct frame *frame, struct instruction call)
{
    struct parser *parser = frame->parser;
    if (lexer_peek(&frame->lexer) == '(') {
        call.results = take_operand(frame);
        lexer_accept(&frame->lexer, ',');
    }
    const struct ptx_function *function =
        module_function(parser->program->module, lexer_take(&frame->lexer));
    while (lexer_accept(&frame->lexer, ','))
        call.sources += take_operand(frame);
    call.operation = OP_UNKNOWN;
    emit(frame, &call);
    if (!function || call.guarded || !can_inline(frame, function))
        return true;
    parser->program->instructions.items[parser->program->instructions.count - 1].operation =
        OP_EFFECT;
    struct frame callee = frame_of(parser, frame, function);
    bind_names(&callee, function->results, call.first_operand, call.results);
    bind_names(&callee, function->parameters, call.first_operand + call.results, call.sources);
    bool parsed = parse_body(&callee);
    parser->place = call.place;
    return parsed;
}

static struct operand emit_test(struct frame *frame, struct operand index, uint64_t wanted)
{
    struct program *program = frame->parser->program;
    struct instruction test = blank(frame, OP_COMPARE);
    instruction_decode(&test, span_of("setp.eq.u32"));
    struct operand result = {OPERAND_REGISTER};
    result.number = (uint64_t)APPEND(program->variables, (struct variable){0});
    APPEND(program->operands, result);
    APPEND(program->operands, index);
    APPEND(program->operands, (struct operand){OPERAND_NUMBER, .number = wanted});
    test.results = 1;
    test.sources = 2;
    test.cost = 0;
    emit(frame, &test);
    return result;
}

/* A jump table becomes a chain of tests, so that every branch has two ways. */
static bool parse_table_branch(struct frame *frame, struct instruction branch)
{
    struct parser *parser = frame->parser;
    if (branch.guarded || take_operand(frame) != 1 || !lexer_accept(&frame->lexer, ','))
        return complain(frame, "this form of brx is not understood");
    struct operand index = *operands_of(parser->program, &branch);
    int table = find_outwards(parser, &parser->tables, frame->scope, lexer_take(&frame->lexer));
    if (table < 0)
        return complain(frame, "brx names no earlier .branchtargets");
    struct lexer labels = parser->table_starts.items[table];
    for (uint64_t i = 0; has_room(frame); i++, branch.cost = 0) {
        struct span label = lexer_take(&labels);
        branch.guarded = lexer_accept(&labels, ',');
        if (branch.guarded)
            branch.guard = emit_test(frame, index, i);
        emit_jump(frame, branch, label);
        if (!branch.guarded)
            return true;
    }
    return false;
}

static bool parse_instruction(struct frame *frame, struct instruction instruction,
                              struct span mnemonic)
{
    instruction_decode(&instruction, mnemonic);
    switch (instruction.operation) {
    case OP_CALL:
        return parse_call(frame, instruction);
    case OP_BRANCH_TABLE:
        return parse_table_branch(frame, instruction);
    case OP_BRANCH:
        emit_jump(frame, instruction, lexer_take(&frame->lexer));
        return true;
    case OP_RETURN:
        emit_jump(frame, instruction, END_LABEL);
        return true;
    default:
        parse_operands(frame, &instruction);
        emit(frame, &instruction);
        return true;
    }
}

static void parse_label(struct frame *frame, struct span name)
{
    struct parser *parser = frame->parser;
    names_set(&parser->labels, frame->scope, name, parser->program->instructions.count);
    if (!span_is(frame->lexer.token, ".branchtargets"))
        return;
    struct lexer labels = frame->lexer;
    lexer_take(&labels);
    names_set(&parser->tables, frame->scope, name, APPEND(parser->table_starts, labels));
}

static bool parse_statement(struct frame *frame)
{
    struct lexer *lexer = &frame->lexer;
    struct instruction instruction = blank(frame, OP_UNKNOWN);
    instruction.guarded = lexer_accept(lexer, '@');
    if (instruction.guarded) {
        bool negated = lexer_accept(lexer, '!');
        if (!lexer_at_word(lexer))
            return complain(frame, "@ needs a predicate");
        instruction.guard = operand_named(frame, lexer_take(lexer));
        instruction.guard.negated = negated;
    }
    if (!lexer_at_word(lexer))
        return complain(frame, "an instruction was expected");
    struct span word = lexer_take(lexer);
    if (lexer_accept(lexer, ':')) {
        parse_label(frame, word);
        return true;
    }
    return parse_instruction(frame, instruction, word) && has_room(frame) &&
           (lexer_accept(lexer, ';') || complain(frame, "a semicolon was expected"));
}

/* The toolkit's wrappers round single instructions, such as atomicAdd and __ldg. */
static bool is_header_of_intrinsics(struct span path)
{
    static const char *const parts[] = {"/include/device_", "/include/sm_",
                                        "/include/crt/",    "/include/cuda_fp",
                                        "/include/cuda_bf", "/include/cuda_pipeline"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (memmem(path.at, path.length, parts[i], strlen(parts[i])))
            return true;
    return false;
}

/* Line 0 marks code that the compiler made up. There, and in an intrinsic, the line before says
 * more. */
static void parse_place(struct frame *frame)
{
    struct lexer *lexer = &frame->lexer;
    struct source_line place = {.file = lexer_count(lexer)};
    place.line = lexer_count(lexer);
    lexer_count(lexer);
    if (lexer_peek(lexer) == ',')
        lexer_skip_line(lexer);
    if (place.line &&
        !is_header_of_intrinsics(module_path(frame->parser->program->module, place.file)))
        frame->parser->place = place;
}

/* Only names that can hide others need declaring. The rest are declared by their first use. */
static bool parse_directive(struct frame *frame)
{
    struct lexer *lexer = &frame->lexer;
    struct span directive = lexer_take(lexer);
    if (span_is(directive, ".loc")) {
        parse_place(frame);
        return true;
    }
    struct variable variable = {.is_parameter = span_starts(directive, ".param")};
    bool declares = variable.is_parameter || span_starts(directive, ".reg");
    while (declares && lexer_peek(lexer) && lexer_peek(lexer) != ';' &&
           frame->parser->program->variables.count < MAX_OPERANDS) {
        bool is_name = lexer_at_word(lexer) && !strchr(".0123456789", lexer_peek(lexer));
        struct span word = lexer_take(lexer);
        if (is_name && lexer_peek(lexer) != '<')
            declare(frame->parser, frame->scope, word, variable);
    }
    return lexer_skip_past(lexer, ';') || complain(frame, "a semicolon was expected");
}

static bool parse_next(struct frame *frame)
{
    struct parser *parser = frame->parser;
    struct scope scope = parser->scopes.items[frame->scope];
    if (lexer_accept(&frame->lexer, '{')) {
        frame->scope = APPEND(parser->scopes, (struct scope){frame->scope, scope.depth + 1});
        return scope.depth < MAX_SCOPE_DEPTH || complain(frame, "braces are nested too deeply");
    }
    if (lexer_accept(&frame->lexer, '}')) {
        frame->scope = scope.parent;
        return scope.parent >= 0 || complain(frame, "this brace closes nothing");
    }
    if (lexer_accept(&frame->lexer, ';'))
        return true;
    return lexer_peek(&frame->lexer) == '.' ? parse_directive(frame) : parse_statement(frame);
}

static bool parse_body(struct frame *frame)
{
    struct parser *parser = frame->parser;
    while (lexer_peek(&frame->lexer))
        if (!parse_next(frame) || !has_room(frame))
            return false;
    names_set(&parser->labels, frame->root, END_LABEL, parser->program->instructions.count);
    return true;
}
// NOLINTEND(misc-no-recursion)

static bool resolve_jumps(struct parser *parser)
{
    for (int i = 0; i < parser->jumps.count; i++) {
        struct jump jump = parser->jumps.items[i];
        struct instruction *branch = &parser->program->instructions.items[jump.instruction];
        branch->target = find_outwards(parser, &parser->labels, jump.scope, jump.label);
        if (branch->target < 0)
            return module_complain(parser->program->module, branch->text,
                                   "this branch goes to a label that does not exist", parser->why);
    }
    return true;
}

bool program_parse(struct program *program, const struct ptx_module *module,
                   const struct ptx_function *kernel, struct text *why)
{
    *program = (struct program){module, kernel};
    /* So that operands_of has an array to point into, whatever the kernel. */
    APPEND(program->operands, (struct operand){OPERAND_NUMBER});
    struct parser parser = {program, why};
    struct frame frame = frame_of(&parser, NULL, kernel);
    declare_arguments(&frame);
    bool parsed = parse_body(&frame) && resolve_jumps(&parser);
    APPEND(program->instructions, blank(&frame, OP_EXIT));
    names_free(&parser.variables);
    names_free(&parser.labels);
    names_free(&parser.tables);
    free(parser.scopes.items);
    free(parser.jumps.items);
    free(parser.table_starts.items);
    return parsed;
}

void program_free(struct program *program)
{
    free(program->instructions.items);
    free(program->operands.items);
    free(program->variables.items);
    *program = (struct program){0};
}
