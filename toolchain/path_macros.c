#include "toolchain/path_macros.h"

#include "base/text.h"
#include "toolchain/family.h"
#include "toolchain/tokens.h"

#include <ctype.h>
#include <uthash.h>

/* A name's marks are those of enum path_macro_use, and these. */
enum {
    SHOWS = SHOWS_OWN_PATH | SHOWS_BASE_PATH | SHOWS_CALL_SITE | SHOWS_CALLER | SHOWS_TYPES,
    COMPUTES = COMPUTES_PATH | COMPUTES_ROOT,
    PASTES = 1 << 8, /* leads to ## */
    PROBES = 1 << 9, /* leads to __has_include */
    /* SHOWS, shifted by this, marks the first piece of a name that ## can put together. */
    PIECE_SHIFT = 10,
    PIECES = SHOWS << PIECE_SHIFT,
    INHERITED = SHOWS | HAS_UNNAMED_TYPE | COMPUTES | PASTES | PROBES,

    OUTSIDE = -1, /* in place of a depth of parentheses */
    MOST_TOKENS_TO_LINE = 10,
    MOST_PIECES_OF_BUILTIN = 5,
    NOTICE_BYTES = 2048
};

struct name {
    const char *text;
    size_t size;
    unsigned marks;
    bool pasteable; /* stands somewhere as an operand of ## or as a macro's argument can */
    bool pending;
    size_t parameter_of; /* the number of the last #define that has this parameter */
    struct mention *mentions;
    struct name *next_pending;
    UT_hash_handle hh;
};

/* A name in the body of `macro`. */
struct mention {
    struct name *macro;
    bool pasteable, last, initializer;
    struct mention *next;
};

struct code {
    const char *path, *text;
    size_t size;
};

struct path_macros {
    struct arena *arena;
    struct name *names, *pending;
    struct code *files;
    size_t file_count, define_count;
    bool has_current; /* a function named current() may give the path of its caller */
    bool without_messages;
    bool in_jit_header; /* of the file in hand */
};

/* Follows the parentheses in a run of tokens. Each depth is OUTSIDE, or where a construct began. */
struct nesting {
    int depth;
    int assertion;   /* a call of the function behind assert() */
    int print;       /* a call of printf() or fprintf() */
    int paste;       /* a use of a macro that pastes */
    int probe;       /* __has_include */
    int declaration; /* of a function named current() */
    int initializer; /* perhaps a default argument, or a member's default value */
};

static const struct nesting no_nesting = {.assertion = OUTSIDE,
                                          .print = OUTSIDE,
                                          .paste = OUTSIDE,
                                          .probe = OUTSIDE,
                                          .declaration = OUTSIDE,
                                          .initializer = OUTSIDE};

static struct name *find_name(const struct path_macros *macros, const char *text, size_t size)
{
    struct name *name;
    HASH_FIND(hh, macros->names, text, size, name);
    return name;
}

static struct name *add_name(struct path_macros *macros, const char *text, size_t size)
{
    struct name *name = find_name(macros, text, size);
    if (name)
        return name;
    name = arena_alloc(macros->arena, sizeof *name);
    if (!name)
        return NULL;
    name->text = text;
    name->size = size;
    HASH_ADD_KEYPTR(hh, macros->names, text, size, name);
    macros->arena->failed |= !name->hh.tbl;
    return name;
}

static void mark(struct path_macros *macros, struct name *name, unsigned marks)
{
    if (!name || !(marks & ~name->marks))
        return;
    name->marks |= marks;
    if (name->pending)
        return;
    name->pending = true;
    name->next_pending = macros->pending;
    macros->pending = name;
}

static void mark_word(struct path_macros *macros, const char *word, unsigned marks)
{
    mark(macros, add_name(macros, word, strlen(word)), marks);
}

static bool is_pasteable(const struct tokens *tokens)
{
    int next = tokens->next.kind;
    return next == ',' || next == ')' || next == TOKEN_PASTE || next == TOKEN_LINE_END ||
           tokens->previous.kind == TOKEN_PASTE;
}

