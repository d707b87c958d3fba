/* kerncache doctor */
#include "client/cli/tools/doctor.h"

#include "base/units.h"
#include "client/cli/tools/grid.h"

#include <stdarg.h>
#include <stdlib.h>

static const char *const grades[] = {"ok", "warning", "problem"};

struct finding {
    const char *check, *detail, *remedy;
    enum grade grade;
};

void exam_note(struct exam *exam, const char *check, enum grade grade, const char *remedy,
               const char *format, ...)
{
    char detail[2 * PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    struct finding finding = {check, arena_strdup(exam->arena, detail), remedy, grade};
    ARENA_PUSH(exam->arena, exam->findings, exam->count, finding);
}

static void examine_variables(struct exam *exam)
{
    static const struct {
        const char *name, *effect;
    } switches[] = {{"KERNCACHE_DISABLE", "nothing is cached"},
                    {"KERNCACHE_RECACHE", "everything is rebuilt"},
                    {"KERNCACHE_REQUIRE_HIT", "a miss is an error"},
                    {0}};
    for (size_t i = 0; switches[i].name; i++)
        if (variable_is_on(switches[i].name))
            exam_note(exam, "environment", GRADE_WARNING, "Unset it, unless that is meant",
                      "%s is set, so %s", switches[i].name, switches[i].effect);
}

static json_t *finding_json(const void *findings, size_t at)
{
    const struct finding *finding = (const struct finding *)findings + at;
    return json_pack("{ss ss so so}", "check", finding->check, "status", grades[finding->grade],
                     "detail", json_lossy(finding->detail), "remedy",
                     finding->remedy ? json_lossy(finding->remedy) : json_null());
}

static void print_findings(const struct exam *exam)
{
    struct grid grid = {exam->arena, "lll"};
    for (size_t i = 0; i < exam->count; i++) {
        const struct finding *finding = &exam->findings[i];
        grid_row(&grid, grades[finding->grade], finding->check, finding->detail);
        if (finding->remedy)
            grid_row(&grid, "", "", arena_printf(exam->arena, "-> %s", finding->remedy));
    }
    grid_print(&grid, stdout);
}

static int examine(struct tool *tool)
{
    int status = tool_parse(tool, NULL, NULL, false);
    if (status)
        return status;
    struct exam exam = {tool, &tool->arena};
    const Admin__Health *health = examine_daemon(&exam);
    examine_folders(&exam, health);
    examine_programs(&exam, health);
    examine_variables(&exam);
    if (tool->json)
        status = json_print_each(exam.findings, exam.count, finding_json);
    else
        print_findings(&exam);
    for (size_t i = 0; i < exam.count; i++)
        if (exam.findings[i].grade == GRADE_PROBLEM)
            status = EXIT_FAILED;
    return status;
}

int command_doctor(int argc, char **argv)
{
    return tool_run(examine, argc, argv);
}
