/* What the library and kerncache-nvrtc agree on. The command is
 *
 *     kerncache-nvrtc WORK LIBRARY [BUILTINS]... -- [OPTION]...
 *
 * It reads the files below from WORK/src, writes NVRTC's results into WORK/out, prints NVRTC's log
 * on standard error, and exits with the nvrtcResult. Any thread. */
#ifndef TOOLCHAIN_NVRTC_FILES_H
#define TOOLCHAIN_NVRTC_FILES_H

#define NVRTC_PROGRAM "kerncache-nvrtc"
#define NVRTC_USAGE "WORK LIBRARY [BUILTINS]... -- [OPTION]..."

#define NVRTC_SOURCE "source"
#define NVRTC_HEADER "header-%zu"       /* counted from 0 */
#define NVRTC_NAMES "names"             /* the source's, then the headers'; a NUL ends each */
#define NVRTC_EXPRESSIONS "expressions" /* the name expressions; a NUL ends each */

#define NVRTC_BUILTINS "libnvrtc-builtins"

enum {
    NVRTC_NOT_RUN = 125 /* the status when the program itself fails; no nvrtcResult is so high */
};

#endif
