/* Shell completion, made from the table of commands. Paths are the default for what is left. */
#include <string.h>

#include "analysis/cli/usage.h"
#include "analysis/rules/list.h"

#define SHELLS "bash zsh"

static void add_commands(struct text *out)
{
    for (size_t i = 0; command_at(i); i++)
        text_addf(out, " %s", command_at(i)->name);
}

static void add_operands(struct text *out, const struct command *command)
{
    if (command->operands && strstr(command->operands, "RULE"))
        FOR_EACH_RULE (rule)
            text_addf(out, " %s", rule->name);
    if (command->operands && strstr(command->operands, "SHELL"))
        text_add(out, SHELLS);
    if (command->operands && strstr(command->operands, "COMMAND"))
        add_commands(out);
}

static void add_names(struct text *out, const struct option_info *options)
{
    for (const struct option_info *option = options; option->name; option++)
        text_addf(out, " --%s", option->name);
}

/* `command` is a pattern of the shell's. What follows a flag is not its value. */
static void add_values(struct text *out, const char *command, const struct option_info *options)
{
    for (const struct option_info *option = options; option->name; option++) {
        if (!option->value)
            continue;
        text_addf(out, "    %s' --%s '*", command, option->name);
        if (option->letter)
            text_addf(out, " | %s' -%c '*", command, option->letter);
        text_addf(out, ") echo '%s' ;;\n", option->choices ? option->choices : "");
    }
}

static void add_cases(struct text *out, const struct command *command)
{
    const char *name = command->name;
    add_values(out, name, command->options);
    text_addf(out, "    '%s '*' -'*) echo '", name);
    add_names(out, command->options);
    add_names(out, common_options);
    text_addf(out, "' ;;\n    '%s '*) echo '", name);
    add_operands(out, command);
    text_add(out, "' ;;\n");
}

/* Both shells run this function. */
static void add_choices(struct text *out)
{
    text_add(out, "# The words that can come next, given the command, the last word and this one.\n"
                  "_warplint_words() {\n"
                  "    case \"$1 $2 $3\" in\n");
    add_values(out, "*", common_options);
    text_add(out, "    ' '* | -*) echo '");
    add_names(out, common_options);
    add_commands(out);
    text_add(out, "' ;;\n");
    for (size_t i = 0; command_at(i); i++)
        add_cases(out, command_at(i));
    text_add(out, "    esac\n}\n\n");
}

static const char bash[] =
    "_warplint() {\n"
    "    local command='' now=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}\n"
    "    [[ $now = '=' ]] && now=''\n"
    "    [[ $last = '=' ]] && last=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    if [[ $last = -- ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -c -- \"$now\")\n"
    "    else\n"
    "        mapfile -t COMPREPLY < <(\n"
    "            compgen -W \"$(_warplint_words \"$command\" \"$last\" \"$now\")\" -- \"$now\"\n"
    "        )\n"
    "    fi\n"
    "}\n"
    "complete -o default -F _warplint warplint\n";

static const char zsh[] =
    "local command='' program=${words[(i)--]}\n"
    "((CURRENT > 2)) && command=$words[2]\n"
    "if ((program < CURRENT)); then\n"
    "    shift $program words\n"
    "    ((CURRENT -= program))\n"
    "    _normal\n"
    "else\n"
    "    compadd -- $(_warplint_words \"$command\" \"$words[CURRENT-1]\" \"$PREFIX\") || _files\n"
    "fi\n";

static int run(const struct arguments *arguments)
{
    const char *shell = arguments->operand_count == 1 ? arguments->operands[0] : "";
    bool is_zsh = strcmp(shell, "zsh") == 0;
    if (!is_zsh && strcmp(shell, "bash") != 0)
        return fail("completion needs one of: " SHELLS);
    struct text out = {0};
    text_add(&out, is_zsh ? "#compdef warplint\n\n" : "");
    add_choices(&out);
    text_add(&out, is_zsh ? zsh : bash);
    return print(&out, EXIT_FINE);
}

COMMAND(completion) = {
    .name = "completion",
    .place = {GROUP_HOUSE, 30},
    .examples = {{"bash > warplint.bash", "write a script for ~/.bashrc to source"}},
    .operands = "SHELL",
    .summary = "print the completion script for bash or zsh",
    .run = run,
};