static bool token_is_any(const struct token *token, const char *const *words)
{
    for (; token->kind == TOKEN_WORD && *words; words++)
        if (*token->text == **words && token_is(token, *words))
            return true;
    return false;
}

static bool is_path_builtin(const struct token *token)
{
    return token_is_any(token, WORDS("__builtin_FILE", "__builtin_source_location"));
}

/* Whether the current word is declared, as in "SourceLocation current(", and not called. */
static bool is_declared(const struct tokens *tokens)
{
    return tokens->previous.kind == TOKEN_WORD && !token_is(&tokens->previous, "return");
}

static void leave_parenthesis(struct nesting *nesting, const struct tokens *tokens)
{
    nesting->depth--;
    int *ending[] = {&nesting->assertion, &nesting->print, &nesting->probe, &nesting->declaration};
    for (size_t i = 0; i < COUNT(ending); i++)
        if (*ending[i] >= nesting->depth)
            *ending[i] = OUTSIDE;
    if (nesting->paste >= nesting->depth && tokens->next.kind != '(')
        nesting->paste = OUTSIDE;
    if (nesting->initializer > nesting->depth)
        nesting->initializer = OUTSIDE;
}

static bool opens_block(const struct tokens *tokens)
{
    return tokens->previous.kind == ')' ||
           token_is_any(&tokens->previous,
                        WORDS("else", "try", "do", "const", "noexcept", "override"));
}

static void follow_initializer(struct nesting *nesting, const struct tokens *tokens)
{
    int kind = tokens->current.kind, previous = tokens->previous.kind;
    bool compares =
        tokens->next.kind == '=' || previous == '=' || previous == '!' || previous == '<';
    if (kind == ';' ||
        (kind == '{' && opens_block(tokens) && nesting->initializer == nesting->depth))
        nesting->initializer = OUTSIDE;
    else if (nesting->initializer == OUTSIDE && (kind == '=' ? !compares : !opens_block(tokens)))
        nesting->initializer = nesting->depth;
}

static void follow_nesting(struct nesting *nesting, const struct tokens *tokens)
{
    const struct token *token = &tokens->current;
    if (token->kind == '(') {
        nesting->depth++;
    } else if (token->kind == ')' && nesting->depth) {
        leave_parenthesis(nesting, tokens);
    } else if (token->kind == ';' || token->kind == '{' || token->kind == '=') {
        follow_initializer(nesting, tokens);
    } else if (tokens->next.kind == '(') {
        if (token_is_any(token, WORDS("__assert_fail", "__assertfail", "__assert_perror_fail")))
            nesting->assertion = nesting->depth;
        if (token_is_any(token, WORDS("printf", "fprintf")))
            nesting->print = nesting->depth;
        if (token_is(token, "__has_include"))
            nesting->probe = nesting->depth;
        if (token_is(token, "current") && is_declared(tokens))
            nesting->declaration = nesting->depth;
    }
}

/* Whether the token is a whole argument of the call that began at that depth. */
static bool is_argument_of(int call, const struct nesting *nesting, const struct tokens *tokens)
{
    int previous = tokens->previous.kind, next = tokens->next.kind;
    return call != OUTSIDE && nesting->depth == call + 1 && (previous == '(' || previous == ',') &&
           (next == ',' || next == ')');
}

/* Whether __LINE__ follows within the same brackets and statement. */
static bool line_follows(struct tokens tokens)
{
    for (int left = MOST_TOKENS_TO_LINE; left && tokens_advance(&tokens); left--) {
        int kind = tokens.current.kind;
        if (kind == ')' || kind == '}' || kind == ';' || kind == '[' || kind == TOKEN_LINE_END)
            break;
        if (token_is(&tokens.current, "__LINE__"))
            return true;
    }
    return false;
}

/* Whether the word gives a path for a message: a JIT's own header has it, or it is printed, written
 * to a stream, or handed on whole with its line. */
