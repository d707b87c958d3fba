#include "client/cli/launcher/launcher.h"

#include "client/cli/cli.h"

int launcher_main(int argc, char **argv, bool through_link)
{
    (void)argc, (void)through_link;
    return cli_usage("'%s' is no command", argv[0]);
}
