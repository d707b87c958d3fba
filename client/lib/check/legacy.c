#include "client/lib/check/legacy.h"

#include "base/files.h"
#include "base/text.h"
#include "client/lib/check/legacy_paths.h"
#include "legacy/marks.h"

#include <elf.h>
#include <unistd.h>

/* The daemon applies legacy_mark() too, unless it is of release 0.1 itself. */
static const char *is_marked(struct check *check)
{
    return legacy_mark(&check->plan->request, check->candidate->product);
}

/* GNU as and ld write the ELF header last. So a file that another process was still writing when
 * the daemon copied it starts with zeros. */
static const char *has_unfinished_object(struct check *check)
{
    const Wire__Product *product = check->candidate->product;
    if (check->plan->request.kind != WIRE__KIND__KIND_COMMAND)
        return NULL;
    for (size_t i = 0; i < product->n_outputs; i++) {
        const char *name = product->outputs[i]->name;
        char path[PATH_MAX];
        if (!ends_with(name, ".o") && !ends_with(name, ".so"))
            continue;
        if (!path_format(path, "%s/%s", check->candidate->folder, name))
            continue;
        unsigned char start[EI_NIDENT];
        int fd = open_to_hash(path);
        bool whole = fd >= 0 && read(fd, start, sizeof start) == sizeof start;
        close_fd(&fd);
        if (whole && sodium_is_zero(start, sizeof start))
            return "it has an object file without a header";
    }
    return NULL;
}

void check_legacy(struct check *check)
{
    /* Each returns why the entry is refused, or NULL. */
    static const char *(*const marks[])(struct check *) = {
        is_marked,
        has_unfinished_object,
        legacy_paths_mark,
    };
    if (!legacy_recorded(&check->plan->request, check->candidate->product))
        return;
    for (size_t i = 0; i < COUNT(marks) && !check->difference; i++) {
        const char *mark = marks[i](check);
        if (mark)
            check_differ(check, mark, strlen(mark), "the entry is from release 0.1, and %s", mark);
    }
}
