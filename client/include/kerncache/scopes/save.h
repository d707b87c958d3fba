/* Part of <kerncache/scopes.h>: moves records into a .kctrace file. Any thread. */
#ifndef KERNCACHE_SCOPES_SAVE_H
#define KERNCACHE_SCOPES_SAVE_H

#include <errno.h>
#include <inttypes.h>
#include <kerncache/scopes/thread.h>
#include <stdio.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

extern char *kc__program_name __asm__("program_invocation_short_name");

/* Opened by its first track, so that a process with nothing to tell leaves no file. */
struct kc__file {
    const char *path;
    FILE *stream;
    int error;
};

/* The GPU records of one CUDA source file. */
struct kc__gpu {
    void (*save)(struct kc__file *file);
    struct kc__gpu *older;
};

static inline void kc__put_line_end(FILE *stream, const char *text)
{
    for (const char *end; *(end = text + strcspn(text, "\r\n")); text = end + 1)
        fprintf(stream, "%.*s ", (int)(end - text), text);
    fputs(text, stream);
    fputc('\n', stream);
}

static inline FILE *kc__open_new(void)
{
    const char *folder = getenv("KERNCACHE_TRACE_DIR");
    char path[4200];
    FILE *stream = NULL;
    if (folder && *folder)
        mkdir(folder, 0777);
    errno = EEXIST;
    for (unsigned serial = 0; !stream && errno == EEXIST; serial++) {
        snprintf(path, sizeof path, "%.4096s/%ld-%u.kctrace", folder && *folder ? folder : ".",
                 kc__syscall(SYS_getpid), serial);
        stream = fopen(path, "wxe");
    }
    return stream;
}

static inline int kc__open(struct kc__file *file)
{
    if (file->stream || file->error)
        return file->stream != NULL;
    if (!(file->stream = file->path ? fopen(file->path, "we") : kc__open_new())) {
        file->error = errno;
        return 0;
    }
    fprintf(file->stream, "kerncache-trace 1\nprocess %ld ", kc__syscall(SYS_getpid));
    kc__put_line_end(file->stream, kc__program_name);
    return 1;
}

static inline int kc__put_track(struct kc__file *file, const char *source, uint64_t dropped,
                                const char *label)
{
    return kc__open(file) &&
           fprintf(file->stream, "track %s %" PRIu64 " %s\n", source, dropped, label);
}

static inline void kc__put_record(struct kc__file *file, int leaving, uint64_t cycles, int64_t time,
                                  unsigned launch, unsigned block, const char *name)
{
    fprintf(file->stream, "%c %" PRIu64 " %" PRId64 " %u %u ", leaving ? '-' : '+', cycles, time,
            launch, block);
    kc__put_line_end(file->stream, name);
}

/* The counter's rate is measured over the whole time since the first record. */
static inline void kc__save_threads(struct kc__file *file)
{
    int64_t elapsed = kc__time(KC__MONOTONIC) - kc__process.first_time;
    double period = (double)elapsed / (double)(kc__counter() - kc__process.first_counter + 1);
    int64_t start = kc__time(KC__REALTIME) - (kc__time(KC__MONOTONIC) - kc__process.first_time);
    for (struct kc__thread *thread = kc__process.threads; thread; thread = thread->older) {
        uint64_t written = __atomic_load_n(&thread->written, __ATOMIC_ACQUIRE);
        uint64_t dropped =
            __atomic_load_n(&thread->dropped, __ATOMIC_RELAXED) - thread->dropped_at_save;
        char label[32];
        snprintf(label, sizeof label, "thread %ld", thread->id);
        if ((written == thread->saved && !dropped) || !kc__put_track(file, "cpu", dropped, label))
            continue;
        for (uint64_t i = thread->saved; i < written; i++) {
            const struct kc__record *record = &thread->ring[i % thread->capacity];
            int64_t cycles =
                (int64_t)((record->stamp & ~UINT64_C(1)) - 2 * kc__process.first_counter) / 2;
            cycles = cycles < 0 ? 0 : cycles; /* another core's counter may lag a little */
            kc__put_record(file, (int)(record->stamp & 1), (uint64_t)cycles,
                           start + (int64_t)((double)cycles * period), 0, 0, record->name);
        }
        thread->dropped_at_save += dropped;
        __atomic_store_n(&thread->saved, written, __ATOMIC_RELEASE);
    }
    uint64_t lost = __atomic_exchange_n(&kc__process.dropped, 0, __ATOMIC_RELAXED);
    if (lost)
        kc__put_track(file, "cpu", lost, "further threads");
}

KC__SHARED int kc__save(const char *path, int with_gpus);
int kc__save(const char *path, int with_gpus)
{
    struct kc__file file = {path, NULL, 0};
    kc__take_lock();
    if (!path || kc__open(&file)) {
        kc__save_threads(&file);
        for (struct kc__gpu *gpu = kc__process.gpus; gpu && with_gpus; gpu = gpu->older)
            gpu->save(&file);
    }
    kc__give_lock();
    if (file.stream) {
        if (fputs("end\n", file.stream) < 0 || ferror(file.stream))
            file.error = errno;
        if (fclose(file.stream))
            file.error = errno;
    }
    if (file.error)
        errno = file.error;
    return file.error ? -1 : 0;
}

__attribute__((weak, visibility("default"))) int kc_profile_save(const char *path);
int kc_profile_save(const char *path)
{
    return kc__save(path, 1);
}

static inline void kc__warn_if(int failed)
{
    if (failed)
        perror("kerncache: save the profiling records");
}

static inline void kc__save_or_warn(const char *path)
{
    kc__warn_if(kc__save(path, 1));
}

/* The CUDA runtime is gone by now: device.h saves earlier. */
__attribute__((destructor)) static void kc__save_at_unload(void)
{
    kc__warn_if(kc__save(NULL, 0));
}

#ifdef __cplusplus
}
#endif

#endif