static bool goes_to_message(const struct path_macros *macros, const struct nesting *nesting,
                            const struct tokens *tokens)
{
    const struct token *token = &tokens->current;
    if (macros->in_jit_header)
        return token_is(token, "__FILE__") || is_path_builtin(token) || token_is(token, "current");
    if (!token_is(token, "__FILE__") || token_is(&tokens->previous, "sizeof"))
        return false;
    int next = tokens->next.kind;
    if (is_argument_of(nesting->print, nesting, tokens))
        return true;
    if (tokens->previous.kind == '<')
        return next == '<' || next == ';';
    return (next == ',' || next == TOKEN_LITERAL) && line_follows(*tokens);
}

/* Whether the word is __builtin_FILE in a library's own "current(file = __builtin_FILE())". The
 * calls of that function count in its place. */
static bool makes_current(const struct nesting *nesting, const struct tokens *tokens)
{
    return nesting->declaration != OUTSIDE && tokens->previous.kind == '=' &&
           is_path_builtin(&tokens->current);
}

/* Whether the word hands the marks of its name to the code around it. */
static bool counts(const struct path_macros *macros, const struct nesting *nesting,
                   const struct tokens *tokens)
{
    if (macros->without_messages && goes_to_message(macros, nesting, tokens))
        return false;
    if (token_is(&tokens->current, "current"))
        return tokens->next.kind == '(' && !is_declared(tokens);
    /* The compiler cannot see into the C library's function behind assert(), so the output has the
     * path as a string or not at all. */
    return !is_argument_of(nesting->assertion, nesting, tokens);
}

/* An initializer may be evaluated in any other file. */
static unsigned in_initializer(unsigned marks)
{
    return marks & SHOWS_CALL_SITE ? marks | SHOWS_CALLER : marks;
}

/* What the token means apart from any name's marks. */
static unsigned syntax_marks(const struct nesting *nesting, const struct tokens *tokens)
{
    int next = tokens->next.kind;
    switch (tokens->current.kind) {
    case TOKEN_PASTE:
        return PASTES | COMPUTES_PATH;
    case '#':
        return COMPUTES_PATH;
    case '<':
        return nesting->probe == OUTSIDE ? COMPUTES_PATH : 0;
    case '/':
        return tokens->previous.kind == TOKEN_WORD ? 0 : COMPUTES_ROOT;
    case '.':
        return next == TOKEN_WORD ? 0 : COMPUTES_ROOT;
    case ']':
        return next == '(' || next == '{' || next == '<' || next == '-' ? HAS_UNNAMED_TYPE : 0;
    case '{':
    case ':':
        return token_is_any(&tokens->previous, WORDS("struct", "class", "union", "enum"))
                   ? HAS_UNNAMED_TYPE
                   : 0;
    default:
        return 0;
    }
}

static bool advance_in_directive(struct tokens *tokens)
{
    return tokens_advance(tokens) && tokens->current.kind != TOKEN_LINE_END;
}

static void read_parameters(struct path_macros *macros, struct tokens *tokens)
{
    while (tokens->current.kind != ')' && tokens->next.kind != TOKEN_LINE_END) {
        tokens_advance(tokens);
        const struct token *token = &tokens->current;
        struct name *name =
            token->kind == TOKEN_WORD ? add_name(macros, token->text, token->size) : NULL;
        if (name)
            name->parameter_of = macros->define_count;
    }
}

static void add_mention(struct path_macros *macros, struct name *macro,
                        const struct nesting *nesting, const struct tokens *tokens)
{
    struct name *name = add_name(macros, tokens->current.text, tokens->current.size);
    if (!name || name->parameter_of == macros->define_count)
        return;
    struct mention *mention = arena_alloc(macros->arena, sizeof *mention);
    if (!mention)
        return;
    *mention = (struct mention){.macro = macro,
                                .pasteable = is_pasteable(tokens),
                                .last = tokens->next.kind == TOKEN_LINE_END,
                                .initializer = nesting->initializer != OUTSIDE,
                                .next = name->mentions};
    name->mentions = mention;
    name->pasteable |= mention->pasteable;
}

