/* The check of the frameworks in the first Python in PATH, which _coverage.py does. */
#include "base/paths.h"
#include "base/text.h"
#include "client/cli/tools/doctor.h"
#include "client/cli/tools/doctor_programs.h"

#include <stdlib.h>

enum {
    CHECK_SECONDS = 120 /* longer than _coverage.py waits for an import */
};

/* Takes the package alone from its folder, and nothing from the working folder. */
static const char bootstrap[] =
    "import os, sys\n"
    "sys.path[:] = [folder for folder in sys.path if folder]\n"
    "sys.path.insert(0, os.path.dirname(os.path.abspath(sys.argv[1])))\n"
    "if sys.version_info < (3, 10):\n"
    "    sys.exit('the adapters need Python 3.10 or later')\n"
    "import kerncache\n"
    "del sys.path[0]\n"
    "from kerncache._coverage import main\n"
    "main()\n";

/* False for a line that is not one of _coverage.py's, such as a warning of Python's. */
static bool note_framework(struct doctor *doctor, const char *line)
{
    struct strings fields = strings_split(doctor->arena, line, '\t');
    if (fields.count != 3)
        return false;
    const char *framework = fields.items[1], *sentence = fields.items[2];
    if (!strcmp(fields.items[0], "covered"))
        doctor_note(doctor, framework, SEVERITY_OK, NULL, "%s", sentence);
    else if (!strcmp(fields.items[0], "uncovered"))
        doctor_note(doctor, framework, SEVERITY_WARNING,
                    "Jobs run without that part. If the framework works alone, upgrade kerncache",
                    "%s", sentence);
    else
        return false;
    return true;
}

void doctor_check_frameworks(struct doctor *doctor)
{
    const char *remedy = "To check a job's frameworks, put its Python first in PATH";
    char package[PATH_MAX], *printed;
    struct error error;
    if (!installed_path(package, KERNCACHE_PYTHON_PACKAGE, &error)) {
        doctor_note(doctor, "python", SEVERITY_WARNING, "Install kerncache again", "%s",
                    error.message);
        return;
    }
    /* Under `kerncache run`, Python would start with the adapters of all frameworks. */
    unsetenv("KERNCACHE_PYTHON");
    char *argv[] = {"python3", "-c", (char *)bootstrap, package, NULL};
    bool succeeded = doctor_run(doctor->arena, argv, CHECK_SECONDS, &printed);
    struct strings lines = strings_split(doctor->arena, printed, '\n');
    size_t found = 0;
    const char *last_message = "it failed without a message";
    for (size_t i = 0; i < lines.count; i++) {
        if (note_framework(doctor, lines.items[i]))
            found++;
        else if (*lines.items[i])
            last_message = lines.items[i];
    }
    if (!succeeded)
        doctor_note(doctor, "python", SEVERITY_WARNING, remedy, "no frameworks were checked: %s",
                    last_message);
    else if (!found)
        doctor_note(doctor, "python", SEVERITY_OK, NULL,
                    "the first python3 in PATH has no framework that kerncache adapts");
}
