/* kerncache doctor */
#include "client/cli/tools/doctor.h"

#include "base/units.h"
#include "client/cli/tools/text_table.h"

#include <stdarg.h>
#include <stdlib.h>

static const char *const severity_names[] = {"ok", "warning", "problem"};

struct finding {
    const char *check, *detail, *remedy;
    enum severity severity;
};

void doctor_note(struct doctor *doctor, const char *check, enum severity severity,
                 const char *remedy, const char *format, ...)
{
    char detail[2 * PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    struct finding finding = {check, arena_strdup(doctor->arena, detail), remedy, severity};
    ARENA_PUSH(doctor->arena, doctor->findings, doctor->count, finding);
}

static void check_variables(struct doctor *doctor)
{
    static const struct {
        const char *name, *effect;
    } switches[] = {{"KERNCACHE_DISABLE", "nothing is cached"},
                    {"KERNCACHE_RECACHE", "everything is rebuilt"},
                    {"KERNCACHE_REQUIRE_HIT", "a miss is an error"},
                    {0}};
    for (size_t i = 0; switches[i].name; i++)
        if (variable_is_on(switches[i].name))
            doctor_note(doctor, "environment", SEVERITY_WARNING, "Unset it, unless that is meant",
                        "%s is set, so %s", switches[i].name, switches[i].effect);
}

static json_t *finding_json(const void *findings, size_t at)
{
    const struct finding *finding = (const struct finding *)findings + at;
    return json_pack("{ss ss so so}", "check", finding->check, "status",
                     severity_names[finding->severity], "detail", json_lossy(finding->detail),
                     "remedy", finding->remedy ? json_lossy(finding->remedy) : json_null());
}

static void print_findings(const struct doctor *doctor)
{
    struct text_table table = {doctor->arena, "lll"};
    for (size_t i = 0; i < doctor->count; i++) {
        const struct finding *finding = &doctor->findings[i];
        text_table_row(&table, severity_names[finding->severity], finding->check, finding->detail);
        if (finding->remedy)
            text_table_row(&table, "", "", arena_printf(doctor->arena, "-> %s", finding->remedy));
    }
    text_table_print(&table, stdout);
}

static int run_checks(struct tool *tool)
{
    int status = tool_parse(tool, NULL, NULL, false);
    if (status)
        return status;
    struct doctor doctor = {tool, &tool->arena};
    const Admin__Health *health = doctor_check_daemon(&doctor);
    doctor_check_folders(&doctor, health);
    doctor_check_stores(&doctor, health);
    doctor_check_programs(&doctor, health);
    doctor_check_frameworks(&doctor);
    check_variables(&doctor);
    if (tool->json)
        status = json_print_each(doctor.findings, doctor.count, finding_json);
    else
        print_findings(&doctor);
    for (size_t i = 0; i < doctor.count; i++)
        if (doctor.findings[i].severity == SEVERITY_PROBLEM)
            status = EXIT_FAILED;
    return status;
}

int command_doctor(int argc, char **argv)
{
    return tool_run(run_checks, argc, argv);
}