/* The current token is the macro's name. */
static void read_define(struct path_macros *macros, struct tokens *tokens)
{
    struct name *macro = add_name(macros, tokens->current.text, tokens->current.size);
    macros->define_count++;
    if (tokens->next.kind == '(' &&
        tokens->next.text == tokens->current.text + tokens->current.size)
        read_parameters(macros, tokens);
    tokens->current.kind = ' '; /* in "#define DIR /a", no word precedes the slash */
    struct nesting nesting = no_nesting;
    while (macro && advance_in_directive(tokens)) {
        follow_nesting(&nesting, tokens);
        mark(macros, macro, syntax_marks(&nesting, tokens));
        if (tokens->current.kind == TOKEN_WORD && counts(macros, &nesting, tokens))
            add_mention(macros, macro, &nesting, tokens);
    }
}

static void read_defines(struct path_macros *macros, const char *text, size_t size)
{
    for (struct tokens tokens = tokens_open(text, size); tokens_advance(&tokens);) {
        const struct token *token = &tokens.current;
        if (token->kind != TOKEN_WORD)
            continue;
        if (tokens.previous.kind == '=')
            macros->has_current |= is_path_builtin(token);
        if (tokens.previous.kind == TOKEN_DIRECTIVE && token_is(token, "define") &&
            tokens.next.kind == TOKEN_WORD) {
            tokens_advance(&tokens);
            read_define(macros, &tokens);
        } else if (is_pasteable(&tokens)) {
            struct name *name = add_name(macros, token->text, token->size);
            if (name)
                name->pasteable = true;
        }
    }
}

struct path_macros *path_macros_new(struct arena *arena, bool without_messages)
{
    struct path_macros *macros = arena_alloc(arena, sizeof *macros);
    if (macros)
        *macros = (struct path_macros){.arena = arena, .without_messages = without_messages};
    return macros;
}

void path_macros_free(struct path_macros *macros)
{
    if (macros)
        HASH_CLEAR(hh, macros->names);
}

/* A project may have headers of its own in a folder that is named like a library's. */
static bool is_library_header(const char *path, const char *text, size_t size)
{
    static const char *const notices[] = {"Copyright", "License", "Py"};
    if (!family_any_occurs(LIST_LIBRARY_HEADER_FOLDERS, path))
        return false;
    for (size_t i = 0; i < COUNT(notices); i++)
        if (memmem(text, size < NOTICE_BYTES ? size : NOTICE_BYTES, notices[i], strlen(notices[i])))
            return true;
    return false;
}

/* In some dialects these are a # and a backslash, which may split a name. */
static bool has_trigraph(const char *text, size_t size)
{
    for (const char *at = text, *end = text + size; at < end; at++) {
        at = memmem(at, end - at, "??", 2);
        if (!at || end - at < 4)
            break;
        if (at[2] == '=' || (at[2] == '/' && isspace((unsigned char)at[3])))
            return true;
    }
    return false;
}

void path_macros_add_code(struct path_macros *macros, const char *path, const char *text,
                          size_t size)
{
    macros->has_current |= !strcmp(path_name(path), "source_location");
    if (!size || is_library_header(path, text, size))
        return;
    struct code code = {.path = path, .size = size};
    code.text = tokens_join_lines(macros->arena, text, &code.size);
    if (!code.text)
        return;
    macros->in_jit_header = family_any_occurs(LIST_JIT_HEADER_FOLDERS, path);
    read_defines(macros, code.text, code.size);
    ARENA_PUSH(macros->arena, macros->files, macros->file_count, code);
}

/* The start of NAME in "-DNAME=" or "NAME(a,b)=", which ends at `equals`. */
static const char *defined_name(const char *start, const char *equals)
{
    const char *at = equals;
    if (at > start && at[-1] == ')')
        at = memrchr(start, '(', at - start);
    if (!at)
        return equals;
    while (at > start && (isalnum((unsigned char)at[-1]) || at[-1] == '_'))
        at--;
    return at + (at > start && at[-1] == '-' && *at == 'D');
}

