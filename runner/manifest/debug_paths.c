#include "runner/manifest/debug_paths.h"

#include "base/text.h"
#include "runner/manifest/prefix_maps.h"
#include "toolchain/tokens.h"

#include <ctype.h>
#include <stdlib.h>

/* The current token starts a directive. Whether that is a #line which may give an absolute path. */
static bool may_name_absolute_file(struct tokens *tokens)
{
    if (token_is(&tokens->next, "line"))
        tokens_advance(tokens);
    else if (tokens->next.kind != TOKEN_WORD || !isdigit((unsigned char)*tokens->next.text))
        return false;
    tokens_advance(tokens);
    if (!isdigit((unsigned char)*tokens->current.text)) /* a macro, which may hold the name too */
        return true;
    const struct token *name = &tokens->next;
    if (name->kind == TOKEN_LINE_END)
        return false;
    return *name->text != '"' || name->text[1] == '/' || name->text[1] == '\\';
}

void debug_paths_scan_text(struct build *build, struct relocation *relocation, const char *path,
                           const char *text, size_t size)
{
    if (!size || is_system_path(path))
        return;
    bool names_file = memmem(text, size, "\".file", 6) || memmem(text, size, "\\t.file", 7) ||
                      memmem(text, size, "\\n.file", 7) || memmem(text, size, " .file ", 7);
    const char *joined = tokens_join_lines(&build->arena, text, &size);
    if (!joined)
        return;
    for (struct tokens tokens = tokens_open(joined, size); !names_file && tokens_advance(&tokens);)
        if (tokens.current.kind == TOKEN_DIRECTIVE)
            names_file = may_name_absolute_file(&tokens);
    if (names_file)
        relocation_tie_all(relocation, TIE_OUTPUTS);
}

/* gcc names a system header by its real path where that is shorter than the relative one, which can
 * be so only through a link or "..". */
static bool may_go_by_real_path(const struct build *build, const struct traced_path *traced)
{
    char real[PATH_MAX];
    if (traced->operand || !realpath(traced->path, real) || !strcmp(real, traced->path))
        return false;
    const struct traced_path *resolved = trace_find(&build->trace, real);
    return resolved && resolved->uses & USE_NOFOLLOW;
}

/* Whether gcc may have come to a real path from such a relative one. */
static bool searches_relative_folder(const struct build *build)
{
    EACH_TRACED_PATH (&build->trace, traced)
        if (traced->relative && traced->target.type == FILE_TYPE_FOLDER &&
            strcmp(traced->path, build->cwd))
            return true;
    return false;
}

static void tie_file(struct relocation *relocation, const struct prefix_maps *maps,
                     const char *path)
{
    struct slot_path location = relocation_find(relocation, path);
    /* The key's layout keeps every caller's maps off such a slot. */
    bool unmapped_slot =
        location.slot >= SLOT_ARGUMENT && !location.real && !prefix_maps_rename(maps, path);
    if (prefix_maps_cover(maps, relocation, path))
        relocation_note_shown(relocation, path);
    else if (unmapped_slot || is_system_path(path))
        relocation_tie(relocation, path);
    else
        relocation_tie_all(relocation, TIE_OUTPUTS);
}

void debug_paths_tie(struct build *build, struct relocation *relocation)
{
    /* Such an input, as a precompiled header is, names files that the build did not read. */
    if (relocation_reach(relocation) & TIE_INPUTS)
        relocation_tie_all(relocation, TIE_OUTPUTS);
    struct prefix_maps maps = prefix_maps_find(build, "-fdebug-prefix-map=");
    prefix_maps_scan_targets(&maps, relocation);
    bool relative_search = searches_relative_folder(build);
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!traced->text || traced->script)
            continue;
        if (traced->read_by_absolute)
            tie_file(relocation, &maps, traced->path);
        bool resolved = traced->read_by_absolute && traced->uses & USE_NOFOLLOW && !traced->operand;
        if (resolved && relative_search && prefix_maps_rename(&maps, traced->path))
            relocation_tie_all(relocation, TIE_OUTPUTS);
        if (traced->relative && may_go_by_real_path(build, traced))
            relocation_tie_all(relocation, TIE_OUTPUTS);
    }
}
