/* Writing and reading a journal; see journal.proto. The processes of a job append to it themselves,
 * so it needs no daemon, and times a request by the job's clock. Any thread. */
#ifndef PROTO_JOURNAL_H
#define PROTO_JOURNAL_H

#include "journal.pb-c.h"
#include "proto/frame.h"

#define JOURNAL_VARIABLE "KERNCACHE_JOURNAL" /* the path of the job's journal */

/* The tool of an event that tells of missing bytecode; as in client/python/kerncache/_bytecode.py
 */
#define JOURNAL_BYTECODE "python-bytecode"

enum {
    MAX_JOURNAL_BYTES = 8 * 1024 * 1024 /* a journal of this size takes no more */
};

struct journal {
    Journal__Start *start;
    Journal__Event **events;
    size_t count;
    bool incomplete; /* it was full, or is damaged after these events */
};

/* Appends with one write, so that processes need no lock. The file must exist. Whatever goes wrong
 * costs only this record. */
bool journal_append(const char *path, struct arena *arena, const ProtobufCMessage *record);

/* No I/O. The result lives in the arena. False if the bytes do not begin with a Start. */
bool journal_parse(struct arena *arena, bytes_t bytes, struct journal *journal);

/* From the variables that torchrun, Slurm and MPI set. */
uint32_t journal_rank_plus_one(void);

#endif