static void add_definition(struct path_macros *macros, char *line)
{
    /* Quotes may be a shell's, and not those of a literal. */
    for (char *at = strpbrk(line, "'\"\\\n"); at; at = strpbrk(at, "'\"\\\n"))
        *at = ' ';
    read_defines(macros, line, strlen(line));
}

static void add_option(struct path_macros *macros, const char *start, const char *end)
{
    for (const char *equals = memchr(start, '=', end - start); equals;
         equals = memchr(start, '=', end - start)) {
        const char *name = defined_name(start, equals);
        const char *stop = memmem(equals, end - equals, ",-", 2);
        start = equals + 1;
        add_definition(macros,
                       arena_printf(macros->arena, "#define %.*s %.*s", (int)(equals - name), name,
                                    (int)((stop ? stop : end) - start), start));
    }
}

/* A compiler also takes "-DNAME BODY", and puts " 1" after the body. */
static void add_spaced_option(struct path_macros *macros, const char *start, const char *end)
{
    const char *option = memmem(start, end - start, "-D", 2);
    if (option)
        start = option + 2;
    if (option || memchr(start, ' ', end - start) || memchr(start, '\t', end - start))
        add_definition(macros,
                       arena_printf(macros->arena, "#define %.*s", (int)(end - start), start));
}

void path_macros_add_options(struct path_macros *macros, const char *text, size_t size)
{
    macros->in_jit_header = false;
    for (size_t start = 0, at = 0; at < size; at++) {
        bool ends =
            at + 1 == size || text[at + 1] == '\n' || (text[at] == ' ' && text[at + 1] == '-');
        if (ends) {
            add_option(macros, text + start, text + at + 1);
            add_spaced_option(macros, text + start, text + at + 1);
            start = at + 1;
        }
    }
}

static bool is_piece(const struct path_macros *macros, const char *text, size_t size)
{
    const struct name *name = find_name(macros, text, size);
    return name && name->pasteable;
}

static bool is_pieces(const struct path_macros *macros, const char *text, size_t size, size_t most)
{
    for (size_t cut = 1; most > 1 && cut < size; cut++)
        if (is_piece(macros, text, cut) && is_pieces(macros, text + cut, size - cut, most - 1))
            return true;
    return is_piece(macros, text, size);
}

/* Nearly any name can be cut into single letters that are arguments somewhere. But no code has
 * "__F" as an argument by chance. */
static size_t most_pieces_after(const struct name *name, size_t first)
{
    return first > 2 && starts_with(name->text, "__") ? MOST_PIECES_OF_BUILTIN : 2;
}

/* With "#define LOG(level) LOG_##level", LOG_ stands for LOG_INFO if INFO is an argument anywhere.
 */
static void mark_first_pieces(struct path_macros *macros, const struct name *name)
{
    for (size_t size = 1; size < name->size; size++)
        if (is_piece(macros, name->text, size) &&
            is_pieces(macros, name->text + size, name->size - size, most_pieces_after(name, size)))
            mark(macros, find_name(macros, name->text, size), (name->marks & SHOWS) << PIECE_SHIFT);
}

/* Hands the marks of each pending name to the macros that mention it. */
static void spread_marks(struct path_macros *macros)
{
    while (macros->pending) {
        struct name *name = macros->pending;
        macros->pending = name->next_pending;
        name->pending = false;
        if (name->marks & SHOWS)
            mark_first_pieces(macros, name);
        for (const struct mention *mention = name->mentions; mention; mention = mention->next) {
            unsigned marks = name->marks & INHERITED, pieces = name->marks & PIECES;
            if (mention->pasteable && mention->macro->marks & PASTES)
                marks |= pieces >> PIECE_SHIFT;
            if (mention->initializer)
                marks = in_initializer(marks);
            mark(macros, mention->macro, mention->last ? marks | pieces : marks);
        }
    }
}

