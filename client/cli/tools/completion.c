/* kerncache completion */
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/cli/cli.h"
#include "proto/limits.h"

#include <stdio.h>

int command_completion(int argc, char **argv)
{
    /* docs/CMakeLists.txt generates them. */
    static const char *const scripts[][2] = {
        {"bash", "share/bash-completion/completions/kerncache"},
        {"zsh", "share/zsh/site-functions/_kerncache"},
        {"fish", "share/fish/vendor_completions.d/kerncache.fish"}};
    for (size_t i = 0; argc == 2 && i < COUNT(scripts); i++) {
        if (strcasecmp(argv[1], scripts[i][0]))
            continue;
        char path[PATH_MAX];
        struct buf script = {0};
        struct error error;
        bool ok =
            installed_path(path, scripts[i][1], &error) && read_file(path, MIB, &script, &error);
        if (ok)
            fputs(buf_text(&script), stdout);
        buf_free(&script);
        return ok ? EXIT_OK : cli_fail(&error);
    }
    return cli_usage("name one shell: bash, zsh or fish");
}
