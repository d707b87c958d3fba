#include "runner/exec/epoch.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/exec/command.h"

bool epoch_is_obeyed(const struct build *build, const char *compiler)
{
    static const char test_source[] = "__DATE__ __TIME__\n";
    static const char expected[] = "\"Jan  2 1970\" \"00:00:07\"";
    Wire__Request request = *build->request;
    request.kind = WIRE__KIND__KIND_MODULE; /* all that the compiler prints goes to `diagnostics` */
    struct build probe = {.control = {.fd = build->control.fd},
                          .run = build->run,
                          .request = &request,
                          .cwd = build->cwd,
                          .input = "/dev/null",
                          .printed = CAPTURE_CLOSED,
                          .diagnostics = CAPTURE_CLOSED};
    for (size_t i = 0; i < build->environment.count; i++) {
        const char *variable = build->environment.items[i];
        strings_add(&probe.arena, &probe.environment,
                    starts_with(variable, "SOURCE_DATE_EPOCH=") ? "SOURCE_DATE_EPOCH=86407"
                                                                : variable);
    }
    char *source = arena_printf(&probe.arena, "%s/tmp/epoch.c", build->work);
    char *argv[] = {(char *)compiler, "-E", source, NULL};
    struct error error;
    bool ok = !probe.arena.failed;
    if (ok)
        ok = write_file(source, test_source, strlen(test_source), 0600, &error);
    if (ok)
        ok = command_run(&probe, argv, false, &error);
    bool obeyed = ok && strstr(buf_text(&probe.diagnostics.text), expected);
    buf_free(&probe.diagnostics.text);
    buf_free(&probe.control.out);
    arena_free(&probe.arena);
    return obeyed;
}