static unsigned marks_at(const struct path_macros *macros, const struct nesting *nesting,
                         const struct tokens *tokens)
{
    if (tokens->current.kind != TOKEN_WORD)
        return syntax_marks(nesting, tokens) & (COMPUTES_ROOT | HAS_UNNAMED_TYPE);
    if (!counts(macros, nesting, tokens) || makes_current(nesting, tokens))
        return 0;
    const struct name *name = find_name(macros, tokens->current.text, tokens->current.size);
    return name ? name->marks : 0;
}

/* The current token is the directive's name. Of all directives, only those that name a file can let
 * a path decide. */
static unsigned directive_uses(const struct path_macros *macros, struct tokens *tokens)
{
    const struct token *name = &tokens->current;
    bool includes = token_is(name, "include") || token_is(name, "include_next") ||
                    token_is(name, "import") || token_is(name, "embed");
    bool computed = includes && tokens->next.kind == TOKEN_WORD;
    bool tests = token_is(name, "if") || token_is(name, "elif");
    struct nesting nesting = no_nesting;
    unsigned uses = 0;
    while (advance_in_directive(tokens)) {
        if (!computed && !tests)
            continue;
        follow_nesting(&nesting, tokens);
        unsigned marks = marks_at(macros, &nesting, tokens);
        if (marks & PROBES && tokens->next.kind == '(')
            nesting.probe = nesting.depth;
        if (computed || nesting.probe != OUTSIDE || marks & PROBES)
            uses |= marks & COMPUTES;
    }
    return uses;
}

static unsigned code_uses(const struct path_macros *macros, const struct code *code)
{
    struct nesting nesting = no_nesting;
    unsigned uses = has_trigraph(code->text, code->size) ? SHOWS | COMPUTES : 0;
    for (struct tokens tokens = tokens_open(code->text, code->size); tokens_advance(&tokens);) {
        if (tokens.current.kind == TOKEN_DIRECTIVE) {
            if (advance_in_directive(&tokens))
                uses |= directive_uses(macros, &tokens);
            continue;
        }
        follow_nesting(&nesting, &tokens);
        unsigned marks = marks_at(macros, &nesting, &tokens);
        if (nesting.paste != OUTSIDE && is_pasteable(&tokens))
            marks |= (marks & PIECES) >> PIECE_SHIFT;
        if (nesting.initializer != OUTSIDE)
            marks = in_initializer(marks);
        uses |= marks & (SHOWS | HAS_UNNAMED_TYPE);
        if (marks & PASTES && nesting.paste == OUTSIDE &&
            (nesting.depth || tokens.next.kind == '('))
            nesting.paste = nesting.depth;
    }
    return uses;
}

struct path_macro_file *path_macros_solve(struct path_macros *macros, size_t *count)
{
    mark_word(macros, "__has_include", PROBES);
    mark_word(macros, "__has_include_next", PROBES);
    mark_word(macros, "__has_embed", PROBES);
    spread_marks(macros); /* PASTES must be complete before the first piece is marked */

    mark_word(macros, "__FILE__", SHOWS_OWN_PATH);
    mark_word(macros, "__BASE_FILE__", SHOWS_BASE_PATH);
    mark_word(macros, "__builtin_FILE", SHOWS_CALLER);
    mark_word(macros, "__builtin_source_location", SHOWS_CALLER);
    mark_word(macros, "__PRETTY_FUNCTION__", SHOWS_TYPES);
    mark_word(macros, "__builtin_dump_struct", SHOWS_TYPES);
    if (macros->has_current)
        mark_word(macros, "current", SHOWS_CALL_SITE);
    spread_marks(macros);

    struct path_macro_file *files = NULL;
    *count = 0;
    for (size_t i = 0; i < macros->file_count; i++) {
        macros->in_jit_header = family_any_occurs(LIST_JIT_HEADER_FOLDERS, macros->files[i].path);
        struct path_macro_file file = {.path = macros->files[i].path,
                                       .uses = code_uses(macros, &macros->files[i])};
        if (file.uses)
            ARENA_PUSH(macros->arena, files, *count, file);
    }
    return files;
}
